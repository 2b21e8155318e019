"""Rows on which to compare our reading of an ensemble with the estimator: given ones, and pairs across its splits."""

import numpy as np

from .._models.domain import Domain
from .._models.subject import Subject
from .._tables.constraints import Constraints
from .._validation import Floats, Indices
from .cells import Cells
from .forest import Forest

_MOST_SPLITS, _MOST_GIVEN, _MOST_VALUES = 300, 200, 2_000_000


def probes(subject: Subject, constraints: Constraints, domain: Domain, cells: Cells, given: Floats) -> Floats:
    random, forest, count = np.random.default_rng(0), cells.forest, subject.columns.count
    given = given[domain.holds(given).all(axis=1) & constraints.is_valid(given)]
    given = given[random.permutation(len(given))[:_MOST_GIVEN]]
    inner = np.flatnonzero(forest.left >= 0)
    # Few splits are each tried in several places.
    nodes = np.resize(random.permutation(inner), min(_MOST_SPLITS, _MOST_VALUES // count) if len(inner) else 0)
    rows = np.tile(domain.neutral, (max(len(nodes), 8), 1))
    if len(given):
        rows = given[random.integers(len(given), size=len(rows))]
    for choice in constraints.choices:
        known = subject.columns.enterable(choice.variants(domain.neutral))[:, choice.columns].all(axis=1)
        options = choice.options[known] if known.any() else choice.options
        rows[:, choice.columns] = options[random.integers(len(options), size=len(rows))]
    if not len(nodes):
        return np.vstack([given, rows])

    low, high = (ends[:, : len(cells.numeric)] for ends in _ranges(forest, nodes))
    points = random.integers(low, np.maximum(low, high) + 1).clip(max=forest.first_cell[1 : low.shape[1] + 1] - 1)
    upper = random.random(points.shape) < 0.5
    # A step that is not linear may round the wrong way at the very edge.
    curved = np.isin(cells.numeric, [source.column for source in subject.sources if np.isnan(source.slope)])
    curved &= ~constraints.integer[cells.numeric]
    cutting = np.flatnonzero(forest.variable[nodes] < forest.n_numeric)
    at, parts = (cutting, forest.variable[nodes[cutting]]), [given]
    for side in 0, 1:
        points[at], upper[at] = forest.split[nodes[cutting]] + side, side == 0
        values = cells.edge_values(points, upper)
        values += np.where(upper, -1e-9, 1e-9) * curved * (np.abs(values) + 1e-3)
        rows[:, cells.numeric] = values.clip(domain.low[cells.numeric], domain.high[cells.numeric])
        parts.append(rows[constraints.is_valid(rows)])
    if domain.optional:
        holed = parts[-1][: len(rows) // 4].copy()
        holed[:, domain.optional] += np.where(random.random((len(holed), len(domain.optional))) < 0.3, np.nan, 0)
        parts.append(holed)
    return np.vstack(parts)


def _ranges(forest: Forest, nodes: Indices) -> tuple[Indices, Indices]:
    """For each node and variable, the first and last cell that the thresholds on the way to the node let through."""
    inner = np.flatnonzero(forest.left >= 0)
    parent = np.full(len(forest.left), -1)
    parent[forest.left[inner]] = parent[forest.right[inner]] = inner
    low, high = np.tile(forest.first_cell[:-1], (len(nodes), 1)), np.tile(forest.first_cell[1:] - 1, (len(nodes), 1))
    lines = np.arange(len(nodes))
    while len(lines := lines[(has_parent := parent[nodes] >= 0)]):
        below, nodes = nodes[has_parent], parent[nodes[has_parent]]
        at, split = (lines, forest.variable[nodes]), forest.split[nodes]
        cuts, went_left = at[1] < forest.n_numeric, forest.left[nodes] == below
        high[at] = np.where(cuts & went_left, np.minimum(high[at], split), high[at])
        low[at] = np.where(cuts & ~went_left, np.maximum(low[at], split + 1), low[at])
    return low, high
