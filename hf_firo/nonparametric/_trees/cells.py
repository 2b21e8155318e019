"""Cuts the user's columns into the cells of a `Forest`, and translates between rows and points."""

from collections.abc import Sequence

import numpy as np

from hf_firo._jit import helper, kernel
from hf_firo.nonparametric._trees.forest import ABSENT, Forest, Prices

from .._models.domain import Domain
from .._models.ensemble import Ensemble
from .._models.subject import Subject
from .._search import Task
from .._tables.constraints import Constraints
from .._validation import Bounds, Floats, Indices, Mask
from .thresholds import Thresholds, sides


class Cells:
    """The variables are the numeric columns and then the choices.

    Columns that pass through bins come last among the numeric ones. A node may send any set of their intervals left,
    so the forest takes them for choices too.
    """

    def __init__(self, subject: Subject, ensemble: Ensemble, constraints: Constraints, domain: Domain) -> None:
        self._constraints, self._domain = constraints, domain
        thresholds, nodes = Thresholds(subject, ensemble, domain), ensemble.nodes
        inner = np.flatnonzero(nodes.left >= 0)
        column_of_node = np.array([source.column for source in subject.sources])[nodes.feature[inner]]
        used = np.isin(np.arange(subject.columns.count), column_of_node)
        binned = np.isin(np.arange(len(used)), [source.column for source in subject.sources if source.n_bins])
        in_order = used & constraints.ordered & ~binned
        self.numeric = np.append(np.flatnonzero(in_order), np.flatnonzero(used & constraints.ordered & binned))
        self._choices = [choice for choice in constraints.choices if used[choice.columns].any()]
        n_in_order = int(in_order.sum())

        variable, split = np.zeros((2, len(nodes.left)), dtype=np.int32)
        on_numbers = inner[constraints.ordered[column_of_node]]
        variable_of_column = np.zeros(len(used), dtype=np.int32)
        variable_of_column[self.numeric] = np.arange(len(self.numeric))
        variable[inner] = variable_of_column[column_of_node]
        on_cuts = on_numbers[np.array([not source.n_bins for source in subject.sources])[nodes.feature[on_numbers]]]
        split[on_cuts], holes, sizes = self._cut_numbers(subject, thresholds, on_cuts, variable[on_cuts])
        self._first_cell = np.cumsum([0, *sizes, *(len(choice.options) for choice in self._choices)])
        split_variable = np.repeat(np.arange(len(self._first_cell) - 1), np.diff(self._first_cell)).tolist()

        members = [np.zeros((0, np.diff(self._first_cell)[n_in_order:].max(initial=0)), dtype=bool)]
        for index in range(n_in_order, len(self._first_cell) - 1):
            columns, variants = self._variants(index)
            on_choice = inner[np.isin(column_of_node, columns)]
            goes_left = sides(ensemble, on_choice, subject.features(variants))
            patterns, which = np.unique(goes_left, axis=0, return_inverse=True)
            variable[on_choice], split[on_choice] = index, len(split_variable) + which.ravel()
            members.append(np.pad(patterns, [(0, 0), (0, members[0].shape[1] - len(variants))]))
            split_variable += [index] * len(patterns)

        absent_left = np.zeros(len(nodes.left), dtype=bool)
        if domain.optional:
            empty = domain.neutral.copy()
            empty[domain.optional] = np.nan
            absent_left[on_numbers] = sides(ensemble, on_numbers, subject.features(empty[None]))[:, 0]
        mirrored = (nodes.left >= 0) & thresholds.falls[nodes.feature] & (variable < n_in_order)
        left, right = np.where(mirrored, [nodes.right, nodes.left], [nodes.left, nodes.right]).astype(np.int32)
        self.forest = Forest(
            ensemble.roots.astype(np.int32),
            left,
            right,
            variable,
            split,
            *_path_ranges(left, right, variable, split),
            absent_left != mirrored,
            nodes.missing_left != mirrored,
            np.ascontiguousarray(nodes.values),
            nodes.first_class.astype(np.int32),
            ensemble.slack,
            ensemble.intercepts.astype(np.float64),
            self._first_cell,
            np.array(holes[:n_in_order] + [-1] * (len(self._first_cell) - 1 - n_in_order), dtype=np.int64),
            n_in_order,
            np.vstack(members),
            np.array(split_variable, dtype=np.int64),
        )
        scaled = [source.column for source in subject.sources if source.scaled]
        self._as_float32 = ensemble.rounds_to_float32 & ~np.isin(self.numeric, scaled)

    def _cut_numbers(
        self, subject: Subject, thresholds: Thresholds, nodes: Indices, variables: Indices
    ) -> tuple[Indices, list[int], list[int]]:
        """Note each cell's lowest and highest value. Returns the nodes' splits, and each variable's hole and size."""
        cuts, hole_cuts = thresholds.in_user_units(nodes)
        splits, holes, lows, highs = np.empty(len(nodes), dtype=np.int64), [], [np.empty(0)], [np.empty(0)]
        first = 0
        for variable, column in enumerate(self.numeric.tolist()):
            mine, is_integer = variables == variable, self._constraints.integer[column]
            # The features of one-hot bins share their last stage.
            binned = {id(one.stages[-1]): one for one in subject.sources if one.n_bins and one.column == column}
            bins = np.concatenate([[], *map(thresholds.bin_edges, binned.values())])
            own, around_hole, bins = (
                np.floor(values) if is_integer else values
                for values in (cuts[mine], hole_cuts.get(column, cuts[:0]), bins)
            )
            edges = np.unique(np.concatenate([own, around_hole, bins]))
            has_hole = len(around_hole) > 0 and around_hole[0] < around_hole[1]
            if binned:
                edges = edges[np.isfinite(edges)]
            elif has_hole:
                # All of the hole is missing, so no cut divides it.
                edges = edges[(edges <= around_hole[0]) | (edges >= around_hole[1])]
            splits[mine] = first + np.searchsorted(edges, own)
            holes.append(first + int(np.searchsorted(edges, around_hole[1])) if has_hole else -1)
            above = edges + 1 if is_integer else np.where(np.isinf(edges), edges, np.nextafter(edges, np.inf))
            lows.append(np.append(-np.inf, above))
            highs.append(np.append(edges, np.inf))
            first += len(edges) + 1
        self._low, self._high = np.concatenate(lows), np.concatenate(highs)
        return splits, holes, [len(part) for part in lows[1:]]

    def _variants(self, variable: int) -> tuple[Indices, Floats]:
        """The columns of a variable, and a row for each of its cells."""
        if variable >= len(self.numeric):
            choice = self._choices[variable - len(self.numeric)]
            return choice.columns, choice.variants(self._domain.neutral)
        cells = np.arange(*self._first_cell[variable : variable + 2])
        rows = np.tile(self._domain.neutral, (len(cells), 1))
        rows[:, self.numeric[variable]] = self.edge_values(cells, np.ones(len(cells), dtype=bool))
        return self.numeric[[variable]], rows

    def edge_values(self, cells: Indices, upper: Mask) -> Floats:
        """The value at the upper or lower edge of numeric cells. At the other edge if there is none, or else any."""
        columns = self.numeric[np.searchsorted(self._first_cell, cells, side="right") - 1]
        wanted, other = np.where(upper, [self._high[cells], self._low[cells]], [self._low[cells], self._high[cells]])
        values = np.select([np.isfinite(wanted), np.isfinite(other)], [wanted, other], self._domain.neutral[columns])
        return values.clip(self._domain.low[columns], self._domain.high[columns])

    def points(self, rows: Floats) -> Indices:
        """The cells that hold the rows."""
        points = np.empty((len(rows), len(self._first_cell) - 1), dtype=np.int64)
        _locate(self._high, self._first_cell, np.ascontiguousarray(rows[:, self.numeric]), points)
        for variable, choice in enumerate(self._choices, start=len(self.numeric)):
            matches = np.all(rows[:, None, choice.columns] == choice.options, axis=2)
            points[:, variable] = self._first_cell[variable] + matches.argmax(axis=1)
        return points

    def prices(self, tasks: Sequence[Task]) -> tuple[Prices, Floats]:
        """The prices, and the value at which a row enters each numeric cell. Arrays have a line for each task."""
        constraints, numeric, first_cell = self._constraints, self.numeric, self._first_cell
        given = np.array([(task.row, *task.box, constraints.costs, constraints.margins) for task in tasks])
        homes, limits = self.points(given[:, 0]), np.ascontiguousarray(given[:, :, numeric].transpose(0, 2, 1))
        distances, entries = np.empty((2, len(tasks), first_cell[-1]))
        fringe, ranked = np.empty((2, len(tasks), first_cell[-1]), dtype=np.int64)
        fringe[:] = ranked[:] = np.arange(first_cell[-1])
        _enter_intervals((self._low, self._high), first_cell, homes, limits, distances, entries, fringe)
        for variable in range(self.forest.n_numeric, len(first_cell) - 1):
            cells = slice(first_cell[variable], first_cell[variable + 1])
            if variable < len(numeric):
                # A bin that is too narrow for the margin is passed over.
                distances[:, cells][fringe[:, cells] != ranked[:, cells]], fringe[:, cells] = np.inf, ranked[:, cells]
            else:
                choice = self._choices[variable - len(numeric)]
                distances[:, cells] = [constraints.option_distances(choice, task.row, task.box) for task in tasks]
            ranked[:, cells] = cells.start + np.argsort(distances[:, cells], kind="stable")
        with np.errstate(over="ignore"):
            costs = distances**2 if constraints.order == 2 else distances
        return Prices(costs, homes, ranked, fringe, constraints.order != np.inf), entries

    def rows_at(self, points: Indices, tasks: Sequence[Task], homes: Indices, entries: Floats) -> Floats:
        """For each task, the nearest row in the cells of its point. The last two are those of `prices`."""
        constraints, n_numbers = self._constraints, len(self.numeric)
        own, lowest, highest = np.array([(task.row, *task.box) for task in tasks]).transpose(1, 0, 2)
        rows = own.copy()
        for variable, choice in enumerate(self._choices, start=n_numbers):
            rows[:, choice.columns] = choice.options[points[:, variable] - self._first_cell[variable]]
        line, variables = np.nonzero(points[:, :n_numbers] != homes[:, :n_numbers])
        cells, at = points[line, variables], (line, self.numeric[variables])
        rows[at] = values = entries[line, cells]
        moved, sturdier = rows.copy(), self._sturdier(values, variables, cells, upward=values > own[at])
        fits = (np.maximum(self._low[cells], lowest[at]) <= sturdier) & ~constraints.integer[at[1]]
        fits &= (sturdier <= np.minimum(self._high[cells], highest[at])) & (constraints.margins[at[1]] == 0)
        moved[at] = np.where(fits, sturdier, values)
        if tasks[0].radius is None:
            return moved
        return np.where((constraints.distances(moved, own) <= tasks[0].radius)[:, None], moved, rows)

    def _sturdier(self, values: Floats, variables: Indices, cells: Indices, *, upward: Mask) -> Floats:
        """Values next to `values` that survive being saved or cast."""
        way = np.where(upward, np.float32(1), np.float32(-1))
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        single = np.where(way * (single - values) < 0, np.nextafter(single, way * np.inf), single)
        sturdier = np.where(self._as_float32[variables], single, values + 1e-13 * np.abs(values) * way)
        is_zero = (cells == self.forest.hole[variables]) & (self._low[cells] <= 0) & (self._high[cells] >= 0)
        return np.where(is_zero, 0.0, sturdier)


@kernel
def _path_ranges(left: Indices, right: Indices, variable: Indices, split: Indices) -> tuple[Indices, Indices]:
    lowest, highest = np.zeros_like(split), np.full_like(split, 2**31 - 1)
    parent = np.full_like(split, -1)
    for node in range(len(left)):
        if left[node] >= 0:
            parent[left[node]] = parent[right[node]] = node
    for node in range(len(left)):
        below, ancestor = node, parent[node]
        while ancestor >= 0 and left[node] >= 0:
            if variable[ancestor] == variable[node]:
                if left[ancestor] == below:
                    highest[node] = min(highest[node], split[ancestor])
                else:
                    lowest[node] = max(lowest[node], split[ancestor] + 1)
            below, ancestor = ancestor, parent[ancestor]
    return lowest, highest


@kernel
def _locate(highs: Floats, first_cell: Indices, values: Floats, points: Indices) -> None:
    for index in range(len(values)):
        for variable, value in enumerate(values[index]):
            first, end = first_cell[variable], first_cell[variable + 1]
            points[index, variable] = ABSENT if np.isnan(value) else first + np.searchsorted(highs[first:end], value)


@kernel
def _enter_intervals(
    edges: Bounds,
    first_cell: Indices,
    homes: Indices,
    limits: Floats,
    distances: Floats,
    entries: Floats,
    fringe: Indices,
) -> None:
    for row in range(len(homes)):
        _enter_from(edges, first_cell, homes[row], limits[row], distances[row], entries[row], fringe[row])


@helper
def _enter_from(
    edges: Bounds,
    first_cell: Indices,
    home: Indices,
    limits: Floats,
    distances: Floats,
    entries: Floats,
    fringe: Indices,
) -> None:
    """Fill in the last three arrays. A cell is entered at its near edge, and then `margin` further."""
    for variable in range(len(limits)):
        own, low, high, cost, margin = limits[variable]
        for cell in range(first_cell[variable], first_cell[variable + 1]):
            if cell == home[variable] or home[variable] == ABSENT:
                entries[cell], distances[cell] = own, 0.0 if cell == home[variable] else np.inf
                continue
            step = 1 if cell > home[variable] else -1
            near = edges[0] if step > 0 else edges[1]
            # A hair more, as a value that is exactly the margin away may be rounded onto the edge.
            room = margin * (1 + 1e-9) + 1e-14 * abs(near[cell]) if margin > 0 and np.isfinite(near[cell]) else 0.0
            entries[cell] = entry = near[cell] + step * room
            distances[cell] = cost * abs(entry - own) if low <= entry <= high else np.inf
            while room > 0 and first_cell[variable] <= fringe[cell] + step < first_cell[variable + 1]:
                if not step * (near[fringe[cell] + step] - entry) <= room:
                    break
                fringe[cell] += step
