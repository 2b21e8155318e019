"""The words that a model knows, and what kind each is."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from hf_firo.engine.clusters.spelling import APOSTROPHE_CODE, Spellings, letter_codes, spell
from hf_firo.engine.text.characters import character_table, code_points
from hf_firo.engine.text.hashing import hash_table
from hf_firo.engine.text.words import SPECIAL_TOKENS

# WRITABLE: may replace a word. IN_WORD_LIST: vouched for by a word list, not only by the corpus.
# SETTLED: never exchanged with another known word, as one of several right spellings or the tail of a contraction.
# OFFENSIVE: never the repair of an innocent word. OWN: a user's word.
# VOUCHED: admitted on the word of a list of frequencies or names, whatever the corpus says.
# LEARNED: rare in general text, but used in the text that the model was adapted to.
WRITABLE, IN_WORD_LIST, SETTLED, OFFENSIVE, OWN, VOUCHED, LEARNED = (1 << bit for bit in range(7))

# Gives the arrays that a function builds from a model's tables. It may have kept them under this name from a past run.
Derive = Callable[[str, Callable[[], Sequence[np.ndarray]]], Sequence[np.ndarray]]


def build_now(name: str, build: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
    return build()


class Vocabulary:
    """Folded words and symbols, after the special tokens."""

    def __init__(
        self,
        words: Sequence[str],
        flags: np.ndarray,
        alphabet: str,
        lookalikes: Mapping[str, str],
        derived: Derive = build_now,
    ) -> None:
        self.derived = derived
        self.words = words
        self.flags = flags
        self.alphabet = alphabet
        self.lookalikes = lookalikes
        [self.characters] = derived("characters", lambda: [character_table(alphabet, lookalikes)])
        self.letter_codes = letter_codes(alphabet)
        self.spellings = Spellings(*derived("spellings", lambda: spell(words, self.letter_codes)))
        [self.table] = derived("table", lambda: [self.table_of(np.arange(len(SPECIAL_TOKENS), len(words)))])

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    def table_of(self, ids: np.ndarray) -> np.ndarray:
        """The scanner's table, if it is to know the words `ids`."""
        return hash_table(self.spellings.hashes[ids], ids)

    def written(self, codes: np.ndarray) -> list[str]:
        """The words that rows of letter codes spell. Code 0 pads."""
        points = np.append(np.zeros(APOSTROPHE_CODE, np.uint32), code_points("'" + self.alphabet))
        return points[codes].view(f"U{codes.shape[1]}")[:, 0].tolist()

    def other_letters(self, word: str) -> str:
        """The characters of a folded word that the alphabet lacks."""
        return "".join(letter for letter in word if letter not in self.alphabet and letter != "'")

    def is_native(self, word: str) -> bool:
        """Whether a folded word is spelt in the alphabet, with apostrophes only inside."""
        return bool(word) and not word.strip(self.alphabet + "'") and word.strip("'") == word
