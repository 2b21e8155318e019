"""From a lattice to corrections."""

from itertools import islice

from hf_firo.engine.corrections import Alternative, Correction
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.lattice.path import best_path
from hf_firo.engine.vetoes import vetted


def _alternatives(lattice: Lattice, edge: Edge, top_k: int) -> list[Alternative]:
    allowed = (rival for rival in lattice.rivals(edge) if vetted(rival, lattice) is rival)
    return [{"replacement": rival.reading, "score": round(rival.chance, 4)} for rival in islice(allowed, top_k)]


def as_correction(edge: Edge) -> Correction:
    return {
        "start": edge.start,
        "end": edge.end,
        "original": edge.original,
        "replacement": edge.reading,
        "score": round(edge.chance, 4),
        "kind": edge.kind,
    }


def choose_corrections(lattice: Lattice, threshold: float, top_k: int = 0) -> list[Correction]:
    """In order, with offsets into the lattice's text."""
    edges = [vetted(edge, lattice) for edge in lattice.likely_edges(threshold) + lattice.analysis.exact]
    corrections = []
    for edge in best_path([edge for edge in edges if edge and (edge.is_exact or edge.chance >= threshold)]):
        correction = as_correction(edge)
        if top_k:
            correction["alternatives"] = _alternatives(lattice, edge, top_k)
        corrections.append(correction)
    return corrections
