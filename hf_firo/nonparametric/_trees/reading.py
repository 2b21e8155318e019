"""Puts an ensemble in the form that is searched, and checks every step of that against the estimator itself."""

import warnings

import numpy as np

from .._models.decision import Heads
from .._models.ensemble import Ensemble, Link
from .._models.subject import Subject
from .._search import Settings
from .._validation import Floats, Indices, Mask
from .cells import Cells
from .forest import Forest, scores_of
from .probes import probes

_EPSILON = float(np.finfo(np.float64).eps)


class Reading:
    """`forest` predicts as the estimator does, heads included. For a regressor it has one score."""

    def __init__(self, subject: Subject, ensemble: Ensemble, settings: Settings) -> None:
        self._subject, self._checks = subject, subject.parts.overriding is None
        self.cells = Cells(subject, ensemble, settings.constraints, settings.domain)
        self._rows = probes(subject, settings.constraints, settings.domain, self.cells, settings.rows)
        self._points = self.cells.points(self._rows)
        # The warnings of a library about rows that the user never gave would only confuse.
        with warnings.catch_warnings(action="ignore"):
            self.ensemble = self._checked(ensemble)
        self.forest = self._forest(self.ensemble)

    def _forest(self, ensemble: Ensemble) -> Forest:
        values, first_class = np.ascontiguousarray(ensemble.nodes.values), ensemble.nodes.first_class.astype(np.int32)
        forest = self.cells.forest._replace(values=values, first_class=first_class, slack=ensemble.slack)
        return forest._replace(intercepts=ensemble.intercepts.astype(np.float64))

    def _scores(self, ensemble: Ensemble) -> tuple[Floats, Floats]:
        return scores_of(self._forest(ensemble), self._points)

    def _checked(self, ensemble: Ensemble) -> Ensemble:
        subject = self._subject
        X = subject.model_input(self._rows)
        if self._checks:
            (ours, slack), own = self._scores(ensemble), subject.own_scores(X)
            # A forest's sums come back to us through a division.
            slack += 4 * _EPSILON * np.abs(ours).max(axis=1)
            errors = own[:, : ours.shape[1]] - ours[:, : own.shape[1]]
            self._expect(np.abs(errors).max(axis=1) <= slack, "other scores")
        if subject.heads:
            heads = Heads(subject)
            responses = heads.responses(X)
            if not heads.keeps_order:
                values = responses if responses.ndim == 1 else responses[:, heads.column]
                self._expect_link(heads.score(ensemble), heads.link(ensemble), values)
            ensemble = heads.as_ensemble(ensemble, responses.dtype)
        outcomes = subject.outcomes(self._rows)
        if subject.is_regressor:
            assert ensemble.link is not None
            self._expect_link(ensemble, ensemble.link, outcomes)
            return ensemble
        self._expect_classes(ensemble, outcomes)
        return ensemble

    def _expect_link(self, single: Ensemble, link: Link, values: Floats) -> None:
        (scores, slack), (low, high) = self._scores(single), link.band(values)
        self._expect((low - slack <= scores[:, 1]) & (scores[:, 1] <= high + slack), "other predicted numbers")

    def _expect_classes(self, ensemble: Ensemble, labels: Indices) -> None:
        scores, slack = self._scores(ensemble)
        is_near_top = scores[np.arange(len(labels)), labels] >= scores.max(axis=1) - slack
        self._expect(np.where(slack == 0, scores.argmax(axis=1) == labels, is_near_top), "another class")

    def _expect(self, agrees: Mask, difference: str) -> None:
        if self._checks and not agrees.all():
            raise self._subject.misread(f"{difference} on {np.count_nonzero(~agrees)} of {len(agrees)} test rows")
