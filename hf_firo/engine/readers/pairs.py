"""Two neighbours that may be one word, or two others with the space a letter off."""

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import DETAILS, NONE, Clusters, start_member
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, OWN, WRITABLE
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoder import Decoder, may_join
from hf_firo.engine.spans.finding import COMMON_LOG_PRIOR
from hf_firo.engine.spans.readings import FIRST, FORM, LAST, PAIR, PLACE, Readings
from hf_firo.engine.text.hashing import MISSING, SEED, look_up, prefetch_key
from hf_firo.engine.text.words import LOWER, PLAIN, UNKNOWN, UPPER, Tokens, hash_span

_JOIN_COST, _SHIFT_COST = 4 * STEPS_PER_NAT, 5 * STEPS_PER_NAT
_LOOK_AHEAD = 8


@hot_helper
def writable(table: np.ndarray, flags: np.ndarray, key: np.uint64) -> int:
    word = look_up(table, key)
    return int64(word if word != MISSING and flags[word] & (WRITABLE | OFFENSIVE) == WRITABLE else MISSING)


@hot_helper
def _are_neighbours(tokens: Tokens, token: int, points: np.ndarray, flags: np.ndarray) -> bool:
    after, gap = token + 1, tokens.ends[token]
    if (
        tokens.kinds[token] != PLAIN
        or tokens.kinds[after] != PLAIN
        or (flags[tokens.ids[token]] | flags[tokens.ids[after]]) & OWN
    ):
        return False
    is_one_case = tokens.cases[after] == (UPPER if tokens.cases[token] == UPPER else LOWER)
    return bool(is_one_case and tokens.starts[after] == gap + 1 and points[gap] == ord(" "))


@helper
def _add_pairs(
    tokens: Tokens,
    points: np.ndarray,
    table: np.ndarray,
    flags: np.ndarray,
    decoder: Decoder,
    keys: np.ndarray,
    found: Readings,
) -> int:
    size, characters, row, count = len(tokens.ids), decoder.characters, int64(0), 0
    spans, out = found
    for ahead in range(size + _LOOK_AHEAD):
        if ahead < size - 1 and _are_neighbours(tokens, ahead, points, flags):
            keys[ahead] = hash_span(
                tokens.hashes[ahead], points, characters, int64(tokens.starts[ahead + 1]), int64(tokens.ends[ahead + 1])
            )
            prefetch_key(table, keys[ahead])
        token, after = ahead - _LOOK_AHEAD, ahead - _LOOK_AHEAD + 1
        if token < 0 or not keys[token]:
            continue
        start, gap, end = int64(tokens.starts[token]), int64(tokens.ends[token]), int64(tokens.ends[after])
        whole = writable(table, flags, keys[token])
        if whole != MISSING:
            start_member(out, row, whole, int64(_JOIN_COST))
            row += 1
        one, other = tokens.ids[token], tokens.ids[after]
        if UNKNOWN in (one, other) or min(decoder.log_priors[one], decoder.log_priors[other]) < COMMON_LOG_PRIOR:
            for cut in (gap - 1, gap + 2):
                if not start < cut < end:
                    continue
                left = hash_span(SEED, points, characters, start, min(cut, gap))
                first = writable(table, flags, hash_span(left, points, characters, gap + 1, cut))
                if first == MISSING or not may_join(decoder, first):
                    continue
                right = hash_span(SEED, points, characters, cut, gap)
                second = writable(table, flags, hash_span(right, points, characters, max(cut, gap + 1), end))
                if second != MISSING and may_join(decoder, second):
                    start_member(out, row, first, int64(_SHIFT_COST))
                    out.words[row, 1], row = second, row + 1
        if row > out.starts[count]:
            spans[count, FIRST], spans[count, LAST], spans[count, FORM], spans[count, PLACE] = token, after, PAIR, NONE
            count += 1
            out.starts[count] = row
    return count


@kernel
def _pairs(tokens: Tokens, points: np.ndarray, table: np.ndarray, flags: np.ndarray, decoder: Decoder) -> Readings:
    size = len(tokens.ids)
    words, details = np.empty((3 * size, 2), np.int32), np.empty((3 * size, DETAILS), np.int8)
    spans, out = np.empty((size, 4), np.int64), Clusters(np.zeros(size + 1, np.int32), words, details)
    count = _add_pairs(tokens, points, table, flags, decoder, np.zeros(size, np.uint64), Readings(spans, out))
    return Readings(spans[:count], Clusters(out.starts[: count + 1], out.words, out.details))


def read_pairs(scene: Scene) -> None:
    lexicon = scene.lexicon
    spans, clusters = _pairs(scene.tokens, scene.page.points, lexicon.table, lexicon.space.flags, scene.decoder)
    scene.add_readings(clusters, spans)
