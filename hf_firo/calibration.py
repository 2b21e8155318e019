"""From the made-up noise that a model was trained on to the noise of real writers.

Training shows each kind of error often enough to learn it, not as often as people make it. Adding the log of the
ratio to a candidate's logit makes up for that. An attacker's noise is as in training, and needs no such shift.
"""

import numpy as np

from hf_firo.clusters.ranking import LISTED, MARKS, NONE, ONLY_APOSTROPHES
from hf_firo.clusters.vocabulary import OWN
from hf_firo.features.analysis import Analysis
from hf_firo.features.counts import LOG_COUNT
from hf_firo.text.words import UNKNOWN

OTHER, IS_LISTED, APOSTROPHE, SPACING = range(4)
# By kind of change, for a word that the vocabulary has and for one that it lacks.
_SHIFTS = np.array([[-1.0, 0.0, 1.0, 1.0], [0.5, 1.5, 1.0, 1.0]], dtype=np.float32)
# For a user's word that the corpus has too seldom to speak for it.
_OWN_WORD_BONUS, _RARE_LOG_COUNT = 3.0, 5.0


def change_kinds(analysis: Analysis) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate: whether the word that it would replace is unknown, and what kind of change it is."""
    starts, words, details = analysis.candidates
    kept, marks = words[starts[analysis.inputs["candidate_places"][:, 0]]], details[:, MARKS]
    kinds = np.where(marks & ONLY_APOSTROPHES, APOSTROPHE, np.where(marks & LISTED, IS_LISTED, OTHER))
    kinds[(words[:, 1] != NONE) | (kept[:, 1] != NONE)] = SPACING
    return (kept[:, 0] == UNKNOWN).view(np.int8), kinds


def calibrate(analysis: Analysis, human_share: float) -> None:
    """Shift the bias of each candidate that is a change."""
    is_unknown, kinds = change_kinds(analysis)
    shifts = _SHIFTS[is_unknown, kinds] * np.float32(human_share)
    if analysis.lexicon.own_spellings:
        words, lexicon = analysis.candidates.words[:, 0], analysis.lexicon
        is_rare = lexicon.counts.words[words, LOG_COUNT] < _RARE_LOG_COUNT
        shifts[is_rare & (is_unknown == 1) & (lexicon.space.flags[words] & OWN != 0)] += _OWN_WORD_BONUS
    analysis.inputs["candidate_bias"] += shifts * (analysis.inputs["candidate_places"][:, 1] > 0)
