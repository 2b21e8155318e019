"""Agglomerative cluster encodings, the robust encodings of Jones et al. (2020)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from string import ascii_lowercase
from typing import Any, Self

import numpy as np
from tqdm.auto import tqdm

from hf_firo.baselines.agglomeration import agglomerate
from hf_firo.baselines.base import Baseline
from hf_firo.noise.edits import checked_alphabet, inner_edits

MASK_TOKEN = "[MASK]"


class RobEn(Baseline):
    """Writes each word as its cluster's most frequent member. A model must be fine-tuned on such text to read it.

    Args:
        encodings: What is written for each word, from the most frequent word to the rarest. `fit` makes it.
        alphabet: The letters that an edit may bring in.
    """

    def __init__(self, encodings: Mapping[str, str], alphabet: str = ascii_lowercase) -> None:
        self.encodings, self.alphabet = dict(encodings), checked_alphabet(alphabet)
        self._ranks = {word: rank for rank, word in enumerate(self.encodings)}
        self._longest = max(map(len, self.encodings), default=0)
        self._encode_unknown = lru_cache(maxsize=100_000)(self._encoding_of_source)

    @classmethod
    def fit(cls, frequencies: Mapping[str, float], gamma: float = 0.3, alphabet: str = ascii_lowercase) -> Self:
        """Cluster lower-case words. `gamma` weighs fidelity against stability: at 1, no two words merge."""
        if not 0 <= gamma <= 1:
            raise ValueError(f"Expected gamma to be from 0 to 1, got {gamma!r}.")
        if bad := [word for word, share in frequencies.items() if not (word and 0 < share < np.inf)]:
            raise ValueError(f"Expected words with positive frequencies, got {bad[0]!r}: {frequencies[bad[0]]!r}.")
        words = sorted(frequencies, key=lambda word: (-frequencies[word], word))
        # No edit changes the first or the last letter, so a group holds whole connected components.
        groups = defaultdict(list)
        for word in words:
            groups[word[0], word[1:][-1:]].append(word)
        encodings: dict[str, str] = {}
        for group in tqdm(groups.values(), "RobEn's clusters", disable=None):
            heads = agglomerate(np.array([frequencies[word] for word in group], float), _reach(group, alphabet), gamma)
            encodings |= {word: group[head] for word, head in zip(group, heads, strict=True)}
        return cls({word: encodings[word] for word in words}, alphabet)

    def _settings(self) -> dict[str, Any]:
        return {"alphabet": self.alphabet, "encodings": self.encodings}

    def _encoding_of_source(self, token: str) -> str:
        if len(token) > self._longest + 1:
            return MASK_TOKEN
        sources = self._ranks.keys() & inner_edits(token, self.alphabet)
        return self.encodings[min(sources, key=self._ranks.__getitem__)] if sources else MASK_TOKEN

    def _rewrite(self, texts: Sequence[Sequence[str]]) -> Iterator[list[str]]:
        return ([self.encodings.get(token) or self._encode_unknown(token) for token in tokens] for tokens in texts)


def _reach(words: Sequence[str], alphabet: str) -> np.ndarray:
    """[i, j]: whether word i, or an edit of it, is read as word j. `words` starts with the most frequent."""
    read_as = {word: number for number, word in enumerate(words)}
    reach = np.eye(len(words), dtype=np.bool_)
    for number, word in enumerate(words):
        reach[number, [read_as.setdefault(edit, number) for edit in inner_edits(word, alphabet)]] = True
    return reach
