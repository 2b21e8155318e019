"""The misspellings that are known by name, and how often each is made."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
from rapidfuzz.distance import OSA

from hf_firo.engine.clusters.vocabulary import WRITABLE, Vocabulary

# A rate is the share of a word's uses that are written in some wrong way, in text with this share of wrong words.
REFERENCE_NOISE_RATE = 0.05
# The share of a word's ordinary slips that are among its known misspellings, if it has any.
LISTED_SHARE = 0.33
_CONFUSION_RATE, _LISTED_WORD_RATE = 0.012, 0.003
# A misspelling that is a word rarer than this is as good as no word to the writer.
_OBSCURE_LOG_PRIOR = -15.0
_FUNCTION_WORD_LOG_PRIOR = -7.0
_MIN_FILE_PAIRS = 2000
# A word that is more edits from its listed correction is a choice of style, as `wanna` and `thru` are.
_MAX_SLIP = 2


def slip_weights(lengths: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    """How prone words are to ordinary slips, relative to the text's noise rate."""
    return np.clip((lengths - 1) / 4, 0, 3) * np.where(log_priors > _FUNCTION_WORD_LOG_PRIOR, 0.5, 1.0)


def weighted_pairs(files: Sequence[Sequence[tuple[str, str]]], vocabulary: Vocabulary) -> list[tuple[str, str, float]]:
    """(wrong, right, weight) for pairs in the alphabet. Large files weigh the same; the weights average one."""
    pairs = [
        (wrong, right, 1 / max(len(file), _MIN_FILE_PAIRS))
        for file in files
        for wrong, right in file
        if wrong != right and vocabulary.is_native(wrong) and all(map(vocabulary.is_native, right.split(" ")))
    ]
    scale = len(pairs) / sum(weight for _, _, weight in pairs) if pairs else 0
    return [(wrong, right, weight * scale) for wrong, right, weight in pairs]


class KnownSlips:
    """For each right form, wrong forms with their chance per unit of noise rate.

    `usual` holds a part of a word's ordinary slips. `extra` comes on top of them: habits and confused words.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        log_priors: np.ndarray,
        pairs: Iterable[tuple[str, str, float]],
        habits: Iterable[tuple[str, str, float]],
        confusions: Iterable[Sequence[str]],
        frequencies: dict[str, float],
    ) -> None:
        self._ids, self._log_priors = vocabulary.ids, log_priors
        self.usual: dict[str, dict[str, float]] = defaultdict(dict)
        self.extra: dict[str, dict[str, float]] = defaultdict(dict)

        def is_writable(right: str) -> bool:
            words = right.split(" ")
            return len(words) <= 2 and all(vocabulary.flags[self._ids.get(word, 0)] & WRITABLE for word in words)

        for wrong, right, weight in pairs:
            if not is_writable(right):
                continue
            if self._log_prior(wrong) > _OBSCURE_LOG_PRIOR:
                if OSA.distance(wrong, right) <= _MAX_SLIP:
                    self._add_confusion(wrong, right, _LISTED_WORD_RATE)
            else:
                popularity = math.sqrt(1 + frequencies.get(wrong, 0) / 1e-8)
                self.usual[right][wrong] = self.usual[right].get(wrong, 0) + math.sqrt(weight) * popularity
        for right, options in self.usual.items():
            share = LISTED_SHARE * float(slip_weights(np.array(len(right)), np.array(self._log_prior(right))))
            total = sum(options.values()) / max(share, 1e-3)
            self.usual[right] = {wrong: weight / total for wrong, weight in options.items()}
        for group in confusions:
            for right in filter(is_writable, group):
                for wrong in group:
                    if wrong != right and vocabulary.is_native(wrong):
                        self._add_confusion(wrong, right, _CONFUSION_RATE)
        for wrong, right, rate in habits:
            if is_writable(right) and vocabulary.is_native(wrong):
                self.extra[right][wrong] = rate / REFERENCE_NOISE_RATE
        self.usual, self.extra = dict(self.usual), dict(self.extra)

    def _log_prior(self, word: str) -> float:
        return float(self._log_priors[self._ids[word]]) if word in self._ids else _OBSCURE_LOG_PRIOR - 1

    def _add_confusion(self, wrong: str, right: str, rate: float) -> None:
        # The commoner word of two is written for the rarer more often than the other way round.
        pull = min(max(math.exp(0.35 * (self._log_prior(wrong) - self._log_prior(right))), 0.1), 4)
        self.extra[right][wrong] = max(self.extra[right].get(wrong, 0), rate * pull / REFERENCE_NOISE_RATE)

    def chances(self) -> dict[tuple[str, str], float]:
        """By (wrong, right)."""
        chances: defaultdict[tuple[str, str], float] = defaultdict(float)
        for table in (self.usual, self.extra):
            for right, options in table.items():
                for wrong, chance in options.items():
                    chances[wrong, right] += chance
        return chances


def draw(options: dict[str, float], random: Random) -> str:
    return random.choices(list(options), list(options.values()))[0]
