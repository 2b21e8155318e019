"""The chances and the best path, against all paths listed one by one."""

from itertools import combinations, pairwise
from math import exp, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.engine.lattice.chances import weigh_edges
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.path import best_path

spans = st.tuples(st.integers(1, 7), st.integers(0, 3)).map(lambda pair: (pair[0], sum(pair)))
doubts = st.lists(st.tuples(spans, st.floats(-6, 6)), max_size=7).map(sorted)


def paths(spans):
    subsets = (subset for size in range(len(spans) + 1) for subset in combinations(range(len(spans)), size))
    return [subset for subset in subsets if all(spans[one][1] < spans[other][0] for one, other in pairwise(subset))]


@given(doubts)
def test_a_chance_is_the_share_of_the_paths_that_take_the_edge(doubts):
    bounds = [span for span, _ in doubts]
    logits = np.array([logit for _, odds in doubts for logit in (0, odds)], np.float32)
    starts, ends = np.arange(0, len(logits) + 1, 2, dtype=np.int32), np.arange(13, dtype=np.int32) * 5
    weights, chances, _ = weigh_edges(logits, starts, np.array(bounds, np.int64).reshape(-1, 2), ends)
    masses = {path: exp(sum(weights[1::2][list(path)])) for path in paths(bounds)}
    for edge, (first, last) in enumerate(bounds):
        inner = {
            one for one, span in enumerate(bounds) if first <= span[0] <= span[1] <= last and span != (first, last)
        }
        within = log(sum(mass for path, mass in masses.items() if inner.issuperset(path)))
        assert weights[2 * edge + 1] == pytest.approx(logits[2 * edge + 1] + within)
        share = sum(mass for path, mass in masses.items() if edge in path) / sum(masses.values())
        assert chances[2 * edge + 1] == pytest.approx(share)


@given(doubts)
def test_the_best_path_has_the_greatest_weight(doubts):
    edges = [Edge(first, last + 1, "", "", "typo", 0.5, abs(odds) + 1, 0, 1) for (first, last), odds in doubts]
    path = best_path(edges)
    assert all(one.end <= other.start for one, other in pairwise(path))
    best = max(sum(edges[one].weight for one in path) for path in paths([span for span, _ in doubts]))
    assert sum(edge.weight for edge in path) == pytest.approx(best)


def test_an_exact_edge_gives_way_only_to_an_edge_that_holds_it():
    exact = Edge(4, 8, "", "", "disguise")
    inner, crossing, holding = (Edge(*span, "", "", "typo", 0.9, 20, 0, 1) for span in ((4, 6), (6, 12), (2, 8)))
    assert best_path([inner, crossing, exact]) == [exact]
    assert best_path([inner, holding, exact]) == [holding]
