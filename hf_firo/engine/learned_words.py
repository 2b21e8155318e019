"""A prior for the rare words that adapting has met in the user's own text.

In general text, an unknown word beside a rare one is mostly another rare word or name, so the network leaves it. A
domain keeps coming back to its own few, and there it is mostly a typo.
"""

import numpy as np

from hf_firo.engine.clusters.members import DISTANCE, NONE
from hf_firo.engine.clusters.vocabulary import LEARNED, OWN
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import TITLE, UNKNOWN, UPPER

# In nats. Fitted on the domains of benchmarks/domains.py.
_PRIOR, _MORE_FOR_A_NAME = 4.0, 2.0
# Shorter words, and acronyms, are one edit apart by chance.
_MIN_LENGTH = 4


def favour_learned_words(analysis: Analysis) -> None:
    """Raise the bias of each that is one edit from an unknown word, unless that may be a form of it."""
    lexicon, tokens, (starts, words, details) = analysis.lexicon, analysis.tokens, analysis.candidates
    is_learned = lexicon.space.flags[words[:, 0]] & (LEARNED | OWN) == LEARNED
    if not is_learned.any():
        return
    rows = np.flatnonzero(is_learned & (words[:, 1] == NONE) & (details[:, DISTANCE] == 1))
    doubts = starts.searchsorted(rows, side="right") - 1
    first, last = analysis.spans[doubts].T
    is_open = (first == last) & (tokens.ids[first] == UNKNOWN) & (tokens.cases[first] != UPPER)
    for row, token in zip(rows[is_open].tolist(), first[is_open].tolist(), strict=True):
        written = fold(analysis.page.text[tokens.starts[token] : tokens.ends[token]])
        meant = lexicon.vocabulary.words[words[row, 0]]
        is_form = written[:-1] == meant and written[-1] in lexicon.settings["suffixes"]
        if len(written) >= _MIN_LENGTH and not is_form:
            analysis.inputs["candidate_bias"][row] += _PRIOR + _MORE_FOR_A_NAME * (tokens.cases[token] == TITLE)
