"""Two words with a letter between them, where a thumb missed the space bar: callbme."""

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import MARKS, NEXT_KEY, NONE, Clusters, start_member
from hf_firo.engine.readers.pairs import writable
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoder import Decoder, may_join
from hf_firo.engine.spans.readings import PLAIN_WORD, new_clusters
from hf_firo.engine.text.characters import code_points
from hf_firo.engine.text.hashing import MISSING, SEED
from hf_firo.engine.text.words import Tokens, hash_span

_QWERTY_KEYS = "cvbnm"
_COST, _MAX_READINGS = 6 * STEPS_PER_NAT, 3


@helper
def _part(points: np.ndarray, start: int, end: int, table: np.ndarray, flags: np.ndarray, decoder: Decoder) -> int:
    word = writable(table, flags, hash_span(SEED, points, decoder.characters, start, end))
    return word if word != MISSING and may_join(decoder, word) else int64(MISSING)


@kernel
def _cuts(
    tokens: Tokens,
    points: np.ndarray,
    spans: np.ndarray,
    keys: np.ndarray,
    table: np.ndarray,
    flags: np.ndarray,
    decoder: Decoder,
) -> Clusters:
    out, row = new_clusters(len(spans), _MAX_READINGS * len(spans)), int64(0)
    for span in range(len(spans)):
        token, _, form, place = spans[span]
        start, end = int64(tokens.starts[token]), int64(tokens.ends[token])
        for at in range(start + 1, end - 1 if form == PLAIN_WORD and place != NONE else 0):
            for key in keys:
                if points[at] != key or row - out.starts[span] == _MAX_READINGS:
                    continue
                first = _part(points, start, int64(at), table, flags, decoder)
                second = MISSING if first == MISSING else _part(points, int64(at + 1), end, table, flags, decoder)
                if second != MISSING:
                    start_member(out, row, first, int64(_COST))
                    out.words[row, 1], out.details[row, MARKS], row = second, NEXT_KEY, row + 1
        out.starts[span + 1] = row
    return out


def read_space_bar(scene: Scene) -> None:
    lexicon = scene.lexicon
    if scene.unknown.words and (keys := lexicon.settings.get("space_keys", _QWERTY_KEYS)):
        words = lexicon.table, lexicon.space.flags, scene.decoder
        scene.add_readings(_cuts(scene.tokens, scene.page.points, scene.readings.spans, code_points(keys), *words))
