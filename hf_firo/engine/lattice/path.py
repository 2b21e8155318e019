"""The one search that settles overlaps: the edges, none overlapping, with the greatest sum of weights."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from hf_firo.engine.lattice.edges import Edge

# Far more than any log-odds. The network saw an exact edge's word, so an edge that holds it has its weight as well.
_EXACT_WEIGHT = 1e6


def _best_of_chain(chain: list[Edge]) -> list[Edge]:
    exact = [edge for edge in chain if edge.is_exact]
    exact_starts, exact_ends = [edge.start for edge in exact], sorted(edge.end for edge in exact)
    chain = sorted(chain, key=attrgetter("end"))
    ends, befores, sums = [edge.end for edge in chain], [], [0.0]
    for edge in chain:
        held = max(bisect_right(exact_ends, edge.end) - bisect_left(exact_starts, edge.start), edge.is_exact)
        befores.append(bisect_right(ends, edge.start))
        sums.append(max(sums[-1], sums[befores[-1]] + edge.weight + _EXACT_WEIGHT * held))
    path, count = [], len(chain)
    while count:
        is_taken = sums[count] > sums[count - 1]
        path += chain[count - 1 : count] * is_taken
        count = befores[count - 1] if is_taken else count - 1
    return path[::-1]


def best_path(edges: list[Edge]) -> list[Edge]:
    """In order. Each chain of overlaps is searched alone, so that no sum depends on the text before it."""
    chains: list[list[Edge]] = []
    reach = 0
    for edge in sorted(edges, key=attrgetter("start")):
        if edge.start >= reach:
            chains.append([])
        chains[-1].append(edge)
        reach = max(reach, edge.end)
    return [edge for chain in chains for edge in (chain if len(chain) == 1 else _best_of_chain(chain))]
