"""Cuts the user's columns into the cells of a `Forest`, and translates between rows and points."""

import numpy as np

from hf_firo._jit import kernel

from .._models.ensemble import Ensemble
from .._models.subject import Subject
from .._search import Task
from .._tables.constraints import Constraints
from .._validation import Bounds, Floats, Indices
from .forest import ABSENT, Forest, Prices
from .thresholds import in_user_units, option_sides, sides


class Cells:
    def __init__(self, subject: Subject, ensemble: Ensemble, constraints: Constraints) -> None:
        self._constraints = constraints
        nodes = ensemble.nodes
        inner = np.flatnonzero(nodes.left >= 0)
        column_of_node = np.array([source.column for source in subject.sources])[nodes.feature[inner]]
        used = np.isin(np.arange(subject.columns.count), column_of_node)
        self._numeric = np.flatnonzero(used & constraints.ordered)
        self._choices = [choice for choice in constraints.choices if used[choice.columns].any()]

        variable, split = np.zeros((2, len(nodes.left)), dtype=np.int32)
        on_numbers = inner[constraints.ordered[column_of_node]]
        variable[on_numbers] = np.searchsorted(self._numeric, column_of_node[constraints.ordered[column_of_node]])
        split[on_numbers], holes, sizes = self._cut_numbers(subject, ensemble, on_numbers, variable[on_numbers])
        self._first_cell = np.cumsum([0, *sizes, *(len(choice.options) for choice in self._choices)])
        split_variable = np.repeat(np.arange(len(self._first_cell) - 1), np.diff(self._first_cell)).tolist()

        members = [np.zeros((0, max((len(choice.options) for choice in self._choices), default=0)), dtype=bool)]
        for index, choice in enumerate(self._choices, start=len(self._numeric)):
            on_choice = inner[np.isin(column_of_node, choice.columns)]
            patterns, which = np.unique(option_sides(subject, ensemble, on_choice, choice), axis=0, return_inverse=True)
            variable[on_choice], split[on_choice] = index, len(split_variable) + which.ravel()
            members.append(np.pad(patterns, [(0, 0), (0, members[0].shape[1] - len(choice.options))]))
            split_variable += [index] * len(patterns)

        absent_left = np.zeros(len(nodes.left), dtype=bool)
        if subject.optional:
            empty = np.zeros((1, subject.columns.count))
            empty[0, [column for column in subject.optional if constraints.ordered[column]]] = np.nan
            absent_left[on_numbers] = sides(ensemble, on_numbers, subject.features(empty))[:, 0]
        left, right = nodes.left.astype(np.int32), nodes.right.astype(np.int32)
        self.forest = Forest(
            ensemble.roots.astype(np.int32),
            left,
            right,
            variable,
            split,
            *_path_ranges(left, right, variable, split),
            absent_left,
            nodes.missing_left,
            np.ascontiguousarray(nodes.values),
            nodes.first_class.astype(np.int32),
            ensemble.slack,
            ensemble.intercepts.astype(np.float64),
            self._first_cell,
            np.array(holes + [-1] * len(self._choices), dtype=np.int64),
            len(self._numeric),
            np.vstack(members),
            np.array(split_variable, dtype=np.int64),
        )
        scaled = [source.column for source in subject.sources if source.scaled]
        self._as_float32 = ensemble.rounds_to_float32 & ~np.isin(self._numeric, scaled)

    def _cut_numbers(
        self, subject: Subject, ensemble: Ensemble, nodes: Indices, variables: Indices
    ) -> tuple[Indices, list[int], list[int]]:
        """Note each cell's lowest and highest value. Returns the nodes' splits, and each variable's hole and size."""
        cuts, hole_cuts = in_user_units(subject, ensemble, nodes)
        splits, holes, lows, highs = np.empty(len(nodes), dtype=np.int64), [], [np.empty(0)], [np.empty(0)]
        first = 0
        for variable, column in enumerate(self._numeric.tolist()):
            mine, is_integer = variables == variable, self._constraints.integer[column]
            own, around_hole = (
                np.floor(values) if is_integer else values for values in (cuts[mine], hole_cuts.get(column, cuts[:0]))
            )
            edges = np.unique(np.append(own, around_hole))
            has_hole = len(around_hole) > 0 and around_hole[0] < around_hole[1]
            if has_hole:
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

    def points(self, rows: Floats) -> Indices:
        """The cells that hold the rows."""
        points = np.empty((len(rows), len(self._first_cell) - 1), dtype=np.int64)
        _locate(self._high, self._first_cell, np.ascontiguousarray(rows[:, self._numeric]), points)
        for variable, choice in enumerate(self._choices, start=len(self._numeric)):
            matches = np.all(rows[:, None, choice.columns] == choice.options, axis=2)
            points[:, variable] = self._first_cell[variable] + matches.argmax(axis=1)
        return points

    def prices(self, task: Task) -> tuple[Prices, Floats]:
        """The prices for a row, and the value at which it would enter each numeric cell."""
        constraints, numeric, count = self._constraints, self._numeric, self._first_cell[-1]
        home = self.points(task.row[None])[0]
        distances, entries, fringe, ranked = np.empty(count), np.empty(count), np.arange(count), np.arange(count)
        limits = np.array([task.row, *task.box, constraints.costs, constraints.margins])[:, numeric].T.copy()
        _enter_intervals((self._low, self._high), self._first_cell, home, limits, distances, entries, fringe)
        for variable, choice in enumerate(self._choices, start=len(numeric)):
            cells = slice(self._first_cell[variable], self._first_cell[variable + 1])
            distances[cells] = constraints.option_distances(choice, task.row, task.box)
            ranked[cells] = cells.start + np.argsort(distances[cells], kind="stable")
        with np.errstate(over="ignore"):
            costs = distances**2 if constraints.order == 2 else distances
        return Prices(costs, home, ranked, fringe, constraints.order != np.inf), entries

    def row_at(self, point: Indices, task: Task, prices: Prices, entries: Floats) -> Floats:
        """The nearest row in the cells of `point`."""
        row = task.row.copy()
        for variable in np.flatnonzero(point != prices.home).tolist():
            cell = point[variable]
            if variable >= len(self._numeric):
                choice = self._choices[variable - len(self._numeric)]
                row[choice.columns] = choice.options[cell - self._first_cell[variable]]
                continue
            column, value = self._numeric[variable], entries[cell]
            if not self._constraints.integer[column] and not self._constraints.margins[column]:
                sturdier = self._sturdier(value, variable, upward=value > row[column], cell=cell)
                low, high = max(self._low[cell], task.box[0][column]), min(self._high[cell], task.box[1][column])
                value = sturdier if low <= sturdier <= high else value
            row[column] = value
        return row

    def _sturdier(self, value: float, variable: int, *, upward: bool, cell: int) -> float:
        """A value next to `value` that survives being saved or cast."""
        if cell == self.forest.hole[variable] and self._low[cell] <= 0 <= self._high[cell]:
            return 0.0
        if not self._as_float32[variable]:
            return value + (1e-13 if upward else -1e-13) * abs(value)
        single = np.float32(value)
        falls_short = float(single) < value if upward else float(single) > value
        return float(np.nextafter(single, np.float32(np.inf if upward else -np.inf)) if falls_short else single)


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
