"""The user's texts, kept on disk so that they can be read several times, and a sample of them to hold out."""

import heapq
import json
import re
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import IO, Any

from tqdm.auto import tqdm

MAX_TEXT_LENGTH = 4000
_PIECE = re.compile(rf"(?s).{{1,{MAX_TEXT_LENGTH}}}(?:\n|\Z)|.{{1,{MAX_TEXT_LENGTH}}}(?:\s|\Z)|\S+")
_QUOTED_LINE = re.compile(r"(?<![^\r\n])[^\S\r\n]*+>[^\r\n]*")
_CHUNK_LENGTH = 500_000
_HELD_OUT_ONE_IN, _MAX_HELD_OUT = 10, 1500


class Continuation(str):
    """A piece of the same text as the string before it."""


def unquoted(text: str) -> str:
    """A reply repeats the message that it quotes, which says nothing new of how common its words are."""
    return _QUOTED_LINE.sub("", text) if ">" in text else text


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


class HeldOut:
    """At most a tenth of the texts that it is shown. They are chosen by checksum, so all copies of one share a fate."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self._heap: list[tuple[int, str]] = []

    def consider(self, text: str) -> None:
        if (checksum := _checksum(text)) % _HELD_OUT_ONE_IN == 0 and text not in self.texts:
            self.texts.add(text)
            heapq.heappush(self._heap, (checksum, text))
            if len(self._heap) > _MAX_HELD_OUT:
                self.texts.remove(heapq.heappop(self._heap)[1])


class Corpus:
    """Texts in an open temporary file. The clean side of a pair is a text too, and has the noisy side beside it."""

    def __init__(self, file: IO[str], progress: bool) -> None:
        self._file, self._progress = file, progress
        self.texts = self.pieces = self.pairs = self.words = 0
        self.held_out = HeldOut()

    def _bar(self, step: str, items: Iterable[Any] | None = None, total: int | None = None) -> tqdm:
        return tqdm(items, step, total, unit=" texts", unit_scale=True, disable=not self._progress)

    def _write(self, text: str, noisy: str | None = None, continues: bool = False) -> None:
        self._file.write(json.dumps([text, noisy, continues]) + "\n")
        self.held_out.consider(text)
        self.texts += not continues
        self.pieces += 1
        self.words += len(text.split())

    def add_texts(self, texts: Iterable[str]) -> None:
        """Long ones are cut, at a line end if there is one."""
        for text in self._bar("reading", texts):
            continues = isinstance(text, Continuation)
            for piece in _PIECE.finditer(text if continues else unquoted(text)):
                if not piece[0].isspace():
                    self._write(piece[0].strip(), continues=continues)
                    continues = True

    def add_pairs(self, pairs: Iterable[Any]) -> None:
        for pair in self._bar("reading pairs", pairs):
            self.pairs += 1
            sides = (pair.get("noisy"), pair.get("clean")) if isinstance(pair, Mapping) else pair
            if not isinstance(sides, tuple | list) or [isinstance(side, str) for side in sides] != [True, True]:
                raise TypeError(f"Expected pair {self.pairs} to be a noisy and a clean text, got {pair!r:.80}.")
            if (length := max(map(len, sides))) > MAX_TEXT_LENGTH:
                raise ValueError(
                    f"Expected texts of at most {MAX_TEXT_LENGTH:,} characters in pair {self.pairs}, got {length:,}. "
                    "Cut it into sentences."
                )
            self._write(unquoted(sides[1]), unquoted(sides[0]))
        if not self.pairs:
            raise ValueError("Expected some pairs of a noisy and a clean text, got none. Give some, or leave them out.")

    def _rows(self) -> Iterator[list[list[Any]]]:
        """Chunks end between texts, unless one text is longer than a chunk."""
        self._file.seek(0)
        rows: list[list[Any]] = []
        while lines := self._file.readlines(_CHUNK_LENGTH):
            kept = len(rows)
            rows += map(json.loads, lines)
            end = next((place for place in range(len(rows) - 1, max(kept - 1, 0), -1) if not rows[place][2]), None)
            if end or kept:
                yield rows[:end]
                del rows[:end]
        if rows:
            yield rows

    def chunks(self, step: str, without: Container[str]) -> Iterator[list[str]]:
        with self._bar(step, total=self.pieces) as bar:
            for rows in self._rows():
                yield [Continuation(text) if continues else text for text, _, continues in rows if text not in without]
                bar.update(len(rows))

    def read_pairs(self) -> Iterator[tuple[str, str]]:
        """(noisy, clean)"""
        for rows in self._rows() if self.pairs else ():
            yield from ((noisy, clean) for clean, noisy, _ in rows if noisy is not None)
