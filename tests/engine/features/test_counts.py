import numba
import numpy as np

from hf_firo.engine.features.counts import ID_BITS, Counts, bigram, ngram_table


@numba.njit
def bigrams_after(counts, first, size):
    return [bigram(counts, first, second) for second in range(size)]


def test_table_returns_counts_to_within_a_step_and_seldom_invents_one():
    true = np.random.default_rng(0).zipf(1.5, 5000).clip(max=300_000)
    keys = np.uint64(7 << ID_BITS) + np.arange(len(true), dtype=np.uint64)
    counts = Counts(np.zeros((1, 4), np.float32), ngram_table(keys, true, max_bytes=10**6), 0.0)
    ratios = np.array(bigrams_after(counts, 7, len(true))) / true
    assert np.mean((ratios > 0.8) & (ratios < 1.25)) > 0.995
    assert np.count_nonzero(bigrams_after(counts, 8, len(true))) < len(true) / 200
