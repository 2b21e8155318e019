"""From the made-up noise that a model was trained on to the noise of real writers.

Training shows each kind of change often enough to learn it, not as often as it is needed. A prior is the log of that
ratio, and is added to the logits of its kind. A model's folder holds a prior for each noise and kind.
"""

from collections.abc import Mapping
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
    ONLY_REPEATS,
    SAME_SOUND,
    SHUFFLE,
    TRICKS,
    Clusters,
)
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, OWN
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.columns import CANDIDATE, ESTIMATE_SCALE, WORD, numbered
from hf_firo.engine.features.counts import LOG_COUNT
from hf_firo.engine.learned_words import favour_learned_words
from hf_firo.engine.noises import NOISES
from hf_firo.engine.text.words import MIXED, TITLE, UNKNOWN, Tokens

# Every candidate is one of these changes, of a word that the vocabulary has or of one that it lacks.
CHANGES = ("respelling", "of_capitalised", "known_misspelling", "apostrophe", "spacing", "disguise")
KINDS = (
    *(f"{word}_{change}" for word in ("known", "unknown") for change in CHANGES),
    # It may be any of these as well.
    "several_edits",
    "several_edits_to_rare",  # what is several edits from a rare word is mostly another rare word
    "known_unlisted",  # no word list has what is written
    "known_short",
    "known_without_ending",
    "known_homophone",
    "one_edit",  # of an unknown word, as are the next three
    "one_edit_evident",  # with an overwhelming estimate, as a domain's phrases give
    "one_edit_mixed_case",
    "one_edit_in_code",
    "only_repeats",  # of an unknown word, as is the next
    "split",
    "abuse",
    "named",  # a list of names has the unknown word
    "risky",  # it writes another word for what may well be a word or a name, and no word nearby is a typo
)
_CHANGE, _KIND, _UNKNOWN_CHANGES = numbered(CHANGES), numbered(KINDS), len(CHANGES)
_SHORT_LENGTH, _EVIDENT_ESTIMATE, _RARE_LOG_COUNT = 3, 13 / ESTIMATE_SCALE, 5.0
# Whoever writes more capitals than a phone adds of itself would give one to a name.
_SEVERAL_CAPITALS = 0.5
# In place of the priors, for a user's word that the corpus has too seldom to speak for it.
_OWN_WORD_PRIOR = 4.0

# For each noise, a value for each of KINDS.
Priors = Mapping[str, np.ndarray]


def priors_of(saved: Any) -> Priors:
    """From a model folder's table. A prior that it does not name is 0."""
    if not isinstance(saved, Mapping) or not all(
        noise in NOISES
        and isinstance(row, Mapping)
        and all(kind in KINDS and isinstance(value, int | float) and isfinite(value) for kind, value in row.items())
        for noise, row in saved.items()
    ):
        raise ValueError(
            f"Expected the priors to map some of {list(NOISES)} to numbers for some of {list(KINDS)}, got {saved!r}."
        )
    return {noise: np.array([saved.get(noise, {}).get(kind, 0) for kind in KINDS], np.float32) for noise in NOISES}


@kernel
def _weigh(
    candidates: Clusters,
    spans: np.ndarray,
    tokens: Tokens,
    in_code: np.ndarray,
    word_features: np.ndarray,
    features: np.ndarray,
    flags: np.ndarray,
    statistics: np.ndarray,
    has_disguises: bool,
    priors: np.ndarray,
    biases: np.ndarray,
) -> np.ndarray:
    """Add each candidate's priors to its bias. Returns its kinds, a bit for each."""
    starts, words, details = candidates
    kinds = np.zeros(len(words), dtype=np.int64)
    for doubt in range(len(spans)):
        kept = starts[doubt]
        is_unknown, first, last = words[kept, 0] == UNKNOWN, spans[doubt, 0], spans[doubt, 1]
        of_known = (flags[words[kept, 0]] & IN_WORD_LIST == 0) << _KIND.known_unlisted
        of_known |= (tokens.ends[last] - tokens.starts[first] <= _SHORT_LENGTH) << _KIND.known_short
        around = word_features[doubt]
        may_be_name = tokens.cases[first] >= TITLE or around[WORD.far_capitals] < _SEVERAL_CAPITALS
        is_alone, is_named = around[WORD.far_guessed] == 0, may_be_name and around[WORD.named] > 0
        for row in range(kept + 1, starts[doubt + 1]):
            marks, tricks, distance = details[row, MARKS], details[row, TRICKS], details[row, DISTANCE]
            is_rare, bits = statistics[words[row, 0], LOG_COUNT] < _RARE_LOG_COUNT, 0
            change = _CHANGE.of_capitalised if tokens.cases[first] >= TITLE else _CHANGE.respelling
            if marks & ONLY_APOSTROPHES:
                change = _CHANGE.apostrophe
            elif marks & LISTED:
                change = _CHANGE.known_misspelling
            elif words[row, 1] != NONE or words[kept, 1] != NONE:
                change = _CHANGE.spacing
            if is_unknown and change == _CHANGE.spacing:
                bits = (words[row, 1] != NONE) << _KIND.split
            elif is_unknown and distance == 1:
                bits = 1 << _KIND.one_edit | (tokens.cases[first] == MIXED) << _KIND.one_edit_mixed_case
                bits |= (features[row, CANDIDATE.estimate] > _EVIDENT_ESTIMATE) << _KIND.one_edit_evident
                bits |= in_code[tokens.starts[first]] << _KIND.one_edit_in_code
            bits |= (is_unknown and marks & ONLY_REPEATS != 0) << _KIND.only_repeats
            if has_disguises and (tricks & MASKED or (tricks & (SHUFFLE | NO_VOWELS) and distance > 1)):
                change = _CHANGE.disguise
            else:
                if distance > 1 and not marks & LISTED:
                    bits |= 1 << _KIND.several_edits | is_rare << _KIND.several_edits_to_rare
                if not is_unknown:
                    is_homophone = change == _CHANGE.known_misspelling and marks & SAME_SOUND != 0
                    bits |= of_known | (tricks & NO_ENDING != 0) << _KIND.known_without_ending
                    bits |= is_homophone << _KIND.known_homophone
            if change not in (_CHANGE.apostrophe, _CHANGE.disguise):
                may_be_right = not is_unknown or is_named or change in (_CHANGE.of_capitalised, _CHANGE.spacing)
                may_be_right |= change == _CHANGE.respelling and around[WORD.attested] > 0
                bits |= is_named << _KIND.named | (is_alone and may_be_right) << _KIND.risky
            kinds[row] = bits | (marks & ABUSE != 0) << _KIND.abuse | 1 << change + _UNKNOWN_CHANGES * is_unknown
            if is_unknown and is_rare and flags[words[row, 0]] & OWN:
                biases[row] += _OWN_WORD_PRIOR
                continue
            for bit in range(len(priors)):
                biases[row] += priors[bit] * (kinds[row] >> bit & 1)
    return kinds


def add_priors(analysis: Analysis, priors: np.ndarray) -> np.ndarray:
    """Add one noise's priors to the candidates' biases. Returns each candidate's kinds, a bit for each of KINDS."""
    lexicon, inputs = analysis.lexicon, analysis.inputs
    favour_learned_words(analysis)
    return _weigh(
        analysis.candidates,
        analysis.spans,
        analysis.tokens,
        analysis.page.in_code,
        inputs["word_features"],
        inputs["candidate_features"],
        lexicon.space.flags,
        lexicon.counts.words,
        analysis.noise.has_disguises,
        priors,
        inputs["candidate_bias"],
    )
