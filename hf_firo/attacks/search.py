"""Beam search that edits one more word at each level."""

from collections.abc import Iterator
from functools import partial

from textattack.goal_function_results import GoalFunctionResult, GoalFunctionResultStatus
from textattack.goal_functions import GoalFunction
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText

from hf_firo.attacks.disguised_text import DisguisedText
from hf_firo.attacks.transformation import seeded
from hf_firo.evaluation.beam import Beam


def _succeeded(result: GoalFunctionResult) -> bool:
    return result.goal_status == GoalFunctionResultStatus.SUCCEEDED


def _harm(result: GoalFunctionResult) -> tuple[bool, float]:
    # With three or more classes, the highest score need not be a wrong answer.
    return _succeeded(result), result.score


class WordBeamSearch(SearchMethod):
    """Goes on until the attacked model fails or the constraints allow no further word.

    Args:
        beam_width: The number of distinct texts kept at each level.
        seed: Fixes the random order of the words.
        every_word: Try all the remaining words at each level, rather than the next in that order.
        surrogate: If given, this goal function ranks the texts, and its successes do not end the search.
            The attack's own goal function then sees only the best text of each level.
        maximize: Go through every level even after a success, and return the most harmful.
    """

    def __init__(
        self,
        beam_width: int,
        seed: int,
        every_word: bool = False,
        surrogate: GoalFunction | None = None,
        maximize: bool = False,
    ) -> None:
        self.beam_width, self.seed, self.every_word = beam_width, seed, every_word
        self.surrogate, self.maximize = surrogate, maximize

    def _levels(self, initial: GoalFunctionResult) -> Iterator[GoalFunctionResult]:
        """What the attacked model makes of the best text of each level."""
        original: AttackedText = initial.attacked_text
        ranker = self.goal_function
        if self.surrogate is not None:
            ranker = self.surrogate
            ranker.batch_size = self.goal_function.batch_size
            ranker.clear_cache()
            ranker.init_attack_example(original, initial.ground_truth_output)
        order = seeded(self.seed, original, "order").sample(range(original.num_words), original.num_words)
        variants = partial(self.get_transformations, original_text=original)
        steps = (partial(variants, indices_to_modify=None if self.every_word else [index]) for index in order)
        beam = Beam(original, steps, self.beam_width, identity=lambda text: text.text)
        while self.goal_function.num_queries < self.goal_function.query_budget and (candidates := beam.next_level()):
            results, _ = ranker.get_results(candidates)
            worst = results[beam.keep(candidates, list(map(_harm, results)))]
            yield worst if self.surrogate is None else self.get_goal_results([worst.attacked_text])[0][0]

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        levels = []
        for result in self._levels(initial_result):
            if _succeeded(result) and not self.maximize:
                return result
            levels.append(result)
        return max(levels, key=_harm, default=initial_result)

    @property
    def is_black_box(self) -> bool:
        """In TextAttack's sense: it needs no gradients."""
        return True

    def extra_repr_keys(self) -> list[str]:
        return ["beam_width", "seed", "every_word", "surrogate", "maximize"]


class ExhaustiveSearch(WordBeamSearch):
    """Its words are those between white space, as in a certificate."""

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        # TextAttack's log compares the clean and the attacked text word by word, so both must be cut alike.
        initial_result.attacked_text = DisguisedText.by_white_space(initial_result.attacked_text)
        return super().perform_search(initial_result)
