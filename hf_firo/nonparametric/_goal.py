"""What counts as a changed prediction."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._models.subject import Subject
from ._search import Task
from ._validation import Bounds, Floats, Mask, check_size


class Goal:
    """The arguments are those of `RegionBasedAttack` and its `attack`."""

    def __init__(self, subject: Subject, threshold: Any, target: Any, rise: float | None, fall: float | None) -> None:
        self._is_regressor, self._target, self._threshold = subject.is_regressor, target, threshold
        has_amounts, labels = rise is not None or fall is not None, subject.front.classes_.tolist()
        if self._is_regressor:
            if target is not None or has_amounts == (threshold is not None):
                raise ValueError(
                    "Expected a regressor to get rise or fall, or else a threshold to cross, got "
                    f"rise={rise!r}, fall={fall!r}, threshold={threshold!r} and target={target!r}."
                )
            if not has_amounts and (not isinstance(threshold, Real) or not np.isfinite(float(threshold))):
                raise ValueError(f"Expected a regressor's threshold to be a finite number, got {threshold!r}.")
        elif has_amounts:
            raise ValueError("Expected rise and fall for a regressor only, got a classifier. Try target or threshold.")
        elif target is not None and (np.ndim(target) or target not in labels):
            raise ValueError(f"Expected target to be None or one of the labels {labels}, got {target!r}.")
        self._rise = np.inf if rise is None else check_size("rise", rise)
        self._fall = np.inf if fall is None else check_size("fall", fall)
        # Pruning may have removed the class.
        self.is_lost = target is not None and target not in subject.classes.tolist()
        self._position = None if target is None or self.is_lost else subject.classes.tolist().index(target)

    def _levels(self, predictions: Any) -> tuple[Any, Any]:
        if self._threshold is None:
            # However small the amount, the prediction has to change.
            low = np.minimum(predictions - self._fall, np.nextafter(predictions, -np.inf))
            return low, np.maximum(predictions + self._rise, np.nextafter(predictions, np.inf))
        is_above, level = predictions >= self._threshold, float(self._threshold)
        return np.where(is_above, np.nextafter(level, -np.inf), -np.inf), np.where(is_above, np.inf, level)

    def is_met(self, reached: NDArray[Any], predictions: NDArray[Any]) -> Mask:
        if self._is_regressor:
            low, high = self._levels(predictions)
            return (reached <= low) | (reached >= high)
        return reached != predictions if self._target is None else reached == self._target

    def task(self, row: Floats, box: Bounds, outcome: Any, radius: float | None) -> Task:
        if self._is_regressor:
            low, high = self._levels(outcome)
            return Task(row, box, radius=radius, levels=(float(low), float(high)))
        return Task(row, box, int(outcome), self._position, radius)
