"""Typos and disguises for `textattack.augmentation`."""

from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any

from textattack.augmentation import Augmenter
from textattack.constraints.pre_transformation import RepeatModification

from hf_firo.attacks.transformation import WordSwapDisguise, WordSwapTypo


class NoiseAugmenter(Augmenter):
    """Makes one of the four edits in a share of the words, and never two in one word.

    With `kinds`, as in `FiroDisguise`, it disguises the words instead.

    It takes `Augmenter`'s options, such as `pct_words_to_swap`, and like it is seeded by `random.seed`.
    """

    def __init__(
        self, *, alphabet: str = ascii_lowercase, kinds: str | Iterable[str] | None = None, **options: Any
    ) -> None:
        if kinds is not None and alphabet != ascii_lowercase:
            raise ValueError("Expected an alphabet for typos or kinds of disguise, got both. Leave one out.")
        constraints = [RepeatModification(), *options.pop("constraints", [])]
        transformation = WordSwapTypo(alphabet) if kinds is None else WordSwapDisguise(kinds)
        super().__init__(transformation, constraints=constraints, **options)
