"""The table of what a model learned, which a user can correct and pass back."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hf_firo.adaptation.slips import is_spellable
from hf_firo.data.tables.formats import read_sheet
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.text.characters import fold

FILE_NAME = "words.csv"
KINDS = WORD, TYPO, SKIP = "word", "typo", "skip"


class Entry(NamedTuple):
    word: str
    kind: str
    correction: str = ""
    uses: int = 0


def write_table(path: Path, entries: Iterable[Entry]) -> None:
    # Without the byte order mark Excel misreads accents. No cell can be a formula: each starts with a letter.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([Entry._fields, *entries])


def _fault(entry: Entry, vocabulary: Vocabulary) -> str | None:
    if entry.kind not in KINDS:
        return f"the kind to be one of {', '.join(KINDS)}"
    if not vocabulary.is_native(fold(entry.word)) or len(entry.word) > MAX_LETTERS:
        return f"one word of at most {MAX_LETTERS} of the model's letters ({vocabulary.alphabet})"
    slip = fold(entry.word), fold(entry.correction)
    if entry.kind == TYPO and (slip[1].count(" ") > 1 or not is_spellable(slip, vocabulary)):
        return "one or two other words as the typo's correction"
    return None


def skipped_words(folder: Path, vocabulary: Vocabulary) -> dict[str, Entry]:
    """Those that were kept out of the model in this folder."""
    table = read_table(folder / FILE_NAME, vocabulary) if (folder / FILE_NAME).is_file() else {}
    return {word: entry for word, entry in table.items() if entry.kind == SKIP}


def read_table(path: Path, vocabulary: Vocabulary) -> dict[str, Entry]:
    """By folded word."""
    entries: dict[str, Entry] = {}
    for number, cells in read_sheet(path, Entry._fields[:3]):
        word, kind, correction = (" ".join(cell.split()) for cell in cells)
        if not (word or kind):
            continue
        entry = Entry(word, kind.lower(), correction if kind.lower() == TYPO else "")
        fault = _fault(entry, vocabulary)
        if entries.setdefault(fold(word), entry) != entry:
            fault = "each word only once"
        if fault:
            raise ValueError(f"Expected {fault} on line {number} of {path}, got {list(entry[:3])}. Mend the row.")
    for entry in entries.values():
        for word in fold(entry.correction).split():
            if word in entries and entries[word].kind != WORD:
                raise ValueError(
                    f"Expected a right word as the correction of {entry.word!r} in {path}, got {word!r}, whose kind "
                    f"is {entries[word].kind}. Change one of the two rows."
                )
    return entries
