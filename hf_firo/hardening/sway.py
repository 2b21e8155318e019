"""Guess which edits will hurt, so that a CPU's few tries go to those."""

from collections.abc import Sequence
from random import Random

from hf_firo.guarding.classifiers import Texts

# How much of a new observation goes into a mean, at least. The model changes, so old ones must fade.
_LEAST_WEIGHT = 0.1
_CHANCE = 0.5
Key = tuple[bool, int, frozenset[str]]


def keys_of(reads: Sequence[Texts], answer: int) -> list[tuple[Key, Key]]:
    """For each read but the clean first one: the words that it gained, and those that it lost."""
    clean, *others = (frozenset(" ".join(read).lower().split()) for read in reads)
    return [((True, answer, words - clean), (False, answer, clean - words)) for words in others]


class Sway:
    """How much harm the gain or the loss of each word has lately done to each answer."""

    def __init__(self, seed: int) -> None:
        self._means: dict[Key | None, tuple[float, int]] = {None: (0.0, 0)}
        self._random = Random(seed)

    def _guess(self, key: Key) -> float:
        # A word that is little known gets the benefit of the doubt.
        usual = self._means[None][0]
        mean, count = self._means.get(key, (usual, 0))
        return mean + usual / (count + 1)

    def likeliest(self, keys: Sequence[tuple[Key, Key]], count: int) -> list[int]:
        if len(keys) <= count:
            return list(range(len(keys)))
        guesses = [sum(map(self._guess, own)) * (1 + _CHANCE * self._random.random()) for own in keys]
        order = self._random.sample(range(len(keys)), len(keys))
        return sorted(order, key=guesses.__getitem__, reverse=True)[:count]

    def note(self, keys: tuple[Key, Key], harm: float) -> None:
        for key in (None, *keys):
            mean, count = self._means.get(key, (0.0, 0))
            weight = max(1 / (count + 1), _LEAST_WEIGHT if key else 0.001)
            self._means[key] = mean + weight * (harm - mean), count + 1
