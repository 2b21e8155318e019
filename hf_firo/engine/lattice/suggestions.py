"""The likeliest paths through a lattice, each with its chance: what "did you mean" offers."""

from bisect import bisect_right
from collections.abc import Iterator
from heapq import nlargest
from math import exp
from operator import attrgetter, itemgetter

import numpy as np

from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.lattice.path import best_path
from hf_firo.engine.vetoes import vetted

LEAST_CHANCE = 1e-4

# A path's last edge, and the path before that.
_Path = tuple[Edge, "_Path"] | None


def _edges_of(path: _Path) -> list[Edge]:
    edges = []
    while path:
        edge, path = path
        edges.append(edge)
    return edges


def likeliest_paths(lattice: Lattice, count: int) -> Iterator[tuple[float, list[Edge]]]:
    """The likeliest first. A vetoed edge is on none, but keeps its share of the chances."""
    edges = sorted(lattice.edges(LEAST_CHANCE), key=attrgetter("end"))
    ends = [edge.end for edge in edges]
    # For the first so many edges: the log-sum of all paths, and the best paths with their weights.
    totals = [0.0]
    best: list[list[tuple[float, _Path]]] = [[(0.0, None)]]
    for edge in edges:
        before = bisect_right(ends, edge.start)
        totals.append(np.logaddexp(totals[-1], totals[before] + edge.weight))
        reachable = best[before] if vetted(edge, lattice) is edge else []
        taken = [(weight + edge.weight, (edge, path)) for weight, path in reachable]
        best.append(nlargest(count, [*best[-1], *taken], key=itemgetter(0)))

    exact = best_path([allowed for edge in lattice.analysis.exact if (allowed := vetted(edge, lattice))])
    for weight, path in best[-1]:
        scored, is_read = _edges_of(path), np.zeros(len(lattice.text), bool)
        for edge in scored:
            is_read[edge.start : edge.end] = True
        others = [edge for edge in exact if not is_read[edge.start : edge.end].any()]
        yield exp(weight - totals[-1]), sorted(scored + others, key=attrgetter("start"))
