"""Batches of lessons. A lesson is a piece of text, and the texts that edits of it turn into behind the guard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from hf_firo.certification.targets import Answer
from hf_firo.guarding.classifiers import Texts
from hf_firo.guarding.masking import masked_examples
from hf_firo.hardening.augmenting import disguised
from hf_firo.hardening.encoding import Encoded, Encoder
from hf_firo.hardening.hard_edits import HardEdits
from hf_firo.hardening.pieces import Pieces
from hf_firo.hardening.settings import SEVERAL, TYPOS
from hf_firo.noise.disguises import KINDS
from hf_firo.noise.edited_texts import Edit, edited, find_words
from hf_firo.noise.edits import is_editable

_MOST_TYPOS, _MOST_DISGUISES, _DISGUISES_OF_A_WORD = 200, 48, 4
_LONGEST_WORD = 30
_SEVERAL_SHARE, _SEVERAL_WORDS = 0.25, (2, 2, 3, 4)
# With many of its words disguised, a short piece would have nothing left to go by.
_CROWDED_SIZES, _CROWDED_RATES, _MOST_CROWDED_WORDS = (8, 32), (0.2, 0.7), 8


class Lesson(NamedTuple):
    texts: Texts
    label: Answer | None  # only a whole text has one
    reads: list[Texts]  # all different; the first is what the classifier reads of the clean text
    edits: list[Edit]  # one that leads to each of the other reads
    edited_words: int  # how many of the worst edits are combined


class Batch(NamedTuple):
    lessons: list[Lesson]
    originals: Encoded
    reads: Encoded  # of all lessons, in order


@dataclass(frozen=True)
class Lessons:
    """`lessons[number]` is a batch that depends only on the seed and the number, so any process can make it."""

    pieces: Pieces
    labels: Sequence[Answer] | None
    denoiser: Any
    mask: str | None
    hard_edits: HardEdits
    encoder: Encoder
    attacks: Sequence[str]
    batch_words: int
    seed: int
    crowded: float = 0.0  # the share of a batch's words that goes to pieces with many disguises

    @property
    def _kinds(self) -> list[str]:
        return [name for name in self.attacks if name in KINDS]

    def read(self, examples: Sequence[Texts]) -> list[Texts]:
        return masked_examples(self.denoiser, examples, self.mask)

    def _offers(self, pieces: Sequence[Texts], random: Random) -> list[list[Edit]]:
        words = [[word for word in find_words(texts) if len(word.text) <= _LONGEST_WORD] for texts in pieces]
        hard = self.hard_edits.of({word.text for own in words for word in own}) if TYPOS in self.attacks else {}
        kinds, offers = self._kinds, []
        for texts, own in zip(pieces, words, strict=True):
            typos = [(word, text) for word in own for text in hard.get(word.text, ())]
            edits = [Edit(*typo) for typo in random.sample(typos, min(len(typos), _MOST_TYPOS))]
            places = own * _DISGUISES_OF_A_WORD if kinds else []
            for word in random.sample(places, min(len(places), _MOST_DISGUISES)):
                edits.append(disguised(texts, word, random.choice(kinds), random))
            offers.append(edits)
        return offers

    def _crowded_offers(self, texts: Texts, random: Random) -> list[Edit]:
        """Each kind of disguise, for words that are chosen by chance."""
        words = [word for word in find_words(texts) if is_editable(word.text) and len(word.text) <= _LONGEST_WORD]
        count = min(math.ceil(len(words) * random.uniform(*_CROWDED_RATES)), _MOST_CROWDED_WORDS)
        return [disguised(texts, word, kind, random) for word in random.sample(words, count) for kind in self._kinds]

    def __getitem__(self, number: int) -> Batch:
        random = Random(f"{self.seed} {number}")
        crowded_words = round(self.crowded * self.batch_words) if self._kinds and SEVERAL in self.attacks else 0
        plain = self.pieces.draw(self.batch_words - crowded_words, random)
        offers = self._offers([texts for _, texts in plain], random)
        crowded = self.pieces.draw(crowded_words, random, _CROWDED_SIZES)
        offers += [self._crowded_offers(texts, random) for _, texts in crowded]
        sources, pieces = zip(*plain, *crowded, strict=True)
        written = [[texts, *(edited(texts, [edit]) for edit in own)] for texts, own in zip(pieces, offers, strict=True)]
        reads = iter(self.read([texts for own in written for texts in own]))
        lessons: list[Lesson] = []
        for source, texts, edits in zip(sources, pieces, offers, strict=True):
            clean, distinct = next(reads), dict(zip(islice(reads, len(edits)), edits, strict=True))
            distinct.pop(clean, None)
            label = self.labels[source] if self.labels and texts == self.pieces.examples[source] else None
            is_several = SEVERAL in self.attacks and random.random() < _SEVERAL_SHARE
            count = random.choice(_SEVERAL_WORDS) if is_several else 1
            count = count if len(lessons) < len(plain) else _MOST_CROWDED_WORDS
            lessons.append(Lesson(texts, label, [clean, *distinct], [*distinct.values()], count))
        return Batch(lessons, self.encoder(pieces), self.encoder([read for one in lessons for read in one.reads]))
