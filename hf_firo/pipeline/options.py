"""The options of the pipeline, and their checks."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any

from hf_firo.engine.settings import NOISES, Settings
from hf_firo.model.damage import damaged
from hf_firo.model.folder import TOKENIZER_CONFIG

# What `pipeline()` passes on after it has used it to load the model.
_LOADING_OPTIONS = {"local_files_only"}
# They change the form of the results, which a guard or a certificate relies on.
CALL_OPTIONS = ("is_split_into_words", "offset_unit")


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


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"Expected {name} to be True or False, got {value!r}.")
    return value


def _verdicts(value: Any) -> Any:
    from hf_firo.review.reading import checked_verdicts

    return checked_verdicts(value)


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
    "protect": partial(switch, "protect"),
    "inspect": partial(switch, "inspect"),
    "reviewed": _verdicts,
    "rescorer": lambda value: value,
}


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` in the form that `Settings` holds, but for a rescorer, which is not loaded yet. None is the default."""
    if misplaced := sorted(given.keys() & CALL_OPTIONS):
        raise TypeError(
            f"Expected {misplaced[0]} in a call, not as a setting. Write denoise(texts, {misplaced[0]}=...)."
        )
    if unknown := sorted(given.keys() - _CHECKS.keys() - _LOADING_OPTIONS):
        raise TypeError(f"Unknown options {unknown}. Expected some of {[*_CHECKS, *CALL_OPTIONS, 'batch_size']}.")
    return {
        name: Settings._field_defaults[name] if value is None else _CHECKS[name](value)
        for name, value in given.items()
        if name in _CHECKS
    }


def as_saved(settings: Settings) -> dict[str, Any]:
    """The options that differ from their defaults, as JSON. The vocabulary and the rescorer are saved elsewhere."""
    saved = {
        "vocabulary": (),
        "ignore": tuple({"pattern": pattern.pattern, "flags": pattern.flags} for pattern in settings.ignore),
        "rescorer": None if settings.rescorer is None else True,
    }
    defaults = Settings._field_defaults
    return {name: value for name, value in (settings._asdict() | saved).items() if value != defaults[name]}


def from_saved(saved: Any) -> dict[str, Any]:
    """Anyone may have written them, so they name no file and no model: `rescorer` only says that there is one."""
    try:
        ignore = [re.compile(**pattern) for pattern in saved.get("ignore", ())]
        # As rows, since a string would be read as the path of a file.
        reviewed = [list(row) for row in saved.get("reviewed", ())]
        return checked_options(
            saved | {"ignore": ignore, "reviewed": reviewed or None, "rescorer": bool(saved.get("rescorer")) or None}
        )
    except (TypeError, ValueError, AttributeError, re.error) as error:
        raise damaged(TOKENIZER_CONFIG, "options that this hf-firo knows", f"an error: {error}") from error
