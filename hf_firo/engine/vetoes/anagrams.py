"""A disguise that spells a word is that word, however well an anagram would fit: v i l e is not evil."""

from dataclasses import replace

from hf_firo.engine.clusters.members import DISTANCE, SHUFFLE, TRICKS
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice

_PLAUSIBLE = 0.02


def keep_letter_order(edge: Edge, lattice: Lattice) -> Edge | None:
    if edge.is_exact or edge.original.isalpha() or not lattice.detail(edge, TRICKS) & SHUFFLE:
        return edge
    flags = lattice.analysis.lexicon.space.flags
    for rival in lattice.rivals(edge, _PLAUSIBLE):
        is_word = " " not in rival.reading and flags[lattice.meant_word(rival)] & IN_WORD_LIST
        if is_word and not lattice.detail(rival, DISTANCE):
            return replace(rival, chance=min(edge.chance + rival.chance, 1.0), weight=edge.weight)
    return edge
