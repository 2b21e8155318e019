"""Misspelt words: a few edits, a like sound, a known misspelling or one lost space.

Where there may be disguises, shuffles and lost vowels too. A known word that is no span has its cluster stored.
"""

import numpy as np

from hf_firo._jit import int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE
from hf_firo.engine.clusters.members import (
    HUMAN_COST,
    NONE,
    SCANNED,
    TRICK_COST,
    TRICKS,
    UNIFORM_COST,
    Clusters,
    copy_member,
)
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoding import steps
from hf_firo.engine.spans.readings import FIRST, FORM, PLACE, PLAIN_WORD, new_clusters


@kernel
def _by_span(spans: np.ndarray, ids: np.ndarray, found: Clusters, known: Clusters) -> Clusters:
    """`found` has a cluster for each place, and `known` for each id."""
    out, row = new_clusters(len(spans), int64(0)), int64(0)
    for is_copying in range(2):
        out, row = new_clusters(len(spans), row) if is_copying else out, int64(0)
        for span in range(len(spans)):
            place = spans[span, PLACE]
            if place != NONE or spans[span, FORM] == PLAIN_WORD:
                clusters, cluster = (known, int64(ids[spans[span, FIRST]])) if place == NONE else (found, place)
                for member in range(clusters.starts[cluster], clusters.starts[cluster + 1]):
                    row = copy_member(clusters, int64(member), out, row) if is_copying else row + 1
            out.starts[span + 1] = row
    return out


@kernel
def _add_tricks(clusters: Clusters, costs: np.ndarray, tricks: np.ndarray, is_scan: bool) -> None:
    """What it took to read each span's letters adds to the cost of their misspelling."""
    for span in range(len(costs)):
        for row in range(clusters.starts[span], clusters.starts[span + 1] if tricks[span] else 0):
            details = clusters.details[row]
            least = min(details[HUMAN_COST], details[UNIFORM_COST], NO_RULE if is_scan else details[TRICK_COST])
            details[TRICK_COST], details[TRICKS] = least, details[TRICKS] | tricks[span] | SCANNED * is_scan
            for column in (HUMAN_COST, UNIFORM_COST, TRICK_COST):
                details[column] = min(details[column] + steps(1.0 * costs[span]), NO_RULE)


def read_spelling(scene: Scene) -> None:
    if not len(scene.readings.spans):
        return
    lexicon = scene.lexicon
    found = scene.unknown.clusters(lexicon, scene.noise.has_disguises, scene.quick)
    clusters = _by_span(scene.readings.spans, scene.tokens.ids, found, lexicon.known_clusters)
    if scene.letters:
        _add_tricks(clusters, scene.letters.costs, scene.letters.tricks, scene.decoder.is_scan)
    scene.add_readings(clusters)
