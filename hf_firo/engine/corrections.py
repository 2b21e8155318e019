"""What the engine returns, and how it makes the repaired text."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

TYPO, SPACING, DISGUISE, SCAN = KINDS = ("typo", "spacing", "disguise", "scan")


class Alternative(TypedDict):
    replacement: str
    score: float


class Suggestion(TypedDict):
    text: str
    score: float


class Correction(TypedDict):
    start: int
    end: int
    original: str
    replacement: str
    score: float
    kind: str
    alternatives: NotRequired[list[Alternative]]
    word: NotRequired[int]  # its place in a list of words


class Finding(TypedDict):
    start: int
    end: int
    kind: str
    decoded: NotRequired[str]


class Denoised(TypedDict):
    denoised_text: str
    corrections: list[Correction]
    findings: NotRequired[list[Finding]]
    suspicion: NotRequired[float]


def shift(correction: Correction, by: int) -> Correction:
    correction["start"] += by
    correction["end"] += by
    return correction


def apply_corrections(text: str, corrections: Iterable[Correction], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, corrected."""
    pieces: list[str] = []
    for correction in corrections:
        pieces += text[start : correction["start"]], correction["replacement"]
        start = correction["end"]
    return "".join([*pieces, text[start:end]])
