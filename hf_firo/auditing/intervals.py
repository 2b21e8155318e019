"""95% intervals in per cent, which stay in range on the smallest samples."""

import math
from collections.abc import Sequence

_Z = 1.96


def _figure(value: float, middle: float, spread: float, least: float) -> dict[str, float]:
    bounds = {"value": value, "low": max(least, middle - spread), "high": min(1.0, middle + spread)}
    return {name: round(100 * share, 1) + 0.0 for name, share in bounds.items()}


def share(outcomes: Sequence[bool]) -> dict[str, float]:
    """Wilson's score interval."""
    right, count = sum(outcomes), len(outcomes)
    spread = _Z * math.sqrt(right * (count - right) / count + _Z**2 / 4) / (count + _Z**2)
    return _figure(right / count, (right + _Z**2 / 2) / (count + _Z**2), spread, 0.0)


def paired_gain(before: Sequence[bool], after: Sequence[bool]) -> dict[str, float]:
    """Agresti and Min's interval: Wald's for paired shares, with half a case added to each of the four kinds."""
    changes = [int(new) - int(old) for old, new in zip(before, after, strict=True)]
    gain, changed, count = sum(changes), sum(map(abs, changes)) + 1, len(changes) + 2
    return _figure(gain / len(changes), gain / count, _Z * math.sqrt(changed - gain**2 / count) / count, -1.0)


def between(least: dict[str, float], most: dict[str, float]) -> dict[str, float]:
    """A figure that undecided texts leave open: it lies from `value` to `most`, and the interval covers both."""
    return least if least == most else least | {"high": most["high"], "most": most["value"]}
