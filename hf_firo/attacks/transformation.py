"""The four edits, as a TextAttack transformation."""

import random
from collections.abc import Iterable
from string import ascii_lowercase

from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from hf_firo.noise.edits import EDITS, all_edits, checked_alphabet, edit_of_each_kind, is_editable


def seeded(seed: int, text: AttackedText, purpose: object) -> random.Random:
    """Draws that depend on the example's clean text, and so neither on the model nor on earlier examples."""
    while "previous_attacked_text" in text.attack_attrs:
        text = text.attack_attrs["previous_attacked_text"]
    return random.Random(ascii((seed, text.text, purpose)))


class WordSwapTypo(WordSwap):
    """Substitutes, deletes, inserts or swaps letters anywhere in a word: once for each kind, or in every way.

    Without a seed it draws from the `random` module, as TextAttack's own transformations do.
    """

    def __init__(self, alphabet: str = ascii_lowercase, exhaustive: bool = False, seed: int | None = None) -> None:
        super().__init__(letters_to_insert=checked_alphabet(alphabet))
        self.exhaustive, self.seed = exhaustive, seed

    def _edits(self, text: AttackedText, index: int) -> list[str]:
        word = text.words[index]
        if not is_editable(word):
            return []
        if self.exhaustive:
            return [edited for kind in EDITS for edited in all_edits(word, kind, self.letters_to_insert)]
        draws = random.Random(random.getrandbits(64)) if self.seed is None else seeded(self.seed, text, index)
        return edit_of_each_kind(word, self.letters_to_insert, draws)

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        made = (
            current_text.replace_word_at_index(index, edited)
            for index in sorted(indices_to_modify)
            for edited in self._edits(current_text, index)
        )
        # TextAttack cuts Chinese into words by a dictionary, so there an edit can move the words after it.
        return [text for text in made if text.num_words == current_text.num_words]

    @property
    def deterministic(self) -> bool:
        # Even with a seed the edits depend on the clean text, which TextAttack's cache key leaves out.
        return False

    def extra_repr_keys(self) -> list[str]:
        return ["letters_to_insert", "exhaustive", "seed"]
