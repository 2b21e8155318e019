"""From the made-up noise that a model was trained on to the noise of real writers.

Training shows each kind of error often enough to learn it, not as often as it is made. Adding the log of the ratio
to a candidate's logit makes up for that. A model's folder holds its own shifts.
"""

from collections.abc import Mapping
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.clusters.members import DISTANCE, LISTED, MARKS, NONE, ONLY_APOSTROPHES
from hf_firo.engine.clusters.vocabulary import OWN
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.counts import LOG_COUNT
from hf_firo.engine.settings import OCR, QUERY
from hf_firo.engine.text.words import TITLE, UNKNOWN

CHANGES = ("respelling", "of_capitalised", "known_misspelling", "apostrophe", "spacing")
_RESPELLING, _OF_CAPITALISED, _KNOWN_MISSPELLING, _APOSTROPHE, _SPACING = range(len(CHANGES))
# A shift for each kind of change, of a word that the vocabulary has and of one that it lacks.
HUMAN_SHIFTS = tuple(f"{word}_{change}" for word in ("known", "unknown") for change in CHANGES)
# For an unknown word that is one edit from a known one. Kept, it is an attacker's free choice.
_ATTACK_SHIFT = "attacked_one_edit"
_QUERY_SHIFTS = ("query_known", "query_unknown")
SHIFTS = (*HUMAN_SHIFTS, _ATTACK_SHIFT, *_QUERY_SHIFTS)
# Format 1 stored none. Its one English model was fitted to these.
FORMAT_1_SHIFTS = dict(zip(SHIFTS, (-2.5, -3.5, -1.0, 1.0, 0.5, 0.5, -1.5, 1.5, 1.5, 0.0, 2.0), strict=False))
# For a user's word that the corpus has too seldom to speak for it.
_OWN_WORD_BONUS, _RARE_LOG_COUNT = 4.0, 5.0


class Calibration(NamedTuple):
    """Each table has a row for known and one for unknown words, and a column for each of CHANGES."""

    human: np.ndarray
    query: np.ndarray
    attack: float

    @classmethod
    def of(cls, shifts: Mapping[str, Any]) -> "Calibration":
        """A shift that is not named is 0."""
        if not isinstance(shifts, Mapping) or not all(
            name in SHIFTS and isinstance(value, int | float) and isfinite(value) for name, value in shifts.items()
        ):
            raise ValueError(f"Expected the calibration to map some of {list(SHIFTS)} to numbers, got {shifts!r}.")
        human = np.array([shifts.get(name, 0) for name in HUMAN_SHIFTS], dtype=np.float32).reshape(2, -1)
        query = np.array([[shifts.get(name, 0)] * len(CHANGES) for name in _QUERY_SHIFTS], dtype=np.float32)
        return cls(human, query, float(shifts.get(_ATTACK_SHIFT, 0)))


@kernel
def _change_kinds(
    starts: np.ndarray, words: np.ndarray, details: np.ndarray, spans: np.ndarray, cases: np.ndarray
) -> np.ndarray:
    kinds = np.empty(len(words), dtype=np.int64)
    for doubt in range(len(spans)):
        kept = starts[doubt]
        kinds[kept] = NONE
        for row in range(kept + 1, starts[doubt + 1]):
            kind = _OF_CAPITALISED if cases[spans[doubt, 0]] >= TITLE else _RESPELLING
            if details[row, MARKS] & ONLY_APOSTROPHES:
                kind = _APOSTROPHE
            elif details[row, MARKS] & LISTED:
                kind = _KNOWN_MISSPELLING
            elif words[row, 1] != NONE or words[kept, 1] != NONE:
                kind = _SPACING
            kinds[row] = kind + len(CHANGES) * (words[kept, 0] == UNKNOWN)
    return kinds


def change_kinds(analysis: Analysis) -> np.ndarray:
    """For each candidate, the place of its shift in HUMAN_SHIFTS; NONE for those that keep."""
    return _change_kinds(*analysis.candidates, analysis.spans, analysis.tokens.cases)


def calibrate(analysis: Analysis, calibration: Calibration) -> Analysis:
    """bias += h * shift + (1 - h) * attack shift, for each change, where h is the channel's humanness."""
    channel, lexicon = analysis.channel, analysis.lexicon
    if not len(analysis.spans):
        return analysis
    kinds, humanness = change_kinds(analysis), channel.humanness
    is_query = channel.noise == QUERY and lexicon.reads_spans
    # The last entry serves the candidates that keep.
    table = np.zeros(len(HUMAN_SHIFTS) + 1, dtype=np.float32)
    if channel.noise != OCR:
        table[:-1] = humanness * (calibration.query if is_query else calibration.human).ravel()
    shifts = table[kinds]
    if humanness < 1:
        is_one_edit = (analysis.candidates.details[:, DISTANCE] == 1) & (kinds != len(CHANGES) + _SPACING)
        shifts += (is_one_edit & (kinds >= len(CHANGES))) * np.float32(calibration.attack * (1 - humanness))
    if lexicon.own_spellings:
        words = analysis.candidates.words[:, 0]
        is_rare = (lexicon.counts.words[words, LOG_COUNT] < _RARE_LOG_COUNT) & (lexicon.space.flags[words] & OWN != 0)
        shifts[is_rare & (kinds >= len(CHANGES))] = _OWN_WORD_BONUS
    analysis.inputs["candidate_bias"] += shifts
    return analysis
