"""Typos for `textattack.augmentation`."""

from string import ascii_lowercase
from typing import Any

from textattack.augmentation import Augmenter
from textattack.constraints.pre_transformation import RepeatModification

from hf_firo.attacks.transformation import WordSwapTypo


class NoiseAugmenter(Augmenter):
    """Makes one of the four edits in a share of the words, and never two in one word.

    It takes `Augmenter`'s options, such as `pct_words_to_swap`, and like it is seeded by `random.seed`.
    """

    def __init__(self, *, alphabet: str = ascii_lowercase, **options: Any) -> None:
        constraints = [RepeatModification(), *options.pop("constraints", [])]
        super().__init__(WordSwapTypo(alphabet), constraints=constraints, **options)
