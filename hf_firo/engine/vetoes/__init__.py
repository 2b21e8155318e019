"""The vetoes: the one step that removes edges which would change what a text says.

A veto returns the edge, a safer edge for the same span, or None to keep the span as it is written.
"""

from collections.abc import Callable

from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.vetoes.abuse import refuse_invented_abuse, refuse_laundering
from hf_firo.engine.vetoes.anagrams import keep_letter_order
from hf_firo.engine.vetoes.innocent import keep_innocent
from hf_firo.engine.vetoes.negations import keep_negations
from hf_firo.engine.vetoes.numbers import keep_digits, keep_units
from hf_firo.engine.vetoes.opposites import settle_by_spelling
from hf_firo.engine.vetoes.own_words import limit_own_words
from hf_firo.engine.vetoes.sentence import (
    keep_abbreviations,
    keep_elisions,
    keep_presented,
    keep_spaced_contractions,
    keep_unfinished,
)

VETOES: tuple[Callable[[Edge, Lattice], Edge | None], ...] = (
    keep_letter_order,
    settle_by_spelling,
    keep_negations,
    keep_units,
    keep_digits,
    limit_own_words,
    keep_elisions,
    keep_spaced_contractions,
    keep_presented,
    keep_abbreviations,
    keep_unfinished,
    keep_innocent,
    refuse_invented_abuse,
    refuse_laundering,
)


def vetted(edge: Edge, lattice: Lattice) -> Edge | None:
    for veto in VETOES:
        if (allowed := veto(edge, lattice)) is None:
            return None
        edge = allowed
    return edge if edge.reading != edge.original else None
