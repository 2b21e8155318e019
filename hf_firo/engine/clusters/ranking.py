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
    ABUSE,
    DETAILS,
    DISTANCE,
    HUMAN_COST,
    LISTED,
    MARKS,
    NEXT_KEY,
    NONE,
    ONLY_APOSTROPHES,
    ONLY_REPEATS,
    OTHER_INITIAL,
    SAME_SOUND,
    TRICK_COST,
    TRICKS,
    UNIFORM_COST,
    Clusters,
)
from hf_firo.engine.clusters.spelling import APOSTROPHE_CODE, Spellings
from hf_firo.engine.clusters.tricks import Letters, hits_next_key, trick_cost
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, OFFENSIVE, SETTLED

# Columns of a proposal. LISTED_COST is NO_RULE unless the pair is a known misspelling.
FIRST, SECOND, LISTED_COST = range(3)

_RUN_TOGETHER_COST, _LOST_SPACE_COST = 4 * STEPS_PER_NAT, 10
_STRETCH_COST = 4 * STEPS_PER_NAT
# A known word is usually right, so only a slip that is not much rarer than the word itself is worth a look.
_KNOWN_WORD_MARGIN = 10.0
_ATTACK_PENALTY = 1.0
# Stored clusters serve all kinds of noise, so there a trick must not crowd out a person's slip.
_STORED_TRICK_PENALTY = 2.5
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
def _permit(flags: np.ndarray, written: int, meant: int, second: int, listed: bool, hostile: bool) -> int:
    """NONE if the pair is no slip, ABUSE if it is one only in a disguise, else 0."""
    written_flags, is_pair = flags[written] if written != NONE else 0, second != NONE
    offensive = (flags[meant] | (flags[second] if is_pair else 0)) & OFFENSIVE
    if written == meant:
        return NONE
    if offensive and not (listed and written_flags & OFFENSIVE and not is_pair):
        return ABUSE if hostile and not written_flags & IN_WORD_LIST else NONE
    if offensive or written_flags & OFFENSIVE:
        return 0 if offensive else NONE
    return NONE if written != NONE and (flags[meant] | written_flags) & SETTLED else 0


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
    letters: Letters,
    hostile: bool,
    size: int,
    margin: float,
) -> Clusters:
    """Keep at most `size` of each query's proposals, none more than `margin` nats behind the best.

    score = log prior - min(human cost, uniform cost + 1, trick's cost), where tricks count only in `hostile` text.
    A listed proposal must come before any repeat of it.
    """
    total = min(len(proposals), size * len(queries.ids))
    starts = np.zeros(len(queries.ids) + 1, dtype=np.int32)
    words, details = np.empty((total, 2), dtype=np.int32), np.empty((total, DETAILS), dtype=np.int8)
    scores, positions = np.empty(size, dtype=np.float64), np.empty(256, dtype=np.int64)
    scratch = np.empty(SCRATCH_SHAPE, dtype=np.int32)
    for query in range(len(queries.ids)):
        written, length = queries.spellings.codes[query], int64(queries.spellings.lengths[query])
        own_id, base, count = int64(queries.ids[query]), starts[query], 0
        floor = -np.inf if own_id == NONE or margin == np.inf else log_priors[own_id] - _KNOWN_WORD_MARGIN
        trick_penalty = np.inf if not hostile else 0.0 if own_id == NONE else _STORED_TRICK_PENALTY
        set_pattern(positions, written, length)
        for at in range(proposal_starts[query], proposal_starts[query + 1]):
            first, second = int64(proposals[at, FIRST]), int64(proposals[at, SECOND])
            listed_cost = int64(proposals[at, LISTED_COST])
            listed = listed_cost != NO_RULE
            repeat = False
            for kept in range(base, base + count):
                repeat |= words[kept, 0] == first and words[kept, 1] == second
            permit = _permit(flags, own_id, first, second, listed, hostile)
            if repeat or permit == NONE:
                continue
            meant, meant_length = vocabulary.codes[first], int64(vocabulary.lengths[first])
            prior, marks, trick, tricks = log_priors[first], LISTED * listed | permit, int64(NO_RULE), int64(0)
            if second != NONE:
                # Words that run together mostly belong together, so the pair is likelier than its parts suggest.
                prior += log_priors[second] + 2
                distance, human, uniform, trick = 1, _RUN_TOGETHER_COST, NO_RULE, _LOST_SPACE_COST
            else:
                if vocabulary.hashes[first] == queries.spellings.hashes[query] and not queries.stretched[query]:
                    continue
                distance = edit_distance(positions, length, meant, meant_length)
                if not (listed or hostile) and prior - _LEAST_COSTS[min(distance, 3)] < floor:
                    continue
                next_key = distance == 1 and length == meant_length and hits_next_key(letters, meant, written, length)
                trick, tricks = trick_cost(letters, meant, meant_length, written, length, next_key)
                by_trick = trick / STEPS_PER_NAT + trick_penalty
                if not listed and prior - min(_LEAST_COSTS[min(distance, 3)], by_trick) < floor:
                    continue
                same_letters = vocabulary.letter_sets[first] == queries.spellings.letter_sets[query]
                uniform = _uniform_cost(max(distance, 1), meant_length, length, same_letters, rules.pieces.shape[1])
                limit = min(distance * FALLBACK_COST, NO_RULE)
                if not listed and prior - min(uniform / STEPS_PER_NAT + _ATTACK_PENALTY, by_trick) < floor:
                    # Only as a person's slip can it stay, so a higher cost need not be known.
                    limit = min(limit, int((prior - floor) * STEPS_PER_NAT) + 2)
                human = edit_cost(rules, meant, meant_length, written, length, limit, scratch)
                marks |= NEXT_KEY * next_key
                marks |= SAME_SOUND * (sounds[first] == queries.sounds[query]) | OTHER_INITIAL * (
                    meant[1] != written[1]
                )
                for repeats in range(2):
                    if _equal_without(meant, written, repeats == 1):
                        marks |= ONLY_REPEATS if repeats else ONLY_APOSTROPHES
                if queries.stretched[query]:
                    human = _STRETCH_COST if marks & ONLY_REPEATS else min(human + _STRETCH_COST, NO_RULE)
            human = min(human, listed_cost)
            cost = min(human / STEPS_PER_NAT, uniform / STEPS_PER_NAT + _ATTACK_PENALTY)
            score = prior - min(cost, trick / STEPS_PER_NAT + trick_penalty)
            if score < floor or (count == size and score <= scores[size - 1]):
                continue
            floor = max(floor, score - margin)
            count = min(count + 1, size)
            place = base + count - 1
            while place > base and scores[place - base - 1] < score:
                scores[place - base] = scores[place - base - 1]
                for column in range(2):
                    words[place, column] = words[place - 1, column]
                for column in range(DETAILS):
                    details[place, column] = details[place - 1, column]
                place -= 1
            scores[place - base], words[place, 0], words[place, 1] = score, first, second
            details[place, HUMAN_COST], details[place, UNIFORM_COST] = human, uniform
            details[place, DISTANCE], details[place, MARKS] = distance, marks
            details[place, TRICK_COST], details[place, TRICKS] = trick, tricks
        while count and scores[count - 1] < floor:
            count -= 1
        starts[query + 1] = base + count
    return Clusters(starts, words[: starts[-1]], details[: starts[-1]])
