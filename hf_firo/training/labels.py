"""The right candidate of each doubt, from the slips that were made."""

from collections.abc import Sequence

import numpy as np

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import BOUNDARY, FIXED
from hf_firo.model.network import IGNORED
from hf_firo.noise.corruption import Slip


def _repaired(text: str, start: int, end: int, slips: Sequence[Slip]) -> str:
    pieces = []
    for slip in slips:
        pieces += [fold(text[start : slip.start]), slip.right]
        start = slip.end
    return "".join([*pieces, fold(text[start:end])])


def _without_clitic(slip: Slip, text: str, starts: set[int]) -> Slip:
    """An unknown word is cut from its 's, and then the stem alone is wrong."""
    stem, apostrophe, tail = slip.right.rpartition("'")
    cut = slip.end - len(tail) - 1
    if apostrophe and cut > slip.start and cut in starts and fold(text[cut : slip.end]) == apostrophe + tail:
        return Slip(slip.start, cut, stem)
    return slip


def labels_of(analysis: Analysis, slips: Sequence[Slip]) -> np.ndarray:
    """The slot of each doubt's right candidate. It is 0, to keep, if the text is right or no candidate is."""
    ids, (starts, words, _) = analysis.lexicon.vocabulary.ids, analysis.candidates
    begins, ends = analysis.tokens.starts[analysis.spans[:, 0]], analysis.tokens.ends[analysis.spans[:, 1]]
    starts_of_tokens = set(analysis.tokens.starts[analysis.tokens.kinds == FIXED].tolist())
    slips = [_without_clitic(slip, analysis.text, starts_of_tokens) if "'" in slip.right else slip for slip in slips]
    # A last row past the end of the text spares the searches a special case.
    bounds = np.array([*(slip[:2] for slip in slips), (len(analysis.text) + 1,) * 2], dtype=np.int64)
    firsts, afters = bounds[:, 1].searchsorted(begins, side="right"), bounds[:, 0].searchsorted(ends)
    overlaps = firsts < afters
    holds = overlaps & (bounds[firsts, 0] >= begins) & (bounds[afters - 1, 1] <= ends)
    gold = np.full((len(begins), words.shape[1]), NONE, dtype=np.int32)
    [chosen] = holds.nonzero()
    for doubt, begin, end, first, after in zip(
        *(column.tolist() for column in (chosen, begins[chosen], ends[chosen], firsts[chosen], afters[chosen])),
        strict=True,
    ):
        right = _repaired(analysis.text, begin, end, slips[first:after]).split(" ")
        if len(right) <= words.shape[1]:
            gold[doubt, : len(right)] = [ids.get(word, BOUNDARY) for word in right]
    labels = np.zeros(len(begins), dtype=np.int64)
    if "pairs" in analysis.lexicon.without_readers:
        # Without features of the spans around it, a piece of a wrong word has no answer.
        labels[overlaps & ~holds & (analysis.spans[:, 0] == analysis.spans[:, 1])] = IGNORED
    doubts = np.repeat(np.arange(len(labels)), np.diff(starts))
    [rows] = (words[:, 0] == gold[doubts, 0]).nonzero()
    rows = rows[(words[rows] == gold[doubts[rows]]).all(1)]
    labels[doubts[rows]] = rows - starts[doubts[rows]]
    return labels
