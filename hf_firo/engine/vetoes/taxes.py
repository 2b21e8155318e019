"""A tax is the log of how much worse one kind of wrong change is than a typo that stays."""

from math import exp

from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST
from hf_firo.engine.features.counts import CAPITALISED
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice

_RARE_LOG_PRIOR, _NAME_SHARE = -13.0, 0.5


def taxed(edge: Edge, tax: float) -> Edge | None:
    """The edge, if its log-odds of being right are above the tax."""
    return edge if edge.chance > (1 - edge.chance) * exp(tax) else None


def is_ordinary(edge: Edge, lattice: Lattice) -> bool:
    """Whether what is written is everyday words, which are nearly always meant."""
    lexicon = lattice.analysis.lexicon
    for word in map(lexicon.vocabulary.ids.get, edge.written.split()):
        if not word or not lexicon.space.flags[word] & IN_WORD_LIST:
            return False
        is_name = lexicon.counts.words[word, CAPITALISED] > _NAME_SHARE and edge.original.islower()
        if is_name or lexicon.space.log_priors[word] < _RARE_LOG_PRIOR:
            return False
    return True
