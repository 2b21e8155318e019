"""The numbers that the network gets for each doubtful word and each of its candidates.

Their order and scale are part of the model format. Each is scaled to be of the order of one.
"""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import DISTANCE, HUMAN_COST, MARKS, NONE, UNIFORM_COST
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST
from hf_firo.engine.features.counts import (
    CAPITALISED,
    FOREIGNNESS,
    LOG_COUNT,
    LOG_PRIOR,
    Counts,
    association,
    bigram,
    surprise,
    trigram,
)
from hf_firo.engine.features.doubts import FIT_WEIGHT, Doubts, Sources, likelihood, slip, telling_case
from hf_firo.engine.features.unknown_words import FOREIGN, LOG_LIKELIHOOD, TRIGRAMS_PER_WORD, UNKNOWN_FEATURES
from hf_firo.engine.settings import Channel
from hf_firo.engine.text.characters import APOSTROPHE
from hf_firo.engine.text.words import ALIEN, BOUNDARY, CASES, ODD, SYMBOL, UNKNOWN, Tokens

WORD_FEATURES, CANDIDATE_FEATURES = 48, 32
# Candidate feature 0 is the estimated log-odds against keeping the word, divided by this.
ESTIMATE_SCALE = 5.0
# A token's shape is its case, and whether it is taken as written, guessed to be another word, or looks foreign.
SHAPES = 3 * CASES
REACH = 3
_CLEARLY_FOREIGN, _LEAST_FOREIGN, _MOST_FOREIGN = 2.0, -2.0, 6.0


class Description(NamedTuple):
    word_features: np.ndarray  # [doubts, WORD_FEATURES]
    letter_trigrams: np.ndarray  # [doubts, TRIGRAMS_PER_WORD]
    candidate_features: np.ndarray  # [candidates, CANDIDATE_FEATURES]
    candidate_ids: np.ndarray  # [candidates, 2]: the first and the last word
    candidate_places: np.ndarray  # [candidates, 2]: the doubt, and the slot within it


@kernel
def describe_tokens(tokens: Tokens, guesses: np.ndarray, sources: Sources, counts: Counts) -> tuple[np.ndarray, ...]:
    """Each token's foreignness, shape and line number."""
    foreignness = np.empty(len(guesses), dtype=np.float32)
    shapes, lines, line = np.empty(len(guesses), dtype=np.int64), np.empty(len(guesses), dtype=np.int64), 0
    for token in range(len(guesses)):
        word = tokens.ids[token]
        value = counts.words[word, FOREIGNNESS]
        if sources.places[token] != NONE:
            value = sources.unknown_features[sources.places[token], FOREIGN]
        elif word == UNKNOWN and tokens.kinds[token] in (ODD, ALIEN):
            value = _CLEARLY_FOREIGN
        foreignness[token] = min(max(value, _LEAST_FOREIGN), _MOST_FOREIGN)
        shapes[token] = tokens.cases[token] + CASES * (2 if value >= _CLEARLY_FOREIGN else guesses[token] != word)
        line += word == BOUNDARY
        lines[token] = line
    return foreignness, shapes, lines


@helper
def _describe_side(
    tokens: Tokens, guesses: np.ndarray, foreignness: np.ndarray, counts: Counts, edge: int, step: int, out: np.ndarray
) -> tuple[int, int]:
    """Write 11 features of the tokens on one side of `edge`, and return the ids of the nearest two."""
    for distance in range(1, REACH + 1):
        token = edge + step * distance
        if tokens.ids[token] == BOUNDARY:
            break
        if tokens.cases[token] != SYMBOL:
            out[0] += foreignness[token] / 6
            out[1] = max(out[1], foreignness[token] / 3)
            out[2] += 0.5 * (guesses[token] != tokens.ids[token])
            out[3] += 0.5 * (guesses[token] == UNKNOWN)
    near = guesses[edge + step]
    far = BOUNDARY if near == BOUNDARY else guesses[edge + 2 * step]
    out[4 + min(tokens.cases[edge + step], 3)] = 1
    out[8] = counts.words[near, LOG_COUNT] / 6 - 1
    out[9] = _scaled(bigram(counts, far, near) if step < 0 else bigram(counts, near, far))
    return near, far


@helper
def _scaled(count: float) -> float:
    return np.log(np.float32(1 + count)) / 4 if count else 0.0


@helper
def _is_glue(points: np.ndarray, characters: np.ndarray, at: int) -> bool:
    return 0 <= at < len(points) and (points[at] == ord("-") or characters[points[at]] & APOSTROPHE != 0)


@helper
def _describe_fit(
    counts: Counts, far_left: int, left: int, first: int, second: int, right: int, far_right: int, out: np.ndarray
) -> tuple[float, float]:
    """Write 12 features of a candidate's n-grams. Returns what its bigrams and its trigrams add to its odds."""
    last = first if second == NONE else second
    before, after = bigram(counts, left, first), bigram(counts, last, right)
    out[0], out[1] = _scaled(before), _scaled(after)
    out[2], out[3] = association(counts, left, first, before) / 3, association(counts, last, right, after) / 3
    if before and left != BOUNDARY:
        seen = trigram(counts, far_left, left, first)
        expected = bigram(counts, far_left, left) * before / np.exp(counts.words[left, LOG_COUNT])
        out[4], out[5] = _scaled(seen), surprise(seen, expected) / 3
    if after and right != BOUNDARY:
        seen = trigram(counts, last, right, far_right)
        expected = after * bigram(counts, right, far_right) / np.exp(counts.words[right, LOG_COUNT])
        out[6], out[7] = _scaled(seen), surprise(seen, expected) / 3
    if second != NONE:
        inner = bigram(counts, first, second)
        out[8], out[9] = _scaled(inner), association(counts, first, second, inner) / 3
    elif before and after:
        seen = trigram(counts, left, first, right)
        out[10], out[11] = _scaled(seen), surprise(seen, before * after / np.exp(counts.words[first, LOG_COUNT])) / 3
    return 3 * (out[2] + out[3] + out[9]), 3 * (out[5] + out[7] + out[11])


@kernel
def describe(
    tokens: Tokens,
    guesses: np.ndarray,
    foreignness: np.ndarray,
    doubts: Doubts,
    sources: Sources,
    trigrams: np.ndarray,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
    points: np.ndarray,
    characters: np.ndarray,
) -> Description:
    starts, words, details = doubts.candidates
    out = Description(
        np.zeros((len(doubts.spans), WORD_FEATURES), dtype=np.float32),
        np.zeros((len(doubts.spans), TRIGRAMS_PER_WORD), dtype=np.int64),
        np.zeros((len(words), CANDIDATE_FEATURES), dtype=np.float32),
        np.zeros((len(words), 2), dtype=np.int64),
        np.zeros((len(words), 2), dtype=np.int64),
    )
    for doubt in range(len(doubts.spans)):
        token, last_token, row = doubts.spans[doubt, 0], doubts.spans[doubt, 1], out.word_features[doubt]
        left, far_left = _describe_side(tokens, guesses, foreignness, counts, token, int64(-1), row[:11])
        right, far_right = _describe_side(tokens, guesses, foreignness, counts, last_token, int64(1), row[11:22])
        row[10] = _is_glue(points, characters, int64(tokens.starts[token] - 1))
        row[21] = _is_glue(points, characters, int64(tokens.ends[last_token]))
        length, case = tokens.ends[last_token] - tokens.starts[token], telling_case(tokens, token)
        row[22 + case] = 1
        row[27], row[28], row[29] = min(length, 20) / 6 - 1, 3 / length, last_token != token
        row[30], row[31] = channel.attack, foreignness[token] / 3
        unknown_likelihood = 0.0
        for at in range(token, last_token + 1):
            place = sources.places[at]
            if place != NONE:
                unknown_likelihood += sources.unknown_features[place, LOG_LIKELIHOOD]
                row[32], row[33] = 1, unknown_likelihood / 5 + 4
                for column in range(2, UNKNOWN_FEATURES):
                    row[32 + column] = sources.unknown_features[place, column]
                for column in range(TRIGRAMS_PER_WORD):
                    out.letter_trigrams[doubt, column] = trigrams[place, column]

        kept_estimate = kept_fit = 0.0
        for candidate in range(starts[doubt], starts[doubt + 1]):
            first, second = int64(words[candidate, 0]), int64(words[candidate, 1])
            features, slot = out.candidate_features[candidate], candidate - starts[doubt]
            bigram_fit, trigram_fit = _describe_fit(
                counts, far_left, left, first, second, right, far_right, features[20:]
            )
            fit = FIT_WEIGHT * bigram_fit + 0.5 * trigram_fit
            prior = likelihood(counts.words, first, NONE if second == UNKNOWN else second, case)
            if slot == 0:
                prior += unknown_likelihood
                kept_estimate, kept_fit = prior + fit, fit
                features[2] = 1
            else:
                chance = slip(details, int64(candidate), channel)
                features[0], features[1] = (prior + fit + chance - kept_estimate) / ESTIMATE_SCALE, (fit - kept_fit) / 5
                features[3], features[4] = chance / 5 + 1, details[candidate, HUMAN_COST] / (5 * STEPS_PER_NAT) - 1
                features[5] = details[candidate, UNIFORM_COST] / (10 * STEPS_PER_NAT) - 1
                features[6 + min(details[candidate, DISTANCE], 3)] = 1
                for bit in range(5):
                    features[10 + bit] = details[candidate, MARKS] >> bit & 1
            features[6], features[15] = second != NONE, prior / 5 + 2
            if first != UNKNOWN:
                features[16] = counts.words[first, LOG_PRIOR] / 4 + 3
                features[17] = counts.words[first, LOG_COUNT] / 4 - 1
                features[18], features[19] = counts.words[first, CAPITALISED], flags[first] & IN_WORD_LIST != 0
            out.candidate_ids[candidate, 0], out.candidate_ids[candidate, 1] = (
                first,
                first if second == NONE else second,
            )
            out.candidate_places[candidate, 0], out.candidate_places[candidate, 1] = doubt, slot
        kept = out.candidate_features[starts[doubt]]
        for column in range(5):
            row[42 + column] = kept[15 + column]
        row[47] = kept_fit / 5
    return out
