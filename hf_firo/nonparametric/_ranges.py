"""The lowest and the highest prediction of a regressor within a radius, by checks at that radius."""

import time

import numpy as np

from ._search import Search, Task


def extreme(search: Search, task: Task, prediction: float, sign: int) -> tuple[float, float, bool]:
    """Toward `sign`: a prediction that is reached, one that is proven not to be passed, and whether they have met."""
    assert task.radius is not None
    deadline = time.monotonic() + search.settings.time_limit
    reached, bound, attempts = sign * prediction, sign * search.extremes()[sign > 0], 0
    # The lowest level that no check has left open.
    ceiling = bound
    while (step := search.resolution(sign * reached)) < ceiling - reached and time.monotonic() < deadline:
        # Halving narrows the bound for the case that time runs out. Only the least step can end the search early.
        attempts += 1
        level = reached + step if attempts % 4 == 0 else max(reached + step, (reached + ceiling) / 2)
        levels = (-np.inf, level) if sign > 0 else (-level, np.inf)
        found = search.search(task._replace(levels=levels, time_limit=(deadline - time.monotonic()) / 2))
        if found.point is not None and search.constraints.distances(found.point, task.row) <= task.radius:
            value = sign * float(search.subject.outcomes(found.point[None])[0])
            if value >= level:
                reached, ceiling = value, bound if value >= ceiling else ceiling
                continue
        ceiling, bound = level, level if found.lower_bound > task.radius else bound
        if level <= reached + step:
            break
    return sign * reached, sign * max(bound, reached), bound <= reached + search.resolution(sign * reached)
