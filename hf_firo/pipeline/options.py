"""The options of the pipeline, and their checks."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from hf_firo.engine.settings import NOISES
from hf_firo.model.rescoring import Rescorer, load_rescorer

# What `pipeline()` passes on after it has used it to load the model.
_LOADING_OPTIONS = {"local_files_only"}


class Options(NamedTuple):
    """The engine's `Settings`, and then the rescorer."""

    noise: str = NOISES[0]
    noise_rate: float | None = None
    threshold: float | None = None
    top_k: int = 0
    vocabulary: tuple[str, ...] = ()
    ignore: tuple[re.Pattern[str], ...] = ()
    protect: bool = True
    rescorer: Rescorer | None = None


def _number(name: str, value: Any, kind: type, expected: str, in_range: Callable[[Any], bool]) -> Any:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise TypeError(f"Expected {name} to be {expected}, got {value!r}.")
    if not in_range(value):
        raise ValueError(f"Expected {name} to be {expected}, got {value!r}.")
    return int(value) if kind is Integral else float(value)  # type: ignore[call-overload, arg-type]


def whole_number(name: str, value: Any, least: int) -> int:
    return _number(name, value, Integral, f"a whole number of at least {least}", lambda number: number >= least)


def _vocabulary(words: Any) -> tuple[str, ...]:
    if isinstance(words, str | bytes | os.PathLike) or not isinstance(words, Iterable):
        raise TypeError(f"Expected vocabulary to be a list of words, got {words!r}. Write vocabulary=[word, ...].")
    entries = tuple(words)
    if set(map(type, entries)) - {str}:
        for position, entry in enumerate(entries):
            if not isinstance(entry, str):
                raise TypeError(f"Expected a string at position {position} of vocabulary, got {entry!r}.")
    return entries


def _patterns(patterns: Any) -> tuple[re.Pattern[str], ...]:
    compiled = []
    for pattern in [patterns] if isinstance(patterns, str) or not isinstance(patterns, Iterable) else patterns:
        if not isinstance(getattr(pattern, "pattern", pattern), str):
            raise TypeError(f"Expected ignore to hold regular expressions over text, got {pattern!r}.")
        try:
            compiled.append(re.compile(pattern))
        except re.error as error:
            raise ValueError(
                f"Expected a regular expression in ignore, got {pattern!r}: {error}. For plain text, use re.escape."
            ) from error
    return tuple(compiled)


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"Expected protect to be True or False, got {value!r}.")
    return value


def _noise(value: Any) -> str:
    if not isinstance(value, str) or value not in NOISES:
        raise ValueError(f"Expected noise to be one of {list(NOISES)}, got {value!r}. For a share, use noise_rate.")
    return value


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "noise": _noise,
    "noise_rate": lambda value: _number("noise_rate", value, Real, "a share above 0 and below 1", lambda x: 0 < x < 1),
    "threshold": lambda value: _number("threshold", value, Real, "a probability from 0 to 1", lambda x: 0 <= x <= 1),
    "top_k": lambda value: whole_number("top_k", value, 0),
    "vocabulary": _vocabulary,
    "ignore": _patterns,
    "protect": _switch,
    "rescorer": load_rescorer,
}


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` in the form that `Options` holds. None stands for an option's default."""
    if unknown := sorted(given.keys() - _CHECKS.keys() - _LOADING_OPTIONS):
        raise TypeError(f"Unknown options {unknown}. Expected some of {[*_CHECKS, 'batch_size']}.")
    return {
        name: Options._field_defaults[name] if value is None else _CHECKS[name](value)
        for name, value in given.items()
        if name in _CHECKS
    }
