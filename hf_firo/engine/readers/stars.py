"""Letters and several stars: br****ant. The decoder's beam would lose the word among all that the stars allow."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE
from hf_firo.engine.clusters.members import ABUSE, DISTANCE, MARKS, TRICK_COST, TRICKS, WILDCARD, Clusters, start_member
from hf_firo.engine.clusters.spelling import MAX_LETTERS, OTHER
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, WRITABLE, Vocabulary
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoder import MAX_SPAN_LENGTH, REPEAT_SHARE, Decoder, letter_code
from hf_firo.engine.spans.decoding import DISGUISE_COST, MARGIN, MAX_READINGS, steps
from hf_firo.engine.spans.readings import FIRST, LAST, new_clusters
from hf_firo.engine.spans.rules import ANY_CODE, first_rule, starts_with
from hf_firo.engine.text.characters import SPACE
from hf_firo.engine.text.words import Tokens

_STAR, _WORDS_BACK = ord("*"), 4


class _Shelves(NamedTuple):
    """The writable words by whether they are offensive, their length and their first letter; the commonest first."""

    keys: np.ndarray
    ids: np.ndarray


def _shelve(vocabulary: Vocabulary, log_priors: np.ndarray) -> _Shelves:
    ids, spellings = np.flatnonzero(vocabulary.flags & WRITABLE), vocabulary.spellings
    is_offensive = vocabulary.flags[ids] & OFFENSIVE != 0
    keys = is_offensive << 16 | spellings.lengths[ids].astype(np.int64) << 8 | spellings.codes[ids, 1]
    order = np.lexsort((-log_priors[ids], keys))
    return _Shelves(keys[order].astype(np.int32), ids[order].astype(np.int32))


@helper
def _closes_emphasis(decoder: Decoder, points: np.ndarray, start: int) -> bool:
    """Whether one of the last few words of the line starts with a star."""
    blanks = 0
    for at in range(start - 1, max(start - MAX_SPAN_LENGTH, 0) - 1, -1):
        if points[at] == ord("\n") or blanks > _WORDS_BACK:
            break
        if points[at] == _STAR and (at == 0 or decoder.characters[points[at - 1]] & SPACE):
            return True
        blanks += decoder.characters[points[at]] & SPACE != 0
    return False


@helper
def _cost_of_stars(decoder: Decoder, points: np.ndarray, start: int, end: int) -> float:
    """Infinite unless the span is a letter, and then letters and two or more stars that are not emphasis."""
    stars = 0
    for at in range(start, end):
        if points[at] == _STAR and at > start:
            stars += 1
        elif letter_code(decoder, int64(points[at])) == OTHER:
            return np.inf
    if points[end - 1] == _STAR:
        is_whole = end == len(points) or points[end] != _STAR
        # One letter with two stars is a note on a figure, or ends a long phrase in bold.
        if not is_whole or end - start < 4 or _closes_emphasis(decoder, points, start):
            return np.inf
    rule = first_rule(decoder.rules, int64(_STAR))
    while stars > 1 and starts_with(decoder.rules, rule, int64(_STAR)):
        if decoder.rules.meant[rule, 0] == ANY_CODE:
            return float(decoder.rules.costs[rule] * (1 + REPEAT_SHARE * (stars - 1)))
        rule += 1
    return np.inf


@helper
def _add_matches(
    pattern: np.ndarray,
    size: int,
    is_abuse: int,
    cost: float,
    shelves: _Shelves,
    codes: np.ndarray,
    decoder: Decoder,
    out: Clusters,
    row: int,
) -> int:
    """`pattern` holds letter codes, and OTHER for a star."""
    key, end, floor = is_abuse << 16 | size << 8 | pattern[0], row + MAX_READINGS, -np.inf
    for at in range(np.searchsorted(shelves.keys, key), len(shelves.keys)):
        if shelves.keys[at] != key or row == end:
            break
        fitting = 1
        while fitting < size and pattern[fitting] in (OTHER, int64(codes[shelves.ids[at], fitting + 1])):
            fitting += 1
        if fitting == size and decoder.log_priors[shelves.ids[at]] > floor:
            floor = max(floor, decoder.log_priors[shelves.ids[at]] - MARGIN)
            start_member(out, row, int64(shelves.ids[at]), int64(NO_RULE))
            out.details[row, DISTANCE], out.details[row, MARKS] = 0, ABUSE * is_abuse
            out.details[row, TRICK_COST], out.details[row, TRICKS] = steps(cost + DISGUISE_COST), WILDCARD
            row += 1
    return row


@kernel
def _match(
    tokens: Tokens, points: np.ndarray, spans: np.ndarray, shelves: _Shelves, codes: np.ndarray, decoder: Decoder
) -> Clusters:
    out, row = new_clusters(len(spans), 2 * MAX_READINGS * len(spans)), int64(0)
    pattern = np.empty(MAX_LETTERS, np.int64)
    for span in range(len(spans)):
        start, end = int64(tokens.starts[spans[span, FIRST]]), int64(tokens.ends[spans[span, LAST]])
        cost = _cost_of_stars(decoder, points, start, end) if end - start <= MAX_LETTERS else np.inf
        if cost < np.inf:
            for at in range(start, end):
                pattern[at - start] = letter_code(decoder, int64(points[at]))
            # Abuse is usually starred, so there the stars cost nothing.
            for is_abuse in range(2):
                own_cost = 0.0 if is_abuse else cost
                row = _add_matches(pattern, end - start, int64(is_abuse), own_cost, shelves, codes, decoder, out, row)
        out.starts[span + 1] = row
    return out


def read_stars(scene: Scene) -> None:
    if scene.page.text.count("*") > 1:
        lexicon, spans = scene.lexicon, scene.readings.spans
        shelves, codes = _Shelves(*lexicon.space.kept("shelves", _shelve)), lexicon.vocabulary.spellings.codes
        scene.add_readings(_match(scene.tokens, scene.page.points, spans, shelves, codes, scene.decoder))
