"""From the made-up noise that a model was trained on to the noise of real writers.

Training shows each kind of error often enough to learn it, not as often as it is made. Adding the log of the ratio
to a candidate's logit makes up for that. docs/results.md says what the shifts were fitted on. An attacker's noise is
as in training, and needs only one.
"""

import numpy as np

from hf_firo.engine.clusters.ranking import DISTANCE, LISTED, MARKS, NONE, ONLY_APOSTROPHES
from hf_firo.engine.clusters.vocabulary import OWN
from hf_firo.engine.features.analysis import MAX_ATTACK_SHARE, Analysis, noise_channel
from hf_firo.engine.features.counts import LOG_COUNT
from hf_firo.engine.text.words import TITLE, UNKNOWN

_RESPELLING, _OF_CAPITALISED, _KNOWN_MISSPELLING, _APOSTROPHE, _SPACING = range(5)
# By those kinds of change, for a word that the vocabulary has and for one that it lacks.
_HUMAN_SHIFTS = np.array([[-2.5, -3.5, -1.0, 1.0, 0.5], [0.5, -1.5, 1.5, 1.5, 0.0]], dtype=np.float32)
_HUMAN_THRESHOLD = 0.5
# For an unknown word that is one edit from a known one. Kept, it is an attacker's free choice.
_ATTACK_SHIFT = 2.0
# For a user's word that the corpus has too seldom to speak for it.
_OWN_WORD_BONUS, _RARE_LOG_COUNT = 4.0, 5.0


def _humanness(noise_rate: float) -> float:
    """1 at the noise rates of human writing, falling to 0 at those of an attack."""
    return 1 - noise_channel(noise_rate).attack / MAX_ATTACK_SHARE


def default_threshold(noise_rate: float) -> float:
    """A person's typo reads better than a wrong guess. An attacker's does not, so there the best guess is taken."""
    return _HUMAN_THRESHOLD * _humanness(noise_rate)


def _change_kinds(analysis: Analysis) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate: whether the word that it would replace is unknown, and what kind of change it is."""
    starts, words, details = analysis.candidates
    doubts = analysis.inputs["candidate_places"][:, 0]
    kept, marks = words[starts[doubts]], details[:, MARKS]
    kinds = np.where(analysis.tokens.cases[analysis.spans[doubts, 0]] >= TITLE, _OF_CAPITALISED, _RESPELLING)
    kinds[(words[:, 1] != NONE) | (kept[:, 1] != NONE)] = _SPACING
    kinds[marks & LISTED != 0] = _KNOWN_MISSPELLING
    kinds[marks & ONLY_APOSTROPHES != 0] = _APOSTROPHE
    return (kept[:, 0] == UNKNOWN).view(np.int8), kinds


def calibrate(analysis: Analysis, noise_rate: float) -> None:
    """Shift the bias of each candidate that is a change."""
    is_unknown, kinds = _change_kinds(analysis)
    shifts = _HUMAN_SHIFTS[is_unknown, kinds] * _humanness(noise_rate)
    is_one_edit = (analysis.candidates.details[:, DISTANCE] == 1) & (kinds != _SPACING)
    shifts += (is_one_edit & is_unknown) * np.float32(_ATTACK_SHIFT * (1 - _humanness(noise_rate)))
    if analysis.lexicon.own_spellings:
        words, lexicon = analysis.candidates.words[:, 0], analysis.lexicon
        is_rare = lexicon.counts.words[words, LOG_COUNT] < _RARE_LOG_COUNT
        shifts[is_rare & (is_unknown == 1) & (lexicon.space.flags[words] & OWN != 0)] = _OWN_WORD_BONUS
    analysis.inputs["candidate_bias"] += shifts * (analysis.inputs["candidate_places"][:, 1] > 0)
