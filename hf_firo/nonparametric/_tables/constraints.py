"""Which changes to a row are allowed, and how large each counts."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._validation import Bounds, Floats, Indices, Mask
from .by_name import check_bounds, per_feature, positions
from .columns import Columns


class Choice(NamedTuple):
    """A categorical column or a one-hot group: its columns, and their values in each of its options."""

    columns: Indices
    options: Floats

    def variants(self, row: Floats) -> Floats:
        points = np.tile(row, (len(self.options), 1))
        points[:, self.columns] = self.options
        return points


class Constraints:
    """Works on the rows that `columns` encodes. The parameters are those of `RegionBasedAttack`."""

    def __init__(
        self,
        columns: Columns,
        order: float,
        bounds: Any,
        *,
        immutable: Any = None,
        integer: Any = None,
        one_hot: Any = None,
        costs: Any = None,
        margin: Any = 0.0,
    ) -> None:
        self.columns, self.order = columns, order
        self.bounds = check_bounds(bounds, columns)
        self.costs = per_feature("costs", costs, 1.0, columns)
        if not np.all(np.isfinite(self.costs) & (self.costs > 0)):
            raise ValueError(f"Expected finite costs > 0, got {costs!r}. To freeze a feature, list it in immutable.")
        margins = per_feature("margin", margin, 0.0, columns)
        if not np.all(np.isfinite(margins) & (margins >= 0)):
            raise ValueError(f"Expected a finite margin >= 0, got {margin!r}.")
        self._groups = self._check_groups(one_hot)
        self.choices = [Choice(group, np.eye(len(group))) for group in self._groups] + [
            Choice(np.array([column]), np.arange(len(categories), dtype=np.float64)[:, None])
            for column, categories in columns.categories.items()
            if len(categories)
        ]
        # The features that move along a line, as opposed to those of a choice.
        self.ordered = np.ones(columns.count, dtype=bool)
        for choice in self.choices:
            self.ordered[choice.columns] = False
        self.immutable = self._mask("immutable", immutable)
        self.integer = self._mask("integer", integer) & self.ordered
        self.whole = self.integer | np.isin(np.arange(columns.count), [*chain(*self._groups)])
        self.margins = np.where(self.ordered & ~self.integer, margins, 0.0)

    def _mask(self, setting: str, keys: Any) -> Mask:
        return np.isin(np.arange(self.columns.count), positions(setting, () if keys is None else keys, self.columns))

    def _check_groups(self, one_hot: Any) -> list[Indices]:
        if one_hot is not None and not np.iterable(one_hot):
            raise ValueError(f"Expected one_hot to be a list of lists of columns, got {one_hot!r}.")
        groups = [
            positions("each group of one_hot", keys, self.columns) for keys in ([] if one_hot is None else one_hot)
        ]
        members = [column for group in groups for column in group]
        if len(set(members)) < len(members) or any(len(group) < 2 for group in groups):
            raise ValueError(f"Expected one_hot to hold separate groups of two or more columns, got {one_hot!r}.")
        if encoded := sorted(set(members) & set(self.columns.categories)):
            raise ValueError(
                f"Expected one_hot to hold columns of 0 and 1, got {self.columns.label(encoded[0])}, which the model "
                "treats as categorical. Such a column needs no constraint."
            )
        return groups

    def boxes(self, rows: Floats, bounds: Bounds) -> Bounds:
        """The bounds of each row: the shared ones, narrowed by `bounds`. Refuses rows that break a constraint."""
        low = np.broadcast_to(np.maximum(self.bounds[0], bounds[0]), rows.shape).copy()
        high = np.broadcast_to(np.minimum(self.bounds[1], bounds[1]), rows.shape).copy()
        numbers = self.columns.numbers(rows)
        for row, column in np.argwhere((numbers < low) | (numbers > high))[:1]:
            raise ValueError(
                f"Expected the attacked rows to lie within bounds, got {numbers[row, column]} in row {row}, "
                f"{self.columns.label(column)}, outside [{low[row, column]}, {high[row, column]}]. "
                "Clip X or widen the bounds."
            )
        for row, column in np.argwhere(self.integer & (rows % 1 > 0))[:1]:
            raise ValueError(
                f"Expected whole numbers in {self.columns.label(column)}, got {rows[row, column]} in row {row}. "
                "Round it, or take it out of integer."
            )
        for group in self._groups:
            for row in np.flatnonzero(~_is_one_hot(rows[:, group]))[:1]:
                raise ValueError(
                    f"Expected one 1 and otherwise 0 in the one_hot group of {self.columns.label(group[0])}, got "
                    f"{rows[row, group].tolist()} in row {row}. A group needs a column for every category."
                )
        low, high = np.where(self.integer, np.ceil(low), low), np.where(self.integer, np.floor(high), high)
        frozen = self.immutable & ~np.isnan(numbers)
        return np.where(frozen, numbers, low), np.where(frozen, numbers, high)

    def gaps(self, points: Floats, rows: Floats) -> Floats:
        """How far each feature moved, times its cost. Another category is 1 away; a missing value does not move."""
        gaps = np.nan_to_num(np.abs(points - rows))
        for column in self.columns.categories:
            gaps[..., column] = gaps[..., column] > 0
        return gaps * self.costs

    def distances(self, points: Floats, rows: Floats) -> Floats:
        return np.linalg.norm(self.gaps(points, rows), self.order, axis=-1)

    def is_valid(self, rows: Floats) -> Mask:
        """Whether each row has whole numbers and one-hot groups where it must."""
        valid = ~np.any(rows[:, self.integer] % 1 > 0, axis=1)
        for group in self._groups:
            valid &= _is_one_hot(rows[:, group])
        return valid

    def admits(self, points: Floats, row: Floats, box: Bounds) -> Mask:
        """Whether `row` may be changed into each point."""
        kept = (points == row) | (np.isnan(points) & np.isnan(row))
        numbers = self.columns.numbers(points)
        changeable = ~self.immutable & ~self.columns.missing(row) & self.columns.enterable(points)
        broken = (numbers < box[0]) | (numbers > box[1])
        return np.all(kept | (changeable & ~broken), axis=1) & self.is_valid(points)

    def option_distances(self, choice: Choice, row: Floats, box: Bounds) -> Floats:
        """Infinite for the options that are not allowed."""
        variants = choice.variants(row)
        return np.where(self.admits(variants, row, box), self.distances(variants, row), np.inf)


def _is_one_hot(values: Floats) -> Mask:
    return np.all((values == 0) | (values == 1), axis=1) & (values.sum(axis=1) == 1)
