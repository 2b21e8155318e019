"""What an ensemble's splits mean in the user's own columns."""

import numpy as np

from .._models.ensemble import Ensemble
from .._models.subject import Subject
from .._tables.constraints import Choice
from .._validation import Floats, Indices, Mask, UnsupportedModelError

# No value beyond this is sought behind a scaler. Models that work in float32 refuse much more.
_FARTHEST = 1e38
# A call of `transform` costs as much as thousands of rows do, so each tries many values for every cut.
_PROBED_VALUES = 200_000


def sides(ensemble: Ensemble, nodes: Indices, features: Floats) -> Mask:
    """Whether each node sends each row of the model's own features left: (nodes, rows)."""
    values = features[:, ensemble.nodes.feature[nodes]].T
    left, missing = values <= ensemble.nodes.cut[nodes, None], np.isnan(values)
    low, high = ensemble.missing_range or (np.inf, -np.inf)
    marked = (low <= values) & (values <= high)
    for index in np.flatnonzero(np.isin(nodes, list(ensemble.left_codes))):
        left[index] = np.isin(np.trunc(values[index]), list(ensemble.left_codes[nodes[index]]))
        marked[index] &= ensemble.codes_can_be_missing
    return np.where(missing | marked, ensemble.nodes.missing_left[nodes, None], left)


def option_sides(subject: Subject, ensemble: Ensemble, nodes: Indices, choice: Choice) -> Mask:
    return sides(ensemble, nodes, subject.features(choice.variants(np.zeros(subject.columns.count))))


def in_user_units(subject: Subject, ensemble: Ensemble, nodes: Indices) -> tuple[Floats, dict[int, Floats]]:
    """The cuts of nodes on numeric columns, and for each column the two cuts around what counts as missing."""
    features, cuts = ensemble.nodes.feature[nodes], ensemble.nodes.cut[nodes]
    if ensemble.missing_range is None:
        return _unscaled(subject, features, cuts), {}
    used = np.unique(features)
    around = np.tile([np.nextafter(ensemble.missing_range[0], -np.inf), ensemble.missing_range[1]], len(used))
    found = _unscaled(subject, np.append(features, used.repeat(2)), np.append(cuts, around))
    cuts = found[: len(nodes)]
    holes: dict[int, Floats] = {}
    for feature, hole in zip(used, found[len(nodes) :].reshape(-1, 2), strict=True):
        if hole[0] == -np.inf and hole[1] == np.inf:
            # A flag for imputed values is 0, and so missing, for every number.
            mine = features == feature
            cuts[mine] = np.where(ensemble.nodes.missing_left[nodes[mine]], np.inf, -np.inf)
        elif not np.array_equal(holes.setdefault(subject.sources[feature].column, hole), hole):
            raise UnsupportedModelError(
                f"Expected one value of {subject.columns.label(subject.sources[feature].column)} to count as missing, "
                "got several, as it reaches the model in several scales. Let it pass through one transformer only."
            )
    return cuts, holes


def _unscaled(subject: Subject, features: Indices, cuts: Floats) -> Floats:
    """For each feature and cut, the highest value of the feature's column that is transformed to at most the cut.

    Scalers never reverse an order, even as they round, so a search over all floats finds it exactly.
    """
    scaled = np.array([source.scaled for source in subject.sources])[features]
    if not scaled.any():
        return cuts
    pairs, which = np.unique(np.column_stack([features, cuts])[scaled], axis=0, return_inverse=True)
    feature, cut = pairs[:, 0].astype(int), pairs[:, 1]
    column = np.array([source.column for source in subject.sources])[feature]
    # Columns are transformed independently, so each row of the probe tries one value of every column.
    by_column, slot = np.argsort(column, kind="stable"), np.empty(len(column), dtype=np.intp)
    slot[by_column] = np.arange(len(column)) - np.searchsorted(column[by_column], column[by_column])
    n_slots = slot.max() + 1
    n_parts = int(np.clip(_PROBED_VALUES // (n_slots * len(subject.sources)), 2, 128))

    def stays_left(ranks: Indices) -> Mask:
        rows = slot + n_slots * np.arange(len(ranks))[:, None]
        probe = np.zeros((n_slots * len(ranks), subject.columns.count))
        probe[rows, column] = _float_of(ranks)
        return subject.features(probe)[rows, feature] <= cut

    high = np.full(len(cut), _FARTHEST).view(np.int64)
    low = -high
    always, sometimes = stays_left(np.array([high, low]))
    while np.any(low + 1 < high):
        steps = np.tile(np.maximum(high // n_parts - low // n_parts, 1), (n_parts - 1, 1))
        marks = np.vstack([np.minimum(np.vstack([low, steps]).cumsum(axis=0), high), high])
        n_left = stays_left(marks[1:-1]).sum(axis=0)
        low, high = np.take_along_axis(marks, np.array([n_left, n_left + 1]), axis=0)
    cuts = cuts.copy()
    cuts[scaled] = np.select([always, ~sometimes], [np.inf, -np.inf], _float_of(low))[which.ravel()]
    return cuts


def _float_of(ranks: Indices) -> Floats:
    """Floats are in the order of their bits, read as sign and magnitude."""
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
