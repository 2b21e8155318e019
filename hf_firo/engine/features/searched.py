"""The unknown words of a text, as they are searched for and as the network sees them."""

import re
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.members import NONE, Clusters
from hf_firo.engine.clusters.parts import find_parts
from hf_firo.engine.clusters.spelling import point_rows, spell
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.unknown_words import TRIGRAMS_PER_WORD, UNKNOWN_FEATURES, describe_unknown

STRETCH = re.compile(r"(.)\1\1+")


class UnknownWords(NamedTuple):
    words: list[str]  # with each run of one letter cut down to two
    stretched: np.ndarray
    features: np.ndarray
    trigrams: np.ndarray

    def clusters(self, lexicon: Lexicon, hostile: bool = False, quick: bool = False) -> Clusters:
        ids = np.full(len(self.words), NONE, dtype=np.int32)
        return lexicon.space.clusters(self.words, ids, self.stretched, hostile, quick)


_NO_WORDS = UnknownWords(
    [], np.empty(0, np.bool_), np.empty((0, UNKNOWN_FEATURES), np.float32), np.empty((0, TRIGRAMS_PER_WORD), np.int64)
)


def unknown_words(lexicon: Lexicon, written: list[str]) -> UnknownWords:
    """`written` holds folded words."""
    if not written:
        return _NO_WORDS
    words, stretched = written, np.zeros(len(written), dtype=np.bool_)
    if STRETCH.search(joined := "\n".join(written)):
        words = STRETCH.sub(r"\1\1", joined).split("\n")
        stretched[:] = [len(word) < len(long) for word, long in zip(words, written, strict=True)]
    spellings, points = spell(words, lexicon.vocabulary.letter_codes), point_rows(words)
    stems, affixes = [find_parts(points, spellings.lengths, table) for table in (lexicon.table, lexicon.affixes)]
    described = describe_unknown(spellings, stretched, stems, affixes, lexicon.evidence, lexicon.counts.words)
    return UnknownWords(words, stretched, *described)
