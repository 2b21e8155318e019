"""Minimum vertex covers of a conflict graph: the fewest rows whose removal ends all conflicts."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ._validation import Indices, Mask

_MOST_SWEEPS = 5


class Cover(NamedTuple):
    removed: Mask
    lower_bound: int


def _maximum_matching(graph: sparse.csr_array) -> Indices:
    """The matrix row matched to each column, or -1.

    Stated as a flow, since SciPy's `maximum_bipartite_matching` can take minutes on the long alternating
    paths of a large graph in few dimensions, where its `maximum_flow` takes seconds.
    """
    n_rows, n_columns = graph.shape
    sink, source = n_rows + n_columns, n_rows + n_columns + 1
    heads = np.concatenate([graph.indices + n_rows, np.full(n_columns, sink), np.arange(n_rows)], dtype=np.int32)
    starts = np.concatenate([graph.indptr, graph.nnz + np.arange(1, n_columns + 1), [len(heads) - n_rows, len(heads)]])
    capacities = np.ones(len(heads), dtype=np.int32)
    network = sparse.csr_array((capacities, heads, starts.astype(np.int32)), shape=(source + 1, source + 1))
    flow = maximum_flow(network, source, sink).flow
    used = np.flatnonzero(flow.data[: flow.indptr[n_rows]] > 0)
    row_of_column = np.full(n_columns, -1)
    row_of_column[flow.indices[used] - n_rows] = np.searchsorted(flow.indptr, used, side="right") - 1
    return row_of_column


def bipartite_cover(graph: sparse.csr_array) -> tuple[Mask, Mask]:
    """The minimum cover with the most matrix rows in it, by König's theorem: a mask of rows and one of columns."""
    n_rows, n_columns = graph.shape
    row_of_column = _maximum_matching(graph)
    unmatched = np.setdiff1d(np.arange(n_rows), row_of_column)
    # An alternating path goes from a row to the partners of its columns. An extra vertex starts all the paths.
    partners = np.where(row_of_column < 0, n_rows, row_of_column).astype(np.int32)
    heads = np.concatenate([partners[graph.indices], unmatched], dtype=np.int32)
    starts = np.append(graph.indptr, len(heads)).astype(np.int32)
    paths = sparse.csr_array((np.ones(len(heads)), heads, starts), shape=(n_rows + 1, n_rows + 1))
    reached = np.zeros(n_rows + 1, dtype=bool)
    reached[breadth_first_order(paths, n_rows, return_predecessors=False)] = True
    reached[n_rows] = False
    return ~reached[:n_rows], reached[partners[:n_columns]]


def two_class_cover(graph: sparse.csr_array, *, spare_lower_label: bool) -> Cover:
    removed = np.logical_or(*bipartite_cover(graph if spare_lower_label else graph.T.tocsr()))
    return Cover(removed, int(removed.sum()))


def many_class_cover(graph: sparse.csr_array, labels: Indices, *, exact: bool, time_limit: float) -> Cover:
    """At most twice the minimum, or with `exact` the minimum itself if the time suffices."""
    graph = graph + graph.T
    # Covering the graph's bipartite double solves the linear relaxation, with values 0, 1/2 and 1. Some minimum
    # cover has all the 1s and none of the 0s (Nemhauser and Trotter 1975), and the 1s and halves form a cover.
    as_row, as_column = bipartite_cover(graph)
    settled, halves = as_row & as_column, np.flatnonzero(as_row ^ as_column)
    core = graph[halves][:, halves]
    removed, bound = _improve_by_class(core, labels[halves]), (len(halves) + 1) // 2
    if exact and removed.sum() > bound:
        removed, bound = _integer_program(core, Cover(removed, bound), time_limit)
    cover = settled.copy()
    cover[halves[removed]] = True
    return Cover(cover, int(settled.sum()) + bound)


def _improve_by_class(graph: sparse.csr_array, labels: Indices) -> Mask:
    """One class and the kept rows of all the others form a bipartite graph, which is solved exactly, class by class."""
    removed = np.ones(len(labels), dtype=bool)
    for _ in range(_MOST_SWEEPS):
        before = removed.sum()
        for label in np.unique(labels):
            members, others = np.flatnonzero(labels == label), np.flatnonzero((labels != label) & ~removed)
            if len(others):
                removed[others], removed[members] = bipartite_cover(graph[others][:, members])
            else:
                removed[members] = False
        if removed.sum() == before:
            break
    return removed


def _integer_program(graph: sparse.csr_array, fallback: Cover, time_limit: float) -> Cover:
    edges = np.column_stack(sparse.triu(graph).nonzero())
    ones = np.ones(graph.shape[0])
    incidence = sparse.csr_array((np.ones(edges.size), edges.ravel(), np.arange(0, edges.size + 1, 2)))
    incidence.resize(len(edges), len(ones))
    solution = milp(
        ones,
        integrality=ones,
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(incidence, lb=1),
        options={"time_limit": time_limit, "mip_rel_gap": 0},
    )
    removed, bound = fallback
    if solution.x is not None and np.count_nonzero(solution.x > 0.5) < removed.sum():
        removed = solution.x > 0.5
    if solution.mip_dual_bound is not None and solution.mip_dual_bound > bound:
        bound = int(np.ceil(solution.mip_dual_bound - 1e-6))
    return Cover(removed, bound)
