"""The vetoes: the one step that removes edges which would change what a text says.

A veto returns the edge, a safer edge for the same span, or None to keep the span as it is written.
"""

from collections.abc import Callable

from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.vetoes.negations import keep_negations
from hf_firo.engine.vetoes.numbers import keep_digits, keep_units
from hf_firo.engine.vetoes.opposites import settle_by_spelling
from hf_firo.engine.vetoes.own_words import limit_own_words

VETOES: tuple[Callable[[Edge, Lattice], Edge | None], ...] = (
    settle_by_spelling,
    keep_negations,
    keep_units,
    keep_digits,
    limit_own_words,
)


def vetted(edge: Edge, lattice: Lattice) -> Edge | None:
    for veto in VETOES:
        if (allowed := veto(edge, lattice)) is None:
            return None
        edge = allowed
    return edge if edge.reading != edge.original else None
