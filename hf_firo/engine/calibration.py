"""From the made-up noise that a model was trained on to the noise of real writers.

Training shows each kind of error often enough to learn it, not as often as it is made. Adding the log of the ratio
to a candidate's logit makes up for that. A model's folder holds its own shifts.
"""

from collections.abc import Mapping
from functools import lru_cache
from math import isfinite
from typing import Any

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.clusters.members import (
    ABUSE,
    DISTANCE,
    LISTED,
    MARKS,
    MASKED,
    NO_ENDING,
    NO_VOWELS,
    NONE,
    ONLY_APOSTROPHES,
    SAME_SOUND,
    SHUFFLE,
    TRICKS,
    Clusters,
)
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, OWN
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.columns import CANDIDATE, ESTIMATE_SCALE
from hf_firo.engine.features.counts import LOG_COUNT
from hf_firo.engine.settings import ATTACK, AUTO, HUMAN, OCR, QUERY, Channel
from hf_firo.engine.text.words import MIXED, TITLE, UNKNOWN, Tokens

CHANGES = ("respelling", "of_capitalised", "known_misspelling", "apostrophe", "spacing")
_RESPELLING, _OF_CAPITALISED, _KNOWN_MISSPELLING, _APOSTROPHE, _SPACING = range(len(CHANGES))
# A shift for each kind of change, of a word that the vocabulary has and of one that it lacks; and a further one for
# more than one edit.
HUMAN_SHIFTS = (*(f"{word}_{change}" for word in ("known", "unknown") for change in CHANGES), "several_edits")
# Further ones for a known word: that no word list has, of up to three letters, that lacks its ending, that sounds like
# a word which it is often taken for.
_OF_KNOWN = ("known_unlisted", "known_short", "known_without_ending", "known_homophone")
# A rare word is seldom meant by one that is several edits from it: that is another rare word.
# And the network underrates one edit of an unknown word whose estimate is overwhelming, as a domain's phrases make it.
_HUMAN_PRIORS = (*_OF_KNOWN, "several_edits_to_rare", "unknown_evident")
# For an unknown word that is one edit from a known one: kept, it is an attacker's free choice. So are its capitals,
# which would otherwise pass it off as an identifier.
_ATTACKED = ("attacked_one_edit", "attacked_mixed_case")
# For any change of a known and of an unknown word: under "human" with an attacker's noise_rate, and under other noises.
_BY_RATE = ("high_rate_known", "high_rate_unknown")
_BY_NOISE = ("query_known", "query_unknown", "attack_known", "attack_unknown")
# Under "attack": for an offensive candidate, and for one edit of an unknown word that looks like code.
_OF_ATTACKS = ("attack_abuse", "attack_hidden")
# People leave spaces out of queries far more often than out of prose.
_OF_QUERIES = ("query_spacing",)
_OF_TRICKS = ("attack_disguise", "auto_disguise", "scan")
SHIFTS = (*HUMAN_SHIFTS, *_HUMAN_PRIORS, *_ATTACKED, *_BY_RATE, *_BY_NOISE, *_OF_ATTACKS, *_OF_TRICKS, *_OF_QUERIES)
_SEVERAL_EDITS = SHIFTS.index("several_edits")
_UNLISTED, _SHORT, _WITHOUT_ENDING, _HOMOPHONE, _TO_RARE, _EVIDENT = map(SHIFTS.index, _HUMAN_PRIORS)
_ONE_EDIT, _MIXED_CASE = map(SHIFTS.index, _ATTACKED)
_HIGH_RATE, _, _QUERY, _, _ATTACK, _, _ABUSE, _HIDDEN = map(SHIFTS.index, _BY_RATE + _BY_NOISE + _OF_ATTACKS)
_DISGUISE, _, _SCAN = map(SHIFTS.index, _OF_TRICKS)
_QUERY_SPACING = SHIFTS.index("query_spacing")
_KINDS, _SHORT_LENGTH, _EVIDENT_ESTIMATE = len(CHANGES), 3, 13 / ESTIMATE_SCALE
# Format 1 stored none. Its one English model was fitted to these.
FORMAT_1_SHIFTS = dict(zip(HUMAN_SHIFTS, (-2.5, -3.5, -1.0, 1.0, 0.5, 0.5, -1.5, 1.5, 1.5, 0.0, 0.0), strict=True))
FORMAT_1_SHIFTS["attacked_one_edit"] = 2.0
# For a user's word that the corpus has too seldom to speak for it.
_OWN_WORD_BONUS, _RARE_LOG_COUNT = 4.0, 5.0

# A value for each of SHIFTS.
Calibration = tuple[float, ...]


def calibration_of(shifts: Mapping[str, Any]) -> Calibration:
    """A shift that is not named is 0."""
    if not isinstance(shifts, Mapping) or not all(
        name in SHIFTS and isinstance(value, int | float) and isfinite(value) for name, value in shifts.items()
    ):
        raise ValueError(f"Expected the calibration to map some of {list(SHIFTS)} to numbers, got {shifts!r}.")
    return tuple(float(shifts.get(name, 0)) for name in SHIFTS)


@lru_cache(maxsize=32)
def _weights(calibration: Calibration, channel: Channel) -> np.ndarray:
    """People's shifts fade out, and the attacker's in, as the channel's humanness falls. The others name a noise."""
    noise, humanness = channel.noise, channel.humanness
    factors = [humanness * (noise != OCR)] * len(HUMAN_SHIFTS + _HUMAN_PRIORS) + [1 - humanness] * len(_ATTACKED)
    factors += [(1 - humanness) * (noise == HUMAN)] * len(_BY_RATE)
    factors += [noise == one for one in (QUERY, QUERY, *[ATTACK] * 5, AUTO, OCR, QUERY)]
    return np.multiply(calibration, factors, dtype=np.float32)


@kernel
def _terms(
    candidates: Clusters,
    spans: np.ndarray,
    tokens: Tokens,
    in_code: np.ndarray,
    features: np.ndarray,
    flags: np.ndarray,
    statistics: np.ndarray,
    is_hostile: bool,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, a bit for each of SHIFTS that applies to it, and the sum of their weights."""
    starts, words, details = candidates
    terms, sums = np.zeros(len(words), dtype=np.int64), np.zeros(len(words), dtype=np.float32)
    for doubt in range(len(spans)):
        kept = starts[doubt]
        is_unknown, first, last = words[kept, 0] == UNKNOWN, spans[doubt, 0], spans[doubt, 1]
        is_short = tokens.ends[last] - tokens.starts[first] <= _SHORT_LENGTH
        of_known = (flags[words[kept, 0]] & IN_WORD_LIST == 0) << _UNLISTED | is_short << _SHORT
        for row in range(kept + 1, starts[doubt + 1]):
            marks, tricks, distance = details[row, MARKS], details[row, TRICKS], details[row, DISTANCE]
            kind = _OF_CAPITALISED if tokens.cases[first] >= TITLE else _RESPELLING
            if marks & ONLY_APOSTROPHES:
                kind = _APOSTROPHE
            elif marks & LISTED:
                kind = _KNOWN_MISSPELLING
            elif words[row, 1] != NONE or words[kept, 1] != NONE:
                kind = _SPACING
            bits = 1 << kind + _KINDS * is_unknown
            if distance > 1 and not marks & LISTED:
                bits |= 1 << _SEVERAL_EDITS | (statistics[words[row, 0], LOG_COUNT] < _RARE_LOG_COUNT) << _TO_RARE
            if not is_unknown:
                is_homophone = kind == _KNOWN_MISSPELLING and marks & SAME_SOUND != 0
                bits |= of_known | (tricks & NO_ENDING != 0) << _WITHOUT_ENDING | is_homophone << _HOMOPHONE
            if is_hostile and (tricks & MASKED or (tricks & (SHUFFLE | NO_VOWELS) and distance > 1)):
                bits = 0b11 << _DISGUISE
            if is_unknown and distance == 1 and kind != _SPACING:
                bits |= 1 << _ONE_EDIT | (tokens.cases[first] == MIXED) << _MIXED_CASE
                bits |= (features[row, CANDIDATE.estimate] > _EVIDENT_ESTIMATE) << _EVIDENT
                bits |= in_code[tokens.starts[first]] << _HIDDEN
            bits |= (is_unknown and kind == _SPACING and words[row, 1] != NONE) << _QUERY_SPACING
            bits |= (marks & ABUSE != 0) << _ABUSE
            terms[row] = bits | (1 << _HIGH_RATE | 1 << _QUERY | 1 << _ATTACK) << is_unknown | 1 << _SCAN
            for bit in range(len(weights)):
                sums[row] += weights[bit] * (terms[row] >> bit & 1)
    return terms, sums


def _terms_of(analysis: Analysis, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    of_words, is_hostile = (analysis.lexicon.space.flags, analysis.lexicon.counts.words), analysis.channel.is_hostile
    evidence = analysis.page.in_code, analysis.inputs["candidate_features"]
    return _terms(analysis.candidates, analysis.spans, analysis.tokens, *evidence, *of_words, is_hostile, weights)


def shift_terms(analysis: Analysis) -> np.ndarray:
    """[candidates, SHIFTS]: whether each shift applies."""
    terms, _ = _terms_of(analysis, np.zeros(0, dtype=np.float32))
    return terms[:, None] >> np.arange(len(SHIFTS)) & 1


def calibrate(analysis: Analysis, calibration: Calibration) -> Analysis:
    """Add to each candidate's bias the shifts that apply to it."""
    channel, lexicon = analysis.channel, analysis.lexicon
    if not len(analysis.spans):
        return analysis
    terms, shifts = _terms_of(analysis, _weights(calibration, channel))
    if lexicon.own_spellings:
        words = analysis.candidates.words[:, 0]
        is_rare = (lexicon.counts.words[words, LOG_COUNT] < _RARE_LOG_COUNT) & (lexicon.space.flags[words] & OWN != 0)
        shifts[is_rare & (terms >> _QUERY + 1 & 1 != 0)] = _OWN_WORD_BONUS
    analysis.inputs["candidate_bias"] += shifts
    return analysis
