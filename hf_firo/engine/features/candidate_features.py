"""The numbers that the network gets for each candidate. columns.py names them."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import DISTANCE, HUMAN_COST, MARKS, TRICK_COST, TRICKS, UNIFORM_COST, word_count
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, VOUCHED
from hf_firo.engine.features.columns import CANDIDATE, CANDIDATE_FEATURES, ESTIMATE_SCALE
from hf_firo.engine.features.counts import (
    CAPITALISED,
    COUNT,
    FOREIGNNESS,
    LOG_COUNT,
    LOG_PRIOR,
    Counts,
    association,
    bigram,
    prefetch_bigram,
    surprise,
    trigram,
)
from hf_firo.engine.features.doubts import Doubts
from hf_firo.engine.features.estimates import FIT_WEIGHT, likelihood, slip, telling_case
from hf_firo.engine.noises import NEVER, Channel
from hf_firo.engine.text.words import BOUNDARY, UNKNOWN, Tokens

_COLUMNS, _TRIGRAM_WEIGHT = len(CANDIDATE_FEATURES), 0.5
# Long spans give sums of any size. No estimate is above the first of these, nor any feature's size above the second.
_MAX_ESTIMATE, MAX_FEATURE = 4.0, 6.0


class CandidateFeatures(NamedTuple):
    features: np.ndarray  # [candidates, columns]
    ids: np.ndarray  # [candidates, 2]: the first and the last word
    places: np.ndarray  # [candidates, 2]: the doubt, and the slot within it
    kept_fits: np.ndarray  # [doubts]
    best_estimates: np.ndarray  # [doubts]: of a change


@helper
def scaled(count: float) -> float:
    return np.log(np.float32(1 + count)) / 4 if count else 0.0


@hot_helper
def _describe_fit(
    counts: Counts, far_left: int, left: int, words: np.ndarray, row: int, right: int, far_right: int, out: np.ndarray
) -> float:
    """Write a candidate's n-grams, and return 0.8 (sum of associations) + 0.5 (sum of surprises).

    A trigram abc surprises against count(ab) count(bc) / count(b).
    """
    size = word_count(words, row)
    first, last = int64(words[row, 0]), int64(words[row, size - 1])
    before, after = bigram(counts, left, first), bigram(counts, last, right)
    out[CANDIDATE.left_bigram], out[CANDIDATE.right_bigram] = scaled(before), scaled(after)
    out[CANDIDATE.left_association] = association(counts, left, first, before) / 3
    out[CANDIDATE.right_association] = association(counts, last, right, after) / 3
    if before and left != BOUNDARY:
        seen = trigram(counts, far_left, left, first)
        expected = bigram(counts, far_left, left) * before / counts.words[left, COUNT]
        out[CANDIDATE.left_trigram], out[CANDIDATE.left_surprise] = scaled(seen), surprise(seen, expected) / 3
    if after and right != BOUNDARY:
        seen = trigram(counts, last, right, far_right)
        expected = after * bigram(counts, right, far_right) / counts.words[right, COUNT]
        out[CANDIDATE.right_trigram], out[CANDIDATE.right_surprise] = scaled(seen), surprise(seen, expected) / 3
    for column in range(1, size):
        one, other = int64(words[row, column - 1]), int64(words[row, column])
        inner = bigram(counts, one, other)
        out[CANDIDATE.inner_bigram] += scaled(inner) / (size - 1)
        out[CANDIDATE.inner_association] += association(counts, one, other, inner) / 3
    if size == 1 and before and after:
        seen = trigram(counts, left, first, right)
        expected = before * after / counts.words[first, COUNT]
        out[CANDIDATE.centre_trigram], out[CANDIDATE.centre_surprise] = scaled(seen), surprise(seen, expected) / 3
    associations = out[CANDIDATE.left_association] + out[CANDIDATE.right_association] + out[CANDIDATE.inner_association]
    surprises = out[CANDIDATE.left_surprise] + out[CANDIDATE.right_surprise] + out[CANDIDATE.centre_surprise]
    return 3 * (FIT_WEIGHT * associations + _TRIGRAM_WEIGHT * surprises)


@hot_helper
def _describe_slip(details: np.ndarray, chance: float, channel: Channel, out: np.ndarray) -> None:
    out[CANDIDATE.slip] = chance / 5 + 1
    out[CANDIDATE.human_cost] = details[HUMAN_COST] / (5 * STEPS_PER_NAT) - 1
    out[CANDIDATE.uniform_cost] = details[UNIFORM_COST] / (10 * STEPS_PER_NAT) - 1
    if details[DISTANCE] > 0:
        out[CANDIDATE.one_edit + min(details[DISTANCE], 3) - 1] = 1
    for bit in range(5):
        out[CANDIDATE.listed + bit] = details[MARKS] >> bit & 1
    out[CANDIDATE.next_key], out[CANDIDATE.abuse] = details[MARKS] >> 5 & 1, details[MARKS] >> 6 & 1
    if max(channel.log_disguise, channel.log_scan) > NEVER:
        out[CANDIDATE.trick_cost] = 2 - details[TRICK_COST] / (15 * STEPS_PER_NAT)
    for bit in range(7):
        out[CANDIDATE.look_alike + bit] = details[TRICKS] >> bit & 1


@kernel
def describe_candidates(
    tokens: Tokens,
    guesses: np.ndarray,
    doubts: Doubts,
    unknown_likelihoods: np.ndarray,
    counts: Counts,
    flags: np.ndarray,
    lengths: np.ndarray,
    channel: Channel,
) -> CandidateFeatures:
    """estimate = (likelihood + fit + slip) - (likelihood + fit of the candidate that keeps)."""
    starts, words, details = doubts.candidates
    out = CandidateFeatures(
        np.zeros((len(words), _COLUMNS), dtype=np.float32),
        np.empty((len(words), 2), dtype=np.int64),
        np.empty((len(words), 2), dtype=np.int64),
        np.empty(len(doubts.spans), dtype=np.float32),
        np.empty(len(doubts.spans), dtype=np.float32),
    )
    for doubt in range(len(doubts.spans)):
        token, last_token = doubts.tokens[doubt, 0], doubts.tokens[doubt, 1]
        left, right = guesses[doubts.words[doubt, 0] - 1], guesses[doubts.words[doubt, 1] + 1]
        far_left = left if left == BOUNDARY else guesses[doubts.words[doubt, 0] - 2]
        far_right = right if right == BOUNDARY else guesses[doubts.words[doubt, 1] + 2]
        case, kept, kept_estimate, best = telling_case(tokens, token), starts[doubt], 0.0, -np.inf
        for row in range(kept, starts[doubt + 1]):
            prefetch_bigram(counts, left, int64(words[row, 0]))
            prefetch_bigram(counts, int64(words[row, 0]), right)
        for row in range(kept, starts[doubt + 1]):
            candidate, features = int64(row), out.features[row]
            first, size = words[row, 0], word_count(words, candidate)
            fit = _describe_fit(counts, far_left, left, words, candidate, right, far_right, features)
            prior = likelihood(counts.words, words, candidate, case)
            if row == kept:
                for at in range(token, last_token + 1):
                    prior += unknown_likelihoods[at]
                kept_estimate, out.kept_fits[doubt], features[CANDIDATE.keeps] = prior + fit, fit, 1
            else:
                chance = slip(details, candidate, channel)
                features[CANDIDATE.estimate] = (prior + fit + chance - kept_estimate) / ESTIMATE_SCALE
                features[CANDIDATE.fit_lead] = (fit - out.kept_fits[doubt]) / 5
                best = max(best, features[CANDIDATE.estimate])
                _describe_slip(details[row], chance, channel, features)
            features[CANDIDATE.several_words], features[CANDIDATE.likelihood] = size > 1, prior / 5 + 2
            if first != UNKNOWN:
                features[CANDIDATE.log_prior] = counts.words[first, LOG_PRIOR] / 4 + 3
                features[CANDIDATE.log_count] = counts.words[first, LOG_COUNT] / 4 - 1
                features[CANDIDATE.capitalised] = counts.words[first, CAPITALISED]
                features[CANDIDATE.in_word_list] = flags[first] & IN_WORD_LIST != 0
            if row > kept:
                rarest, change = 0.0, size - 1 - (tokens.ends[last_token] - tokens.starts[token])
                for word in words[row, :size]:
                    rarest, change = min(rarest, counts.words[word, LOG_PRIOR]), change + lengths[word]
                features[CANDIDATE.word_count], features[CANDIDATE.rarest_word] = (size - 1) / 2, rarest / 4 + 3
                features[CANDIDATE.length_change] = min(max(change, -4), 4) / 2
                features[CANDIDATE.foreignness] = max(counts.words[first, FOREIGNNESS], 0) / 3
                features[CANDIDATE.vouched] = flags[first] & VOUCHED != 0
            out.ids[row, 0], out.ids[row, 1] = first, words[row, size - 1]
            out.places[row, 0], out.places[row, 1] = doubt, row - kept
        out.best_estimates[doubt] = min(best, _MAX_ESTIMATE)
        for row in range(kept, starts[doubt + 1]):
            features = out.features[row]
            if row > kept:
                features[CANDIDATE.behind_best] = best - features[CANDIDATE.estimate]
                features[CANDIDATE.estimate] -= max(best - _MAX_ESTIMATE, 0.0)
            for column in range(_COLUMNS):
                features[column] = min(max(features[column], -MAX_FEATURE), MAX_FEATURE)
    return out
