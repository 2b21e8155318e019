"""Noisy text of each kind that `noise=` names, with the slips in it and the noise that a user would ask for."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from random import Random
from typing import NamedTuple

from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.page import tokenize
from hf_firo.engine.noises import Noise, noise_for
from hf_firo.engine.text.characters import INVISIBLE, fold
from hf_firo.engine.text.words import PLAIN
from hf_firo.noise.corruption import Corrupter, Slip
from hf_firo.noise.decoys import with_decoys
from hf_firo.noise.disguises import Disguiser
from hf_firo.noise.evasions import evaded
from hf_firo.noise.everyday import Everyday
from hf_firo.noise.letter_forms import letter_readings
from hf_firo.noise.lines import Change, Span, noisy_lines
from hf_firo.noise.scans import ScanNoise
from hf_firo.training.rare_words import neighbour_frequencies
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists
from hf_firo.training.styles import LineSampler
from hf_firo.training.tables import learn_noise

Noisy = tuple[str, list[Slip]]

# Of the lessons. "edits" is an attack of single edits alone.
_SHARES = {"human": 38, "edits": 10, "query": 16, "attack": 20, "auto": 6, "ocr": 10}
_WORDS_PER_REAL_SENTENCE = 2500
_DECOY_SHARES = {"human": 0.03, "edits": 0.03, "attack": 0.3, "auto": 0.3, "ocr": 0.15}
_RATES = {"edits": (0.1, 0.4), "attack": (0.15, 0.45)}
_GARBLED_SHARE, _COMMON_SHARE = 0.15, 1e-5
# How much likelier an offensive word is to be the one that is changed, and the shortest word that may be.
_ABUSE_WEIGHT, _MIN_EVADED = 50, 3
_INNER_HYPHEN = re.compile(r"(?<=\w\w)-(?=\w\w)")


class Fold(NamedTuple):
    lines: Sequence[str]
    queries: Sequence[str]
    lexicon: Lexicon


class Lesson(NamedTuple):
    text: str
    slips: list[Slip]
    noise: Noise


def joined(parts: Sequence[Noisy]) -> Noisy:
    slips, offset = [], 0
    for text, own in parts:
        slips += [Slip(start + offset, end + offset, right) for start, end, right in own]
        offset += len(text) + 1
    return "\n".join(text for text, _ in parts), slips


def _garbled(word: str, random: Random) -> str:
    """One letter read as a sign, or as two characters with a sign among them."""
    place, sign = random.randrange(len(word)), random.choice(string.punctuation)
    other = random.choice(random.choice((string.punctuation, "'^-,", string.digits, "ijlv")))
    return word[:place] + random.choice((sign, sign + other, other + sign)) + word[place + 1 :]


def _everyday(lexicon: Lexicon, lists: Lists, sampler: LineSampler) -> Everyday:
    vocabulary, settings = lexicon.vocabulary, lexicon.settings
    names = {name: share for name, share in lists.names.items() if name not in lists.words}
    plain = [name for name in names if len(name) <= MAX_LETTERS and vocabulary.is_native(name)]
    common = {word: share for word, share in lists.frequencies.items() if share > _COMMON_SHARE and word.isalpha()}
    near = set(compress(plain, neighbour_frequencies(plain, common, vocabulary.alphabet))) if plain and common else ()
    phrase = sampler.foreign_phrase if any(lists.foreign) else None
    return Everyday(names, near, settings["prefixes"], settings["suffixes"], phrase)


class Teacher:
    def __init__(self, lexicon: Lexicon, lists: Lists, recipe: Recipe) -> None:
        vocabulary, self._lexicon, self._sampler = lexicon.vocabulary, lexicon, LineSampler(lists.foreign)
        reads_signs = "signs" not in lexicon.without_readers
        readings = letter_readings(vocabulary.alphabet) if reads_signs else {}
        self._disguiser = Disguiser(
            vocabulary.alphabet, lexicon.settings["vowels"], readings, lists.sound_spellings, recipe.keyboard
        )
        self._everyday = _everyday(lexicon, lists, self._sampler)
        self._scans = ScanNoise(lists.shapes)
        self.corrupter = Corrupter(
            lexicon,
            *learn_noise(vocabulary, lexicon.space.log_priors, lists, recipe),
            self._by_ear,
            recipe.capitalised_nouns,
        )
        self._is_paper = recipe.noise == "paper"
        self._real = [(one.noisy, one.slips()) for one in lists.typos if not one.is_held_out]
        self._shares = _SHARES if reads_signs else {name: _SHARES[name] for name in ("human", "edits")}

    def _by_ear(self, word: str, random: Random) -> str:
        return self._disguiser.word(word, "phonetic", random)

    def _noise(self, name: str, rate: float | None = None) -> Noise:
        return noise_for(name, rate, self._lexicon.without_readers)

    def lesson(self, fold: Fold, words: int, random: Random) -> Lesson:
        """About `words` words, in one kind of noise, and then some sentences of other languages."""
        if self._is_paper:
            lines, _ = self._sampler.sample(fold.lines, words // 2, random)
            parts = [self.corrupter.corrupt_as_in_paper(lines, random), ("\n".join(lines), [])]
            return Lesson(*joined(parts), self._noise("attack"))
        [kind] = random.choices(list(self._shares), list(self._shares.values()))
        return self.lesson_in(kind, fold, words, random)

    def lesson_in(self, kind: str, fold: Fold, words: int, random: Random) -> Lesson:
        if kind == "query":
            rate = random.uniform(0.06, 0.22)
            queries = self._sampler.queries(fold.lines, fold.queries, words, random, self._everyday.rewritten)
            return Lesson(*self.corrupter.corrupt(queries, rate, 0.0, random, queries=True), self._noise(kind, rate))
        lines, foreign = self._sampler.sample(fold.lines, words, random, self._everyday.rewritten)
        lines = [with_decoys(line, random) if random.random() < _DECOY_SHARES[kind] else line for line in lines]
        rate = random.uniform(*_RATES.get(kind, (0.06, 0.18)))
        parts = self._parts(lines, rate, kind, random)
        if kind == "human" and self._real:
            parts += random.choices(self._real, k=words // _WORDS_PER_REAL_SENTENCE)
        noise = self._noise("attack" if kind == "edits" else kind, rate)
        return Lesson(*joined([*parts, ("\n".join(foreign), [])]), noise)

    def right_text(self, kind: str, fold: Fold, words: int, random: Random) -> str:
        """A fold's lines as they are, or about `words` words of queries."""
        return "\n".join(
            self._sampler.queries(fold.lines, fold.queries, words, random) if kind == "query" else fold.lines
        )

    def _parts(self, lines: list[str], rate: float, kind: str, random: Random) -> list[Noisy]:
        corrupt, tenth = self.corrupter.corrupt, len(lines) // 10
        if kind == "attack":
            # Edits may hide in code, as in `tpyo` or #tpyo.
            edited = corrupt(lines[: 2 * tenth], rate, 0.9, random, protect=False)
            slipped = corrupt(lines[2 * tenth : 3 * tenth], rate, 0.0, random)
            return [
                edited,
                slipped,
                self.disguised(lines[3 * tenth : 8 * tenth], 1.4 * rate, random),
                self.evaded(lines[8 * tenth : 9 * tenth], random),
                ("\n".join(lines[9 * tenth :]), []),
            ]
        if kind == "auto":
            slipped = corrupt(lines[3 * tenth :], rate, 0.0, random, uneven=True)
            return [self.disguised(lines[: 3 * tenth], 0.35, random), slipped]
        if kind == "ocr":
            return [corrupt(lines[: 2 * tenth], rate / 2, 0.5, random), self.scanned(lines[2 * tenth :], rate, random)]
        if kind == "edits":
            return [corrupt(lines, rate, random.uniform(0.3, 0.95), random)]
        return [corrupt(lines, rate, 0.0, random, uneven=True)]

    def disguised(self, lines: Sequence[str], rate: float, random: Random) -> Noisy:
        return self._changed(lines, lambda text, words: self._disguiser.changes(text, words, random, rate))

    def evaded(self, lines: Sequence[str], random: Random) -> Noisy:
        """One word of each line, the likelier the longer or ruder."""
        vocabulary, vowels = self._lexicon.vocabulary, self._lexicon.settings["vowels"]

        def weight(word: str) -> float:
            is_abuse = vocabulary.flags[vocabulary.ids.get(word, 0)] & OFFENSIVE
            return _ABUSE_WEIGHT if is_abuse else (len(word) >= _MIN_EVADED and word.islower()) * min(len(word), 6)

        def changes(text: str, words: Sequence[Span]) -> Iterator[Change]:
            for spans, _ in noisy_lines(text, words, random, 1.0):
                if any(weights := [weight(text[start:end]) for start, end in spans]):
                    [(start, end)] = random.choices(spans, weights)
                    if (wrong := evaded(text[start:end], vowels, random)) != text[start:end]:
                        yield start, end, wrong

        return self._changed(lines, changes)

    def scanned(self, lines: Sequence[str], rate: float, random: Random) -> Noisy:
        def changes(text: str, words: Sequence[Span]) -> list[Change]:
            return [
                (
                    start,
                    end,
                    _garbled(text[start:end], random)
                    if end - start > 1 and random.random() < _GARBLED_SHARE
                    else wrong,
                )
                for start, end, wrong in self._scans.changes(text, words, random, rate)
            ]

        # Compounds are broken at their own hyphens too.
        broken = [_INNER_HYPHEN.sub(lambda _: random.choices(("-", "-\n", "- "), (6, 2, 1))[0], line) for line in lines]
        return self._changed(broken, changes)

    def _changed(self, lines: Sequence[str], changes: Callable[[str, Sequence[Span]], Iterable[Change]]) -> Noisy:
        page, characters = tokenize(self._lexicon, lines), self._lexicon.vocabulary.characters
        text, is_word = page.text, page.tokens.kinds == PLAIN
        words = list(zip(page.tokens.starts[is_word].tolist(), page.tokens.ends[is_word].tolist(), strict=True))
        pieces, slips, position, shift = [], [], 0, 0
        for start, end, wrong in changes(text, words):
            pieces += [text[position:start], wrong]
            first, last = 0, len(wrong)
            if not wrong.isprintable() or not wrong.isascii():
                # Unseen characters at the edge are outside the span.
                seen = [at for at, sign in enumerate(wrong) if sign >= " " and not characters[ord(sign)] & INVISIBLE]
                first, last = (seen[0], seen[-1] + 1) if seen else (first, last)
            slips.append(Slip(start + shift + first, start + shift + last, fold(text[start:end])))
            position, shift = end, shift + len(wrong) - (end - start)
        return "".join(pieces) + text[position:], slips
