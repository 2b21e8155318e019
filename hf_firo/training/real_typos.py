"""Sentences with real typos, and their corrections."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from hf_firo._files import open_text
from hf_firo.engine.text.characters import fold
from hf_firo.noise.corruption import Slip

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_HELD_OUT_ONE_IN = 3
_KEY_LENGTH = 40


def changed_runs(written: Sequence[str], meant: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Each `written[i:j]` that became `meant[k:m]`. difflib would take cubic time over repeated words."""
    i = k = 0
    for j, m, size in LCSseq.editops(written, meant).as_matching_blocks():
        if j > i and m > k:
            yield i, j, k, m
        i, k = j + size, m + size


class Sentence(NamedTuple):
    noisy: str
    clean: str

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.clean.encode(errors="replace")) % _HELD_OUT_ONE_IN == 0

    def slips(self) -> list[Slip]:
        """The words that were replaced by one or two others, and the pairs that were joined."""
        written, meant = list(_WORD.finditer(self.noisy)), _WORD.findall(fold(self.clean))
        slips = []
        for i, j, k, m in changed_runs([fold(word[0]) for word in written], meant):
            if j - i == m - k:
                slips += [Slip(*word.span(), right) for word, right in zip(written[i:j], meant[k:m], strict=True)]
            elif j - i + m - k == 3:
                slips.append(Slip(written[i].start(), written[j - 1].end(), " ".join(meant[k:m])))
        return slips


def read_sentences(path: Path, encoding: str) -> Iterator[Sentence]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                row = json.loads(line)
                yield Sentence(" ".join(row["noisy"].split()), " ".join(row["clean"].split()))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise ValueError(
                    f'Expected {{"noisy": text, "clean": text}} on line {number} of {path}, got {line[:80]!r}.'
                ) from error


def word_pairs(sentences: Iterable[Sentence], words: set[str]) -> list[tuple[str, str]]:
    """(wrong, right) outside the held-out sentences. One of `words` counts as wrong only if it is so twice."""
    pairs = Counter(
        (fold(sentence.noisy[start:end]), right)
        for sentence in sentences
        if not sentence.is_held_out
        for start, end, right in sentence.slips()
    )
    return [pair for pair, count in pairs.items() if count > 1 or pair[0] not in words]


def without_held_out(lines: list[str], sentences: Sequence[Sentence]) -> list[str]:
    """The corpus without the lines that hold a held-out sentence, whose counts would give its answer away."""
    keys = {one.clean[:_KEY_LENGTH] for one in sentences if one.is_held_out and len(one.clean) >= _KEY_LENGTH}
    if not keys:
        return lines
    return [line for line in lines if keys.isdisjoint([part[:_KEY_LENGTH] for part in line.split(". ")])]
