"""The values of each column at which the transformers are defined, such as those above 0 for a logarithm."""

import warnings
from collections.abc import Callable

import numpy as np

from .._tables.constraints import Constraints
from .._validation import Bounds, Floats, Indices, Mask, UnsupportedModelError
from .preprocessing import Source
from .subject import Subject

# No value beyond this is sought behind a scaler. Models that work in float32 refuse much more.
FARTHEST = 1e38
_ORDINARY = np.geomspace(1e-6, 1e12, 1500)


def last_true(holds: Callable[[Floats], Mask], low: Floats, high: Floats, n_parts: int = 128) -> Floats:
    """For each pair of a `low` at which something holds and a `high` at which it does not, the last float that does.

    `holds` gets a matrix of values with one column for each pair.
    """
    below, above = _rank_of(low), _rank_of(high)
    while np.any(below + 1 < above):
        steps = np.tile(np.maximum(above // n_parts - below // n_parts, 1), (n_parts - 1, 1))
        marks = np.vstack([np.minimum(np.vstack([below, steps]).cumsum(axis=0), above), above])
        n_true = np.logical_and.accumulate(holds(_float_of(marks[1:-1]))).sum(axis=0)
        below, above = np.take_along_axis(marks, np.array([n_true, n_true + 1]), axis=0)
    return _float_of(below)


def _rank_of(values: Floats) -> Indices:
    """Floats are in the order of their bits, read as sign and magnitude."""
    return np.abs(values).view(np.int64) * np.where(values < 0, -1, 1)


def _float_of(ranks: Indices) -> Floats:
    return np.copysign(np.abs(ranks).view(np.float64), ranks)


class Domain:
    """Within `low` and `high`, each feature is finite and monotone in its column, or depends only on its bin."""

    def __init__(self, subject: Subject, constraints: Constraints) -> None:
        self._subject, self._constraints, count = subject, constraints, subject.columns.count
        self.low, self.high = np.full(count, -np.inf), np.full(count, np.inf)
        for curve in subject.curves:
            if constraints.ordered[curve.column]:
                self._narrow(curve)
        # A row that every step takes, for the columns that a probe leaves alone.
        self.neutral = np.where(self.low > 0, np.clip(1.0, self.low, self.high), np.minimum(0.0, self.high))
        self.neutral = np.where(constraints.integer, np.ceil(self.neutral), self.neutral)
        # The numeric columns in which every step takes NaN.
        self.optional = [column for column in subject.optional if constraints.ordered[column]]
        if subject.transformers and not self._is_taken(subject.features, self.optional, np.nan):
            self.optional = [column for column in self.optional if self._is_taken(subject.features, column, np.nan)]
        # Beyond an edge a step gives NaN or infinity, and some models predict for those all the same.
        self._leaks = np.zeros((2, count), dtype=bool)
        for side, (edges, sign) in enumerate([(self.low, -1), (self.high, 1)]):
            for column in np.flatnonzero(np.isfinite(edges) & (edges != constraints.bounds[side])).tolist():
                beyond = np.nextafter(edges[column], sign * np.inf), edges[column] + sign * (1 + abs(edges[column]))
                self._leaks[side, column] = any(self._is_taken(subject.outcomes, column, value) for value in beyond)

    def _is_taken(self, function: Callable[[Floats], object], columns: int | list[int], value: float) -> bool:
        row = self.neutral.copy()
        row[columns] = value
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                function(row[None])
        except ValueError:
            return False
        return True

    def _narrow(self, curve: Source) -> None:
        column = curve.column
        given = [max(self._constraints.bounds[0][column], self.low[column])]
        given += [min(self._constraints.bounds[1][column], self.high[column])]
        ends = np.clip(given, -FARTHEST, FARTHEST)
        everywhere = _float_of(np.linspace(_rank_of(ends)[0], _rank_of(ends)[1], 500).astype(np.int64))
        grid = np.concatenate([ends, everywhere, np.linspace(ends[0], ends[1], 500), _ORDINARY, -_ORDINARY, [0]])
        grid = np.unique(grid.clip(*ends))
        values = curve.values(grid)
        defined = np.flatnonzero(~np.isnan(values))
        steps, rounding = np.diff(values[defined]), 1e-9 * (np.abs(values[defined][1:]) + 1)
        if not len(defined) or np.any(np.diff(defined) > 1) or (np.any(steps > rounding) and np.any(steps < -rounding)):
            raise UnsupportedModelError(
                f"Expected {getattr(curve.stages[-1], 'step', 'each step')!r} to only rise or only fall, without a "
                f"gap, in {self._subject.columns.label(column)} from {given[0]} to {given[1]}, got otherwise. "
                "Give bounds within which it does, or try BlackBoxAttack."
            )
        for side, (sign, last) in enumerate([(-1, defined[0]), (1, defined[-1])]):
            if 0 <= last + sign < len(grid):

                def is_defined(marks: Floats, sign: int = sign) -> Mask:
                    return ~np.isnan(curve.values(sign * marks[:, 0]))[:, None]

                given[side] = sign * last_true(is_defined, sign * grid[[last]], sign * grid[[last + sign]])[0]
        self.low[column], self.high[column] = given

    def holds(self, rows: Floats) -> Mask:
        return ~((rows < self.low) | (rows > self.high))

    def confine(self, rows: Floats, boxes: Bounds) -> tuple[Bounds, Floats]:
        """The boxes within the domain, and for each row the distance up to which that loses no point."""
        for row, column in np.argwhere(~self.holds(rows))[:1]:
            raise ValueError(
                f"Expected values at which the pipeline's steps are defined, got {rows[row, column]} in "
                f"{self._subject.columns.label(column)}, outside [{self.low[column]}, {self.high[column]}]."
            )
        leaves = self._leaks[:, None] & np.array([boxes[0] < self.low, boxes[1] > self.high]) & ~np.isnan(rows)
        ways = np.where(leaves, np.array([rows - self.low, self.high - rows]) * self._constraints.costs, np.inf)
        return (np.maximum(boxes[0], self.low), np.minimum(boxes[1], self.high)), ways.min(axis=(0, 2))

    def advice(self) -> str:
        columns = np.flatnonzero(self._leaks.any(axis=0)).tolist()
        label = self._subject.columns.label
        return ", ".join(f"{label(column)} within ({self.low[column]:g}, {self.high[column]:g})" for column in columns)
