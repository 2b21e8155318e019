"""Show corrections to a person, in the marks of `git diff --word-diff`."""

from collections.abc import Sequence

from hf_firo.data.tables.rewriting import Repaired
from hf_firo.engine.corrections import Correction
from hf_firo.engine.streaming import LinePart

_CONTEXT = 30


def _visible(text: str) -> str:
    """Line ends, terminal controls and invisible characters as escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _shortened(text: str, keeps_start: bool, keeps_end: bool) -> str:
    head, tail = _CONTEXT * keeps_start, _CONTEXT * keeps_end
    return text if len(text) <= head + tail + 3 else f"{text[:head]}...{text[len(text) - tail :]}"


def _diff_line(place: str, denoised: str, corrections: Sequence[Correction], start: int = 0) -> str:
    """`denoised` is what became of a text from its offset `start` on."""
    marked: list[str] = []
    done = 0
    for correction in corrections:
        kept = denoised[done : done + correction["start"] - start]
        change = f"[-{correction['original']}-]{{+{correction['replacement']}+}}"
        marked += [_shortened(kept, bool(marked), True), change]
        done, start = done + len(kept) + len(correction["replacement"]), correction["end"]
    return _visible(f"{place}: {''.join(marked)}{_shortened(denoised[done:], True, False)}") + "\n"


class TextDiff:
    """Is given all parts of a file in turn, since a long line's offsets count from its first part."""

    def __init__(self, name: str) -> None:
        self._name, self._number, self._start = name, 0, 0

    def line(self, part: LinePart) -> str:
        start, fixes = self._start if part.number == self._number else 0, part.corrections
        growth = sum(len(fix["replacement"]) - len(fix["original"]) for fix in fixes)
        self._number, self._start = part.number, start + len(part.denoised_text) - growth
        return _diff_line(f"{self._name}:{part.number}", part.denoised_text, fixes, start) if fixes else ""


def table_diff(name: str, columns: Sequence[str], repaired: Repaired) -> str:
    return "".join(
        _diff_line(f"{name}:{number}:{column}", result["denoised_text"], result["corrections"])
        for number, *results in zip(repaired.batch.numbers, *repaired.results, strict=True)
        for column, result in zip(columns, results, strict=True)
        if result["corrections"]
    )
