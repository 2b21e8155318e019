"""RobEn's greedy clustering, which lowers γ·A + (1 − γ)·S.

With f a word's frequency, A sums f times the squared distance from the word's one-hot vector to its cluster's centre.
For a cluster that comes to Σf − Σf² / Σf. S sums f times the number of clusters that the word's edits reach.
"""

import numpy as np


def agglomerate(frequencies: np.ndarray, reach: np.ndarray, gamma: float) -> list[int]:
    """The lowest index in each word's cluster. `reach[i, j]` says whether an edit of word i is read as word j."""
    reach, totals, squares = reach.copy(), frequencies.copy(), frequencies**2
    heads = np.arange(len(frequencies))

    def gains_with(cluster: int) -> np.ndarray:
        # S falls by the frequency of each word that reaches both clusters.
        words = np.flatnonzero(reach[:, cluster])
        stability = frequencies[words] @ reach[words]
        apart = squares[cluster] / totals[cluster] + squares / totals
        together = (squares[cluster] + squares) / (totals[cluster] + totals)
        row = (1 - gamma) * stability - gamma * (apart - together)
        row[cluster] = 0
        return row

    gains = np.array([gains_with(cluster) for cluster in range(len(heads))])
    best = gains.max(1)
    while best.max() > 0:
        first = int(best.argmax())
        kept, gone = sorted((first, int(gains[first].argmax())))
        heads[heads == gone] = kept
        reach[:, kept] |= reach[:, gone]
        reach[:, gone] = False
        totals[kept] += totals[gone]
        squares[kept] += squares[gone]
        stale = (best > 0) & (np.maximum(gains[:, kept], gains[:, gone]) == best)
        stale[[kept, gone]] = True
        gains[kept] = gains[:, kept] = gains_with(kept)
        gains[gone] = gains[:, gone] = 0
        best = np.maximum(best, gains[kept])
        best[stale] = gains[stale].max(1)
    return heads.tolist()
