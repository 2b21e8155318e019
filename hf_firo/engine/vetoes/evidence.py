"""What vetoes ask of an edge's surroundings: is anything else in disguise, and has anyone ever written this word?"""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter
from weakref import WeakKeyDictionary

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.corrections import DISGUISE
from hf_firo.engine.features.unknown_words import LOG_ABSENT, Evidence, log_frequencies
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.text.characters import fold

_REACH, _LIKELY = 48, 0.6
_EXACT_IN_ORDER: WeakKeyDictionary[Lattice, list[Edge]] = WeakKeyDictionary()
_start = attrgetter("start")


@kernel
def _log_frequency(evidence: Evidence, hashes: np.ndarray, token: int) -> float:
    home, abroad = log_frequencies(evidence, hashes[token])
    return max(home, abroad)


def log_frequency(edge: Edge, lattice: Lattice) -> float:
    """Of what is written, in the language where it is commonest. It is LOG_ABSENT unless that is one word."""
    analysis = lattice.analysis
    token = int(analysis.tokens.starts.searchsorted(np.int32(edge.start), "right")) - 1
    if analysis.tokens.ends.item(token) != edge.end:
        return LOG_ABSENT
    word = analysis.lexicon.vocabulary.ids.get(fold(edge.original))
    at_home = analysis.lexicon.space.log_priors.item(word) if word else LOG_ABSENT
    return max(at_home, _log_frequency(analysis.lexicon.evidence, analysis.tokens.hashes, token))


def _likely_changes(lattice: Lattice, begin: int, end: int) -> Iterator[Edge]:
    """Those that start within a stretch of the text."""
    analysis, starts = lattice.analysis, lattice.analysis.candidates.starts
    first = bisect_left(analysis.spans, begin, key=lambda span: analysis.tokens.starts.item(span.item(0)))
    for doubt in range(first, len(analysis.spans)):
        if analysis.tokens.starts.item(analysis.spans.item(doubt, 0)) >= end:
            break
        best = starts.item(doubt) + int(lattice.chances[starts.item(doubt) : starts.item(doubt + 1)].argmax())
        if lattice.chances.item(best) >= _LIKELY:
            yield lattice.edge(doubt, best)
    if (exact := _EXACT_IN_ORDER.get(lattice)) is None:
        exact = _EXACT_IN_ORDER[lattice] = sorted(analysis.exact, key=_start)
    yield from exact[bisect_left(exact, begin, key=_start) : bisect_left(exact, end, key=_start)]


def company(edge: Edge, lattice: Lattice, enough: int) -> int:
    """Two points for each other word nearby that is in disguise, and one for each typo, up to `enough`."""
    before, after = lattice.around(edge, _REACH)
    points = 0
    for other in _likely_changes(lattice, edge.start - len(before), edge.end + len(after)):
        if (other.end <= edge.start or other.start >= edge.end) and other.original != edge.original:
            points += 1 + (other.kind == DISGUISE)
            if points >= enough:
                return enough
    return points


def has_company(edge: Edge, lattice: Lattice) -> bool:
    return company(edge, lattice, 2) == 2
