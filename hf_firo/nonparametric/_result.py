"""What an attack returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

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
    """

    points: Any
    distances: Floats
    lower_bounds: Floats
    optimal: Mask

    @property
    def success(self) -> Mask:
        """Whether a point was found."""
        return ~np.isnan(self.distances)

    def __repr__(self) -> str:
        found = self.distances[self.success]
        mean = f", mean distance {found.mean():.4g}" if len(found) else ""
        return f"<AttackResult: {len(found)} of {len(self.distances)} rows flipped{mean}, {self.optimal.sum()} optimal>"
