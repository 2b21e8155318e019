"""Cut-offs and calibration. They are monotone in one score of the model, so they come down to a level of that score.

The level is found by asking the heads themselves, with a stand-in for the model.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.utils.metaestimators import available_if

from .._validation import Floats, Mask, UnsupportedModelError, classes_of
from .ensemble import EXACT_STEP, Ensemble, Link
from .layers import Cutoff, around, inner
from .subject import Subject

_HAIR = 2.0**-30


class _StandIn(ClassifierMixin, BaseEstimator):
    """Has the methods of `model`, but answers them with the table that it is given, and notes which was asked."""

    def __init__(self, model: Any) -> None:
        self.model, self.classes_, self.asked = model, classes_of(model), ""

    def fit(self, X: Any, y: Any) -> None:
        """scikit-learn takes only what has this method for an estimator."""

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        self.asked = "predict_proba"
        return X

    @available_if(lambda self: hasattr(self.model, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        self.asked = "decision_function"
        return X[:, 1] if X.shape[1:] == (2,) else X


class Heads:
    """The decision of a subject's heads, as a function of one response of its model."""

    def __init__(self, subject: Subject) -> None:
        self._subject, heads, labels = subject, subject.heads, classes_of(subject.model)
        calibrations = [head for head in heads if isinstance(head, CalibratedClassifierCV)]
        self._calibrators = [one for head in calibrations for one in head.calibrated_classifiers_[0].calibrators]
        name, asked = type(heads[-1]).__name__, inner(heads[-1])
        if len(calibrations) > 1 or not np.array_equal(labels, classes_of(asked)):
            raise UnsupportedModelError(
                f"Expected at most one calibration, around a model with every class, got {len(calibrations)} "
                f"around the classes {labels.tolist()}. Try BlackBoxAttack."
            )
        # A temperature keeps the order of the classes.
        self.keeps_order = len(labels) > 2 and heads == calibrations and heads[0].method == "temperature"
        if len(labels) > 2 and calibrations and not self.keeps_order:
            raise UnsupportedModelError(
                f"Expected {name} with two classes, or with method='temperature' and no threshold, got {len(labels)} "
                f"classes and method={calibrations[0].method!r}, whose boundaries are curved. Try BlackBoxAttack."
            )
        self._n_labels, self._replica = len(labels), around(heads, stand_in := _StandIn(asked))
        # Which response a head prefers depends on the release of scikit-learn.
        self._replica.predict(np.full((1, len(labels)), 1 / len(labels)))
        self.method = stand_in.asked
        # The class whose probability decides.
        self.column = heads[0].column if isinstance(heads[0], Cutoff) and len(labels) > 2 else 1

    def responses(self, X: Any) -> NDArray[Any]:
        """What the heads get from the model."""
        return np.asarray(getattr(self._subject.model, self.method)(X))

    def decide(self, responses: NDArray[Any]) -> Mask:
        """Whether the second of the subject's classes is predicted."""
        return np.asarray(self._replica.predict(responses)) == self._subject.classes[1]

    def decide_votes(self, votes: Floats, total: int) -> Mask:
        """For shares that the model gets by one division."""
        return self.decide(self._table(votes / total, (total - votes) / total))

    def _table(self, own: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        return np.where(np.arange(self._n_labels) == self.column, own[:, None], others[:, None])

    def link(self, ensemble: Ensemble) -> Link:
        if self.method == "decision_function":
            return Link("identity")
        if ensemble.link is None or (self._n_labels > 2 and ensemble.link.kind != "identity"):
            raise UnsupportedModelError(
                f"Expected a probability that comes from one sum of leaves, got a {type(self._subject.model).__name__}"
                " with more than two classes, or with an objective that gives none. Try BlackBoxAttack."
            )
        return ensemble.link

    def score(self, ensemble: Ensemble) -> Ensemble:
        """The one score that decides: a forest's votes for the class, or the second class's lead."""
        if self.link(ensemble).kind == "identity" and self.method == "predict_proba":
            return ensemble.weighted(np.eye(self._n_labels)[self.column])
        return ensemble.weighted(np.array([-1.0, 1.0]))

    def as_ensemble(self, ensemble: Ensemble, dtype: Any) -> Ensemble:
        """Trees that decide as the heads do, for responses of the type `dtype`."""
        if self.keeps_order:
            # Cooled scores round to a tie sooner.
            ties = 16 * np.finfo(dtype).eps / min(float(self._calibrators[0].beta_), 1.0)
            return replace(ensemble, slack=np.where(ensemble.slack > 0, ensemble.slack + ties, 0.0))
        link, single = self.link(ensemble), self.score(ensemble)
        reach = single.reach()
        low, high, first, last = self._turn((0.0, 1.0) if self.method == "predict_proba" else reach, dtype)
        if first == last:
            low = high = reach[0] if last else reach[1]
        else:
            low, high = np.clip([link.band(low)[0], link.band(high)[1]], *reach)
        level, width, exact = (low + high) / 2, (high - low) / 2, single.slack == 0
        slack = single.slack + width / len(single.roots)
        if exact.any() and width < _HAIR / 2:
            # A forest's votes often hit the cut-off exactly, and add up without rounding. Such ties are settled here.
            if abs((tie := round(level / EXACT_STEP) * EXACT_STEP) - level) < _HAIR and first != last:
                level = tie - _HAIR if self.decide_votes(np.array([tie]), len(single.roots))[0] == last else tie + _HAIR
            slack = np.where(exact, 0.0, single.slack + 4 * _HAIR)
        single = replace(single, intercepts=single.intercepts - [0, level], slack=slack)
        return single.weighted(np.array([0.0, -1.0])) if first and not last else single

    def _turn(self, ends: tuple[float, float], dtype: Any) -> tuple[float, float, bool, bool]:
        """Two responses, and the decisions that hold up to the first and from the second on."""
        knots = np.concatenate([[], *(getattr(one, "X_thresholds_", []) for one in self._calibrators)]).astype(dtype)
        # An isotonic curve is monotone between its knots, but may round the wrong way at one.
        marks = np.concatenate([np.linspace(*ends, 257), knots, *(np.nextafter(knots, knots + way) for way in (-1, 1))])
        for _ in range(8):
            own = np.unique(marks.clip(*ends).astype(dtype))
            decisions = self.decide(self._table(own, 1 - own) if self.method == "predict_proba" else own)
            if decisions[0] == decisions[-1]:
                if np.any(decisions != decisions[0]):
                    raise self._subject.misread("a decision that turns and turns back as the score rises")
                return *ends, decisions[0], decisions[0]
            start, end = np.argmax(decisions != decisions[0]), len(own) - np.argmax(decisions[::-1] != decisions[-1])
            marks = own.astype(np.float64)
            low, high = marks[start - 1], marks[end]
            marks = np.concatenate([marks, *(np.linspace(marks[at - 1], marks[at], 257) for at in (start, end))])
        return low, high, decisions[0], decisions[-1]
