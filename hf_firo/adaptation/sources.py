"""Stream texts and pairs from the files that `firo adapt` is given."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hf_firo._files import open_text
from hf_firo.adaptation.corpus import MAX_TEXT_LENGTH, Continuation, unquoted
from hf_firo.data.tables import is_table, open_table, read_column
from hf_firo.data.tables.base import as_text

_LAST_WORD = re.compile(r"(?<=\s)\S*+\Z")


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """A long line comes in pieces, which end between words."""
    with open_text(path, encoding) as file:
        rest, continues, is_quoted = "", False, False
        while piece := file.readline(MAX_TEXT_LENGTH):
            if "\0" in piece:
                raise ValueError(f"Expected text in {path}, got null bytes. Name its encoding with --encoding.")
            text, rest = rest + piece, ""
            if not text.endswith("\n") and (last := _LAST_WORD.search(text)):
                text, rest = text[: last.start()], last[0]
            is_quoted = is_quoted if continues else unquoted(text) != text
            if not is_quoted:
                yield Continuation(text) if continues else text
            continues = not piece.endswith("\n")
        if not is_quoted:
            yield Continuation(rest)


def file_texts(paths: Sequence[Path], column: str, encoding: str) -> Iterator[str]:
    for path in paths:
        yield from read_column(path, column, encoding) if is_table(path) else _lines(path, encoding)


def file_pairs(paths: Sequence[Path], encoding: str) -> Iterator[tuple[str, str]]:
    """Rows that lack one of the two texts are left out."""
    for path in paths:
        for batch in open_table(path, ["noisy", "clean"], encoding=encoding).batches():
            rows = zip(*batch.columns, strict=True)
            yield from ((as_text(noisy), as_text(clean)) for noisy, clean in rows if noisy and clean)
