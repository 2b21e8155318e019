"""Turn proposed words into clusters: cost each one, and keep the likeliest."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.distance import edit_distance, set_pattern
from hf_firo.engine.clusters.edit_costs import (
    FALLBACK_COST,
    NO_RULE,
    SCRATCH_SHAPE,
    STEPS_PER_NAT,
    EditCosts,
    edit_cost,
)
from hf_firo.engine.clusters.members import (
    DISTANCE,
    HUMAN_COST,
    LISTED,
    MARKS,
    NONE,
    ONLY_APOSTROPHES,
    ONLY_REPEATS,
    OTHER_INITIAL,
    SAME_SOUND,
    UNIFORM_COST,
    Clusters,
)
from hf_firo.engine.clusters.spelling import APOSTROPHE_CODE, Spellings
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, SETTLED

# Columns of a proposal. LISTED_COST is NO_RULE unless the pair is a known misspelling.
FIRST, SECOND, LISTED_COST = range(3)

_RUN_TOGETHER_COST = 4 * STEPS_PER_NAT
_STRETCH_COST = 4 * STEPS_PER_NAT
# A known word is usually right, so only a slip that is not much rarer than the word itself is worth a look.
_KNOWN_WORD_MARGIN = 10.0
_ATTACK_PENALTY = 1.0
# Few slips of 0, 1, 2 and more edits cost less, in nats. A proposal that is out of the race even so is not costed.
_LEAST_COSTS = (0.0, 3.0, 7.0, 10.0)


class Queries(NamedTuple):
    """The words whose clusters are wanted."""

    spellings: Spellings
    sounds: np.ndarray
    ids: np.ndarray  # NONE for an unknown word
    stretched: np.ndarray  # whether a run of one letter was cut down to two


@helper
def _equal_without(one: np.ndarray, other: np.ndarray, repeats: bool) -> bool:
    """Whether two words are equal once repeated letters, or else apostrophes, are taken out."""
    i = j = 1
    while True:
        while one[i] == (one[i - 1] if repeats else APOSTROPHE_CODE):
            i += 1
        while other[j] == (other[j - 1] if repeats else APOSTROPHE_CODE):
            j += 1
        if one[i] != other[j] or one[i] == one[0]:
            return bool(one[i] == other[j])
        i, j = i + 1, j + 1


@helper
def _uniform_cost(distance: int, meant_length: int, written_length: int, same_letters: bool, alphabet: int) -> int:
    """Each edit picks one of four kinds and a place; an insertion or substitution picks a letter too."""
    new_letters = distance - max(meant_length - written_length, 0) - (same_letters and meant_length == written_length)
    nats = distance * np.log(4 * meant_length) + max(new_letters, 0) * np.log(alphabet) + 2 * max(distance - 1, 0)
    return min(int(nats * STEPS_PER_NAT), NO_RULE)


@helper
def _is_allowed(flags: np.ndarray, written: int, meant: int, listed: bool) -> bool:
    written_flags = flags[written] if written != NONE else 0
    if (flags[meant] | written_flags) & OFFENSIVE:
        return listed and bool(written_flags & flags[meant] & OFFENSIVE)
    return written == NONE or (written != meant and not (flags[meant] | written_flags) & SETTLED)


@kernel
def rank(
    queries: Queries,
    proposal_starts: np.ndarray,
    proposals: np.ndarray,
    vocabulary: Spellings,
    sounds: np.ndarray,
    flags: np.ndarray,
    log_priors: np.ndarray,
    rules: EditCosts,
    size: int,
    margin: float,
) -> Clusters:
    """Keep at most `size` of each query's proposals, none more than `margin` nats behind the best.

    A listed proposal must come before any repeat of it.
    """
    total = min(len(proposals), size * len(queries.ids))
    starts = np.zeros(len(queries.ids) + 1, dtype=np.int32)
    words, details = np.empty((total, 2), dtype=np.int32), np.empty((total, 4), dtype=np.int8)
    scores, positions = np.empty(size, dtype=np.float64), np.empty(256, dtype=np.int64)
    scratch = np.empty(SCRATCH_SHAPE, dtype=np.int32)
    for query in range(len(queries.ids)):
        written, length = queries.spellings.codes[query], int64(queries.spellings.lengths[query])
        own_id, base, count = int64(queries.ids[query]), starts[query], 0
        floor = -np.inf if own_id == NONE or margin == np.inf else log_priors[own_id] - _KNOWN_WORD_MARGIN
        set_pattern(positions, written, length)
        for at in range(proposal_starts[query], proposal_starts[query + 1]):
            first, second = int64(proposals[at, FIRST]), int64(proposals[at, SECOND])
            listed_cost = int64(proposals[at, LISTED_COST])
            listed = listed_cost != NO_RULE
            repeat = False
            for kept in range(base, base + count):
                repeat |= words[kept, 0] == first and words[kept, 1] == second
            if (
                repeat
                or not _is_allowed(flags, own_id, first, listed)
                or (second != NONE and flags[second] & OFFENSIVE)
            ):
                continue
            meant, meant_length = vocabulary.codes[first], int64(vocabulary.lengths[first])
            prior, marks = log_priors[first], LISTED * listed
            if second != NONE:
                # Words that run together mostly belong together, so the pair is likelier than its parts suggest.
                prior += log_priors[second] + 2
                distance, human, uniform = 1, _RUN_TOGETHER_COST, NO_RULE
            else:
                if vocabulary.hashes[first] == queries.spellings.hashes[query] and not queries.stretched[query]:
                    continue
                distance = edit_distance(positions, length, meant, meant_length)
                if not listed and prior - _LEAST_COSTS[min(distance, 3)] < floor:
                    continue
                same_letters = vocabulary.letter_sets[first] == queries.spellings.letter_sets[query]
                uniform = _uniform_cost(max(distance, 1), meant_length, length, same_letters, rules.pieces.shape[1])
                limit = min(distance * FALLBACK_COST, NO_RULE)
                human = edit_cost(rules, meant, meant_length, written, length, limit, scratch)
                marks |= SAME_SOUND * (sounds[first] == queries.sounds[query]) | OTHER_INITIAL * (
                    meant[1] != written[1]
                )
                for repeats in range(2):
                    if _equal_without(meant, written, repeats == 1):
                        marks |= ONLY_REPEATS if repeats else ONLY_APOSTROPHES
                if queries.stretched[query]:
                    human = _STRETCH_COST if marks & ONLY_REPEATS else min(human + _STRETCH_COST, NO_RULE)
            human = min(human, listed_cost)
            score = prior - min(human / STEPS_PER_NAT, uniform / STEPS_PER_NAT + _ATTACK_PENALTY)
            if score < floor or (count == size and score <= scores[size - 1]):
                continue
            floor = max(floor, score - margin)
            count = min(count + 1, size)
            place = base + count - 1
            while place > base and scores[place - base - 1] < score:
                scores[place - base] = scores[place - base - 1]
                for column in range(2):
                    words[place, column] = words[place - 1, column]
                for column in range(4):
                    details[place, column] = details[place - 1, column]
                place -= 1
            scores[place - base], words[place, 0], words[place, 1] = score, first, second
            details[place, HUMAN_COST], details[place, UNIFORM_COST] = human, uniform
            details[place, DISTANCE], details[place, MARKS] = distance, marks
        while count and scores[count - 1] < floor:
            count -= 1
        starts[query + 1] = base + count
    return Clusters(starts, words[: starts[-1]], details[: starts[-1]])
