"""How unlikely it is that a writer who means one word writes another (after Brill and Moore, 2000).

A rule says that a piece of up to three letters is written as another piece; its cost is the negative log of how
often that happens. The cost of a misspelling is that of the cheapest way to cover both words with rules.
"""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper
from hf_firo.engine.clusters.spelling import WIDTH

MAX_PIECE = 3
STEPS_PER_NAT = 4
NO_RULE = 127
# Of a single edit that no rule covers.
FALLBACK_COST = 10 * STEPS_PER_NAT
SCRATCH_SHAPE = (3, WIDTH + 1, WIDTH + 1)
_BAND = 3


class EditCosts(NamedTuple):
    pieces: np.ndarray  # [pieces, letter codes]: the piece one letter longer, or 0. Row 0 is the empty piece.
    costs: np.ndarray  # [meant piece, written piece]


@helper
def _name_pieces(pieces: np.ndarray, codes: np.ndarray, start: int, size: int, names: np.ndarray) -> None:
    for i in range(size):
        piece = 0
        for extra in range(MAX_PIECE):
            piece = pieces[piece, codes[start + i + extra]] if i + extra < size and (piece or not extra) else 0
            names[i, extra] = piece


@helper
def edit_cost(
    rules: EditCosts,
    meant: np.ndarray,
    meant_length: int,
    written: np.ndarray,
    written_length: int,
    limit: int,
    scratch: np.ndarray,
) -> int:
    """In steps of 1 / STEPS_PER_NAT, or `limit` if that is less."""
    rows, columns, start, shared_end = meant_length + 2, written_length + 2, 0, 0
    while start < min(rows, columns) and meant[start] == written[start]:
        start += 1
    while start + shared_end < min(rows, columns) and meant[rows - 1 - shared_end] == written[columns - 1 - shared_end]:
        shared_end += 1
    # Rules reach only so far into what the words share.
    start, shared_end = max(start - MAX_PIECE + 1, 0), max(shared_end - MAX_PIECE + 1, 0)
    rows, columns = rows - start - shared_end, columns - start - shared_end
    best, meant_pieces, written_pieces = scratch[0], scratch[1], scratch[2]
    _name_pieces(rules.pieces, meant, start, rows, meant_pieces)
    _name_pieces(rules.pieces, written, start, columns, written_pieces)
    for i in range(rows + 1):
        for j in range(columns + 1):
            best[i, j] = limit
    best[0, 0] = 0
    for i in range(rows):
        for j in range(max(i - _BAND, 0), min(i + _BAND + 1, columns)):
            here = best[i, j]
            if here >= limit:
                continue
            step = 0 if meant[start + i] == written[start + j] else FALLBACK_COST
            best[i + 1, j + 1] = min(best[i + 1, j + 1], here + step)
            best[i + 1, j] = min(best[i + 1, j], here + FALLBACK_COST)
            best[i, j + 1] = min(best[i, j + 1], here + FALLBACK_COST)
            if i + 1 < rows and j + 1 < columns:
                swapped = meant[start + i] == written[start + j + 1] and meant[start + i + 1] == written[start + j]
                if swapped:
                    best[i + 2, j + 2] = min(best[i + 2, j + 2], here + FALLBACK_COST)
            # A piece that no rule has is not the start of a longer one either.
            for a in range(MAX_PIECE):
                if not meant_pieces[i, a]:
                    break
                for b in range(MAX_PIECE):
                    if not written_pieces[j, b]:
                        break
                    cost = here + rules.costs[meant_pieces[i, a], written_pieces[j, b]]
                    best[i + a + 1, j + b + 1] = min(best[i + a + 1, j + b + 1], cost)
    return int(best[rows, columns])
