"""The paper's three attacks, one with disguises, and one that tries everything."""

from collections.abc import Callable, Iterable
from functools import partial
from string import ascii_lowercase
from typing import Any

from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints.pre_transformation import MaxNumWordsModified, RepeatModification
from textattack.goal_functions import GoalFunction, UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.transformations import Transformation

from hf_firo.attacks.entities import EntityMismatch
from hf_firo.attacks.search import ExhaustiveSearch, WordBeamSearch
from hf_firo.attacks.transformation import WordSwapDisguise, WordSwapExhaustive, WordSwapTypo
from hf_firo.attacks.wrappers import EntityModelWrapper, bare_model, padding_to_longest
from hf_firo.pipeline.options import whole_number


def _attack(
    goal: Callable[[ModelWrapper], GoalFunction],
    model_wrapper: ModelWrapper,
    black_box: bool,
    transformation: Callable[[int], Transformation],
    every_word: bool,
    search_class: type[WordBeamSearch] = WordBeamSearch,
    /,
    *,
    max_words: int = 7,
    beam_width: int = 5,
    seed: int = 0,
) -> Attack:
    attacked, seed = padding_to_longest(model_wrapper), whole_number("seed", seed, 0)
    if goal is not EntityMismatch and isinstance(bare_model(attacked), EntityModelWrapper):
        raise TypeError("Expected a classifier of whole texts, got an entity tagger. Attack it with FiroNER.")
    search = search_class(
        whole_number("beam_width", beam_width, 1),
        seed,
        every_word=every_word,
        surrogate=goal(bare_model(attacked)) if black_box and bare_model(attacked) is not attacked else None,
        maximize=goal is EntityMismatch,
    )
    constraints = [RepeatModification(), MaxNumWordsModified(whole_number("max_words", max_words, 0))]
    return Attack(goal(attacked), constraints, transformation(seed), search)


def _typo_attack(
    goal: Callable[[ModelWrapper], GoalFunction],
    model_wrapper: ModelWrapper,
    black_box: bool,
    *,
    exhaustive: bool = False,
    alphabet: str = ascii_lowercase,
    **options: Any,
) -> Attack:
    return _attack(goal, model_wrapper, black_box, partial(WordSwapTypo, alphabet, exhaustive), exhaustive, **options)


class FiroBlackBox(AttackRecipe):
    """Searches on the bare classifier. An example survives if the defended one is right at every level."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """The options are `max_words=7` (the paper's D), `beam_width=5`, `seed=0`, `exhaustive=False`, `alphabet`."""
        return _typo_attack(UntargetedClassification, model_wrapper, True, **options)


class FiroWhiteBox(AttackRecipe):
    """Searches on the denoiser and the classifier together."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """The options are those of `FiroBlackBox`."""
        return _typo_attack(UntargetedClassification, model_wrapper, False, **options)


class FiroNER(AttackRecipe):
    """Maximises the number of entities that are missed or made up. Searches on the bare tagger, as the paper does."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, *, white_box: bool = False, **options: Any) -> Attack:
        """The options are those of `FiroBlackBox`, and `white_box` to search on the defended tagger."""
        if not isinstance(bare := bare_model(model_wrapper), EntityModelWrapper):
            raise TypeError(
                f"Expected an EntityModelWrapper, bare or defended, got {type(bare).__name__}. "
                'Write EntityModelWrapper(pipeline("ner", model=...)).'
            )
        return _typo_attack(EntityMismatch, model_wrapper, not white_box, **options)


class FiroDisguise(AttackRecipe):
    """Disguises words as spammers do. Searches on the denoiser and the classifier together."""

    @staticmethod
    def build(
        model_wrapper: ModelWrapper, *, kinds: str | Iterable[str] = "all", white_box: bool = True, **options: Any
    ) -> Attack:
        """docs/attacks.md lists the `kinds`. The other options are `max_words=7`, `beam_width=5` and `seed=0`."""
        disguises = partial(WordSwapDisguise, kinds)
        return _attack(UntargetedClassification, model_wrapper, not white_box, disguises, False, **options)


class FiroExhaustive(AttackRecipe):
    """Takes the best of all edits and disguises of all words at each step, on the denoiser and the classifier."""

    @staticmethod
    def build(
        model_wrapper: ModelWrapper,
        *,
        alphabet: str = ascii_lowercase,
        kinds: str | Iterable[str] = "all",
        **options: Any,
    ) -> Attack:
        """The other options are `max_words=1`, `beam_width=1` and `seed=0`."""
        offers, options = partial(WordSwapExhaustive, alphabet, kinds), {"max_words": 1, "beam_width": 1} | options
        return _attack(UntargetedClassification, model_wrapper, False, offers, True, ExhaustiveSearch, **options)
