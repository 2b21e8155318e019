"""The four edits and the disguises, as TextAttack transformations."""

import random
from collections.abc import Iterable
from string import ascii_lowercase

from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from hf_firo.attacks.disguised_text import DisguisedText
from hf_firo.auditing.offers import exhaustive_offers
from hf_firo.noise.edits import EDITS, all_edits, checked_alphabet, edit_of_each_kind, is_editable
from hf_firo.noise.english import checked_kinds, english_disguiser


def seeded(seed: int, text: AttackedText, purpose: object) -> random.Random:
    """Draws that depend on the example's clean text, and so neither on the model nor on earlier examples."""
    while "previous_attacked_text" in text.attack_attrs:
        text = text.attack_attrs["previous_attacked_text"]
    return random.Random(ascii((seed, text.text, purpose)))


def _draws(seed: int | None, text: AttackedText, purpose: object) -> random.Random:
    return random.Random(random.getrandbits(64)) if seed is None else seeded(seed, text, purpose)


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
        return edit_of_each_kind(word, self.letters_to_insert, _draws(self.seed, text, index))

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


class WordSwapDisguise(WordSwap):
    """Disguises a word once in each of the `kinds`. It is seeded as `WordSwapTypo` is."""

    def __init__(self, kinds: str | Iterable[str] = "all", seed: int | None = None) -> None:
        super().__init__()
        self.kinds, self.seed = checked_kinds(kinds), seed

    def _disguised(self, text: DisguisedText, index: int, kind: str) -> DisguisedText:
        if kind == "lost_spaces":
            return text.glued_to_next(index)
        word = english_disguiser().word(text.words[index], kind, _draws(self.seed, text, (index, kind)))
        return text.replace_word_at_index(index, word)

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        text = DisguisedText.of(current_text)
        indices = (index for index in sorted(indices_to_modify) if is_editable(text.words[index]))
        made = (self._disguised(text, index, kind) for index in indices for kind in self.kinds)
        return [disguised for disguised in made if disguised.text != text.text]

    @property
    def deterministic(self) -> bool:
        return False

    def extra_repr_keys(self) -> list[str]:
        return ["kinds", "seed"]


class WordSwapExhaustive(WordSwap):
    """Every edit of a word of any length, and a few disguises of each of the `kinds`: those of `firo audit`."""

    def __init__(self, alphabet: str = ascii_lowercase, kinds: str | Iterable[str] = "all", seed: int = 0) -> None:
        super().__init__(letters_to_insert=checked_alphabet(alphabet))
        self.kinds, self.seed = checked_kinds(kinds), seed

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        text = DisguisedText.of(current_text)
        texts, options = tuple(text.clean.values()), (self.letters_to_insert, self.kinds, self.seed)
        return [
            text.with_edit(index, edit)
            for index in sorted(indices_to_modify)
            for edit in exhaustive_offers(texts, text.edits[index].word, *options)
        ]

    @property
    def deterministic(self) -> bool:
        return False

    def extra_repr_keys(self) -> list[str]:
        return ["letters_to_insert", "kinds", "seed"]
