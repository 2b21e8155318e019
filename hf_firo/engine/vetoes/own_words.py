"""A user's word replaces no unit, and no word whose accents or ending are its own."""

from hf_firo.engine.clusters.vocabulary import OWN
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.text.words import NUMBER, UNKNOWN

_MAX_UNIT_LENGTH = 5


def limit_own_words(edge: Edge, lattice: Lattice) -> Edge | None:
    analysis, lexicon = lattice.analysis, lattice.analysis.lexicon
    if not lexicon.own_spellings or edge.is_exact or not lexicon.space.flags[lattice.meant_word(edge)] & OWN:
        return edge
    ids, token = analysis.tokens.ids, analysis.spans[edge.doubt, 0]
    if ids[token - 1] == NUMBER and (len(edge.original) <= _MAX_UNIT_LENGTH or ids[token] != UNKNOWN):
        return None
    if edge.original.isascii() or analysis.noise.has_disguises or not lexicon.may_be_own(edge.original):
        return edge
    written, meant, accents = edge.written, edge.meant, lexicon.vocabulary.other_letters
    is_inner_slip = written[-1] == meant[-1] and abs(len(written) - len(meant)) < 2
    return edge if is_inner_slip and accents(written) == accents(meant) else None
