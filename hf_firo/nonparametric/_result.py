"""What an attack returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._validation import Floats, Mask


class Finding(NamedTuple):
    """The outcome for one row. `point` is None if the attack failed."""

    point: Floats | None
    lower_bound: float = 0.0
    optimal: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class AttackResult:
    """The outcome of an attack, one entry for each attacked row.

    Attributes:
        points: Points that the estimator predicts differently; NaN where the attack failed.
            A DataFrame if the attacked rows came as one.
        distances: The distance from each row to its point; NaN where the attack failed.
        lower_bounds: No point nearer than this changes the prediction; infinite if none does at all.
        optimal: Whether the point is proven to be the nearest, but for its step across the boundary.
        rows: The attacked rows, in the same form as `points`.
    """

    points: Any
    distances: Floats
    lower_bounds: Floats
    optimal: Mask
    rows: Any = None

    @property
    def success(self) -> Mask:
        """Whether a point was found."""
        return ~np.isnan(self.distances)

    def changes(self) -> pd.DataFrame:
        """A table with one line for each changed value: `before`, `after`, and its row's `distance` and `optimal`.

        Its index is (row, feature), by the labels of the attacked DataFrame, or else by position.
        """
        before, after = pd.DataFrame(self.rows), pd.DataFrame(self.points)
        old, new = (table.astype(object).where(table.notna(), None).to_numpy() for table in (before, after))
        rows, features = np.nonzero((old != new) & self.success[:, None])
        lines = {"before": old[rows, features], "after": new[rows, features]}
        lines |= {"distance": self.distances[rows], "optimal": self.optimal[rows]}
        labels = [before.index.to_flat_index()[rows], before.columns.to_flat_index()[features]]
        return pd.DataFrame(lines, index=pd.MultiIndex.from_arrays(labels, names=["row", "feature"])).infer_objects()

    def __repr__(self) -> str:
        found = self.distances[self.success]
        mean = f", mean distance {found.mean():.4g}" if len(found) else ""
        return f"<AttackResult: {len(found)} of {len(self.distances)} rows flipped{mean}, {self.optimal.sum()} optimal>"


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult:
    """The outcome of a check at a radius, one entry for each row.

    Attributes:
        status: "proven" if no allowed point within the radius changes the prediction, "refuted" if one does, and
            "undecided" if the search could not tell in its time.
        points: For each refuted row such a point, not always the nearest; otherwise NaN.
        distances: The distance from each row to its point; NaN where there is none.
    """

    status: NDArray[np.str_]
    points: Any
    distances: Floats

    @property
    def proven(self) -> Mask:
        return self.status == "proven"

    @property
    def refuted(self) -> Mask:
        return self.status == "refuted"

    @property
    def undecided(self) -> Mask:
        return self.status == "undecided"

    def __repr__(self) -> str:
        return (
            f"<CheckResult: {self.proven.sum()} proven, {self.refuted.sum()} refuted, {self.undecided.sum()} undecided>"
        )
