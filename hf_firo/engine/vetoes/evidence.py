"""What vetoes ask of an edge's surroundings: is anything else in disguise, and has anyone ever written this word?"""

from bisect import bisect_left
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.corrections import DISGUISE
from hf_firo.engine.features.unknown_words import LOG_ABSENT, Evidence, log_frequencies
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice

_REACH, _LIKELY, _MAX_SYMBOL = 48, 0.6, 2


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
    word = analysis.lexicon.vocabulary.ids.get(edge.written)
    at_home = analysis.lexicon.space.log_priors.item(word) if word else LOG_ABSENT
    return max(at_home, _log_frequency(analysis.lexicon.evidence, analysis.tokens.hashes, token))


class _Changes:
    """The likely changes of a lattice, by their starts. Only those that are asked for are put into words."""

    def __init__(self, lattice: Lattice) -> None:
        analysis, starts = lattice.analysis, lattice.analysis.candidates.starts
        [rows] = (lattice.chances >= _LIKELY).nonzero()
        doubts = starts.searchsorted(rows, "right") - 1
        places = analysis.tokens.starts[analysis.spans[doubts, 0]].tolist()
        self._edges: list[Edge | tuple[int, int]] = [*zip(doubts.tolist(), rows.tolist(), strict=True), *analysis.exact]
        places += [edge.start for edge in analysis.exact]
        self._order = sorted(range(len(places)), key=places.__getitem__)
        self._starts = sorted(places)

    def between(self, begin: int, end: int, lattice: Lattice) -> Iterator[Edge]:
        for place in self._order[bisect_left(self._starts, begin) : bisect_left(self._starts, end)]:
            if isinstance(edge := self._edges[place], tuple):
                edge = self._edges[place] = lattice.edge(*edge)
            yield edge


_CHANGES: WeakKeyDictionary[Lattice, _Changes] = WeakKeyDictionary()


def _belong_together(word: str, other: str) -> bool:
    """The parts of a name have their accents together, and a formula its Greek letters."""
    if word.isascii() or other.isascii():
        return False
    return (word.istitle() and other.istitle()) or max(len(word), len(other)) <= _MAX_SYMBOL


def company(edge: Edge, lattice: Lattice, enough: int) -> int:
    """Two points for each other word nearby that is in disguise, and one for each typo, up to `enough`."""
    if (changes := _CHANGES.get(lattice)) is None:
        changes = _CHANGES[lattice] = _Changes(lattice)
    (before, after), points = lattice.around(edge, _REACH), 0
    for other in changes.between(edge.start - len(before), edge.end + len(after), lattice):
        if (other.end <= edge.start or other.start >= edge.end) and other.original != edge.original:
            points += 0 if _belong_together(edge.original, other.original) else 1 + (other.kind == DISGUISE)
            if points >= enough:
                return enough
    return points


def has_company(edge: Edge, lattice: Lattice) -> bool:
    return company(edge, lattice, 2) == 2
