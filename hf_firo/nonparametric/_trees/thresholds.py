"""What an ensemble's splits mean in the user's own columns."""

import numpy as np

from .._models.domain import FARTHEST, Domain, last_true
from .._models.ensemble import Ensemble
from .._models.preprocessing import Source
from .._models.subject import Subject
from .._validation import Floats, Indices, Mask, UnsupportedModelError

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


class Thresholds:
    def __init__(self, subject: Subject, ensemble: Ensemble, domain: Domain) -> None:
        self._subject, self._ensemble, self._neutral = subject, ensemble, domain.neutral
        self._ends = np.clip([domain.low, domain.high], -FARTHEST, FARTHEST)
        self._column = np.array([source.column for source in subject.sources])
        # Whether each feature falls as its column rises.
        self.falls = np.zeros(len(subject.sources), dtype=bool)
        for column in {curve.column for curve in subject.curves} - set(subject.columns.categories):
            mine = [feature for feature, source in enumerate(subject.sources) if source.column == column]
            for feature in (feature for feature in mine if not subject.sources[feature].n_bins):
                self.falls[feature] = np.diff(subject.sources[feature].values(self._ends[:, column]))[0] < 0

    def in_user_units(self, nodes: Indices) -> tuple[Floats, dict[int, Floats]]:
        """The cuts of nodes on numeric columns, and for each column the two cuts around what counts as missing.

        Where a feature falls, the values up to the cut go right.
        """
        ensemble = self._ensemble
        features, cuts = ensemble.nodes.feature[nodes], ensemble.nodes.cut[nodes]
        if ensemble.missing_range is None:
            return self._unscaled(features, cuts), {}
        used = np.unique(features)
        around = np.tile([np.nextafter(ensemble.missing_range[0], -np.inf), ensemble.missing_range[1]], len(used))
        found = self._unscaled(np.append(features, used.repeat(2)), np.append(cuts, around))
        cuts = found[: len(nodes)]
        holes: dict[int, Floats] = {}
        for feature, hole in zip(used, np.sort(found[len(nodes) :].reshape(-1, 2)), strict=True):
            if hole[0] == -np.inf and hole[1] == np.inf:
                # A flag for imputed values is 0, and so missing, for every number.
                mine = features == feature
                cuts[mine] = np.where(ensemble.nodes.missing_left[nodes[mine]] != self.falls[feature], np.inf, -np.inf)
            elif not np.array_equal(holes.setdefault(column := int(self._column[feature]), hole), hole):
                raise UnsupportedModelError(
                    f"Expected one value of {self._subject.columns.label(column)} to count as missing, got several, "
                    "as it reaches the model in several scales. Let it pass through one transformer only."
                )
        return cuts, holes

    def bin_edges(self, source: Source) -> Floats:
        """The highest value of its column in each bin but the last."""
        ends, cuts = self._ends[:, source.column], np.arange(source.n_bins - 1) + 0.5
        at_ends = source.values(ends)[:, None] <= cuts
        crossed = at_ends[0] != at_ends[1]

        def is_as_at_start(marks: Floats) -> Mask:
            return (source.values(marks.ravel()).reshape(marks.shape) <= cuts[crossed]) == at_ends[0, crossed]

        return last_true(is_as_at_start, *np.repeat(ends[:, None], crossed.sum(), axis=1))

    def _unscaled(self, features: Indices, cuts: Floats) -> Floats:
        """For each feature and cut, the highest value of the feature's column that is on the side of the lowest.

        The steps are monotone, so a search over all floats finds it.
        """
        subject = self._subject
        scaled = np.array([source.scaled for source in subject.sources])[features]
        if not scaled.any():
            return cuts
        pairs, which = np.unique(np.column_stack([features, cuts])[scaled], axis=0, return_inverse=True)
        feature, cut = pairs[:, 0].astype(int), pairs[:, 1]
        column = self._column[feature]
        # Columns are transformed independently, so each row of the probe tries one value of every column.
        by_column, slot = np.argsort(column, kind="stable"), np.empty(len(column), dtype=np.intp)
        slot[by_column] = np.arange(len(column)) - np.searchsorted(column[by_column], column[by_column])
        n_slots = slot.max() + 1
        n_parts = int(np.clip(_PROBED_VALUES // (n_slots * len(subject.sources)), 2, 128))

        def is_below(values: Floats) -> Mask:
            rows = slot + n_slots * np.arange(len(values))[:, None]
            probe = np.tile(self._neutral, (n_slots * len(values), 1))
            probe[rows, column] = values
            return (subject.features(probe)[rows, feature] <= cut) != self.falls[feature]

        low, high = self._ends[:, column]
        always, sometimes = is_below(np.array([high, low]))
        cuts = cuts.copy()
        found = np.select([always, ~sometimes], [np.inf, -np.inf], last_true(is_below, low, high, n_parts))
        cuts[scaled] = found[which.ravel()]
        return cuts
