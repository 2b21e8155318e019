"""The hard-label attack of Cheng et al. (2019), which the paper calls BBox.

It minimises, over directions, the distance at which the prediction changes, by finite-difference gradients.
The search for one row is a generator that yields points and is sent back which of them flipped. That lets
many rows share each call of `predict`, whose fixed cost would otherwise dominate.
"""

from collections.abc import Generator
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from ._attack import Attack, predict
from ._result import Finding
from ._validation import Floats, Mask, check_count, check_size

_T = TypeVar("_T")
_Querying = Generator[Floats, Mask, _T]

_PROBES, _STEP, _SMOOTHING, _SMALLEST_GAIN = 5, 0.2, 0.01, 0.005
_LINE_SEARCH_TRIES, _FARTHEST, _PRECISION = 15, 20.0, 2e-5
_ROWS_PER_BATCH = 128


class BlackBoxAttack(Attack):
    """Attacks any classifier through its predicted labels alone. It is random, and proves no lower bound.

    Args:
        estimator: Any fitted classifier.
        n_directions: How many Gaussian points to try as a start. The attack fails if none changes the prediction.
        max_iter: The most rounds of descent. It ends sooner when a round gains less than `0.005 * scale`.
        scale: The range of a typical feature, which sets the spread of the starts and the tolerances.
        random_state: Seeds the attack. The result for a row does not depend on `n_jobs` or on the other rows.

    `norm`, `bounds`, `n_jobs` and `progress` are those of `RegionBasedAttack`.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        norm: str | float = "linf",
        n_directions: int = 10,
        max_iter: int = 1000,
        scale: float = 1.0,
        random_state: Any = None,
        bounds: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.estimator = estimator
        self.norm = norm
        self.bounds = bounds
        self.n_directions = n_directions
        self.max_iter = max_iter
        self.scale = scale
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """The attack does not look at the training rows; `empirical_robustness` uses them where it fails."""
        check_count("n_directions", self.n_directions)
        check_count("max_iter", self.max_iter)
        check_size("scale", self.scale)
        self._remember(X)
        self._seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.n_features_in_ = self._rows.shape[1]
        return self

    def _batch_size(self, n_rows: int, n_workers: int) -> int:
        return int(np.clip(np.ceil(n_rows / n_workers), 1, _ROWS_PER_BATCH))

    def _perturb(self, rows: Floats, predictions: NDArray[Any], *boxes: Floats) -> list[Finding]:
        searches = [self._search(row) for row in rows]
        asked = {index: next(search) for index, search in enumerate(searches)}
        findings = [Finding(None)] * len(rows)
        while asked:
            points = np.vstack([self._move(rows[index], steps) for index, steps in asked.items()])
            answers = np.split(predict(self.estimator, points), np.cumsum([len(steps) for steps in asked.values()]))
            for index, answer in zip(list(asked), answers, strict=False):
                try:
                    asked[index] = searches[index].send(answer != predictions[index])
                except StopIteration as end:
                    del asked[index]
                    if end.value is not None:
                        findings[index] = Finding(self._move(rows[index], end.value))
        return findings

    def _move(self, row: Floats, steps: Floats) -> Floats:
        return np.clip(row + self.scale * steps, *self._constraints.bounds)

    def _unit(self, directions: Floats) -> Floats:
        return directions / np.linalg.norm(directions, self._order, axis=-1, keepdims=True)

    def _search(self, row: Floats) -> _Querying[Floats | None]:
        random = np.random.default_rng([self._seed, *row.view(np.uint32).tolist()])
        starts = random.standard_normal((self.n_directions, len(row)))
        flipped = yield starts
        direction, distance = None, np.inf
        for start in starts[flipped]:
            candidate = self._unit(start)
            far = min(distance, float(np.linalg.norm(start, self._order)))
            if (yield far * candidate[None])[0]:
                direction, distance = candidate, (yield from _bisect(candidate, 0.0, far))
        if direction is None:
            return None

        step = _STEP
        for _ in range(self.max_iter):
            before = distance
            direction, distance, step = yield from self._round(direction, distance, step, random)
            if before - distance < _SMALLEST_GAIN:
                break
        return distance * direction

    def _round(
        self, direction: Floats, distance: float, step: float, random: np.random.Generator
    ) -> _Querying[tuple[Floats, float, float]]:
        """Estimate the gradient and search along it. Returns the best direction, its distance and the next step."""
        tried = [(distance, direction)]
        gradient = np.zeros_like(direction)
        for nudge in self._unit(random.standard_normal((_PROBES, len(direction)))):
            probe = self._unit(direction + _SMOOTHING * nudge)
            reached = yield from _boundary_near(probe, distance)
            if np.isfinite(reached):
                tried.append((reached, probe))
                gradient += (reached - distance) / _SMOOTHING * nudge / _PROBES

        # Lengthen the step while that helps; if it did not help at all, shorten it until it does.
        best = distance
        for factor in (2.0, 0.25):
            for _ in range(_LINE_SEARCH_TRIES):
                moved = direction - step * gradient
                reached = (yield from _boundary_near(self._unit(moved), best)) if moved.any() else np.inf
                helped = reached < best
                if helped:
                    best = reached
                    tried.append((reached, self._unit(moved)))
                if helped != (factor > 1):
                    break
                step *= factor
            if best < distance:
                break
        distance, direction = min(tried, key=lambda attempt: attempt[0])
        return direction, distance, step if step >= 1e-4 else 1.0


def _boundary_near(direction: Floats, guess: float) -> _Querying[float]:
    """Where the prediction changes along `direction`, looking from `guess` in steps of 1%."""
    flips = (yield guess * direction[None])[0]
    ratio, n_steps = 0.99 if flips else 1.01, 4
    while _PRECISION < guess < _FARTHEST:
        distances = guess * ratio ** np.arange(n_steps + 1)
        changed = np.flatnonzero((yield distances[1:, None] * direction) != flips)
        if len(changed):
            return (yield from _bisect(direction, *sorted(distances[changed[0] : changed[0] + 2])))
        guess, n_steps = distances[-1], 4 * n_steps
    return guess if flips else np.inf


def _bisect(direction: Floats, unchanged: float, flipped: float) -> _Querying[float]:
    while flipped - unchanged > _PRECISION:
        middle = (unchanged + flipped) / 2
        unchanged, flipped = (unchanged, middle) if (yield middle * direction[None])[0] else (middle, flipped)
    return flipped
