"""A point as a sentence, in numbers that are short enough to read and still change the prediction."""

from numbers import Real
from typing import Any

import numpy as np

from .._attack import Judge
from .._tables.constraints import Constraints
from .._validation import Bounds, Floats


def shortened(points: Floats, rows: Floats, boxes: Bounds, constraints: Constraints, judge: Judge) -> Floats:
    """Each point with its changes rounded outward, by at most 1%, to the fewest digits that `predict` confirms."""
    moved = constraints.ordered & ~constraints.integer & (points != rows) & ~np.isnan(rows)
    short, waiting, predict = points.copy(), np.flatnonzero(moved.any(axis=1)), constraints.columns.predict
    predictions = predict(rows)
    for digits in range(2, 9):
        trials, allowed = points[waiting], np.zeros(len(waiting), dtype=bool)
        for position, index in enumerate(waiting):
            for column in np.flatnonzero(moved[index]):
                trials[position, column] = _outward(rows[index, column], points[index, column], digits)
            box = boxes[0][index], boxes[1][index]
            allowed[position] = constraints.admits(trials[[position]], rows[index], box)[0]
        allowed[allowed] = judge(predict(trials[allowed]), predictions[waiting[allowed]])
        short[waiting[allowed]], waiting = trials[allowed], waiting[~allowed]
    return short


def _outward(before: float, after: float, digits: int) -> float:
    decimals = min(digits - int(np.floor(np.log10(abs(after - before)))), 300)
    value = round(float(after), decimals)
    way = 1 if after > before else -1
    return value if way * (value - after) >= 0 else round(value + way * 10.0**-decimals, decimals)


def written(value: Any) -> str:
    """In full, so that it reads back as the same number."""
    if isinstance(value, bool | np.bool_) or not isinstance(value, Real):
        return str(value)
    return f"{float(value):,}".removesuffix(".0")


def sentence(changes: list[tuple[Any, Any, Any, bool]]) -> str:
    """Of (feature, before, after, whether it is a number)."""
    parts = []
    for feature, before, after, is_number in changes:
        verb = "change" if not is_number else "raise" if after > before else "lower"
        if is_number and abs((brief := float(f"{before:.9g}")) - before) < abs(after - before) / 100:
            before = brief
        parts.append(f"{verb} {feature} from {written(before)} to {written(after)}")
    text = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"{text[0].upper()}{text[1:]}."
