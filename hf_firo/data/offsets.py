"""Offsets in the units that other languages count strings in."""

from collections.abc import Iterable
from typing import Any

# Python counts characters; JavaScript, Java and C# count UTF-16; Go and Rust count UTF-8.
OFFSET_UNITS = ("character", "utf-16", "utf-8")


def checked_unit(unit: Any) -> str:
    if not isinstance(unit, str) or unit not in OFFSET_UNITS:
        raise ValueError(f"Expected offset_unit to be one of {list(OFFSET_UNITS)}, got {unit!r}.")
    return unit


def length_in(unit: str, text: str) -> int:
    if unit == "character" or text.isascii():
        return len(text)
    if unit == "utf-8":
        return len(text.encode("utf-8", "surrogatepass"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def recount(unit: str, text: str, spans: Iterable[Any], first: int = 0, first_in_unit: int = 0) -> None:
    """Change each span's `start` and `end` from characters to `unit`. `text` begins at the offset `first`."""
    ends = [(span[name] - first, span, name) for span in spans for name in ("start", "end")]
    done, length = 0, first_in_unit
    for offset, span, name in sorted(ends, key=lambda end: end[0]):
        done, length = offset, length + length_in(unit, text[done:offset])
        span[name] = length


def recount_result(unit: str, text: str, result: Any) -> Any:
    """The `result` for `text`, with the offsets of its corrections and findings changed to `unit`."""
    if unit != "character" and not text.isascii():
        recount(unit, text, [*result["corrections"], *result.get("findings", ())])
    return result
