"""Find the words that fit letters and stars, as in br****ant. A beam would lose them among all that the stars allow."""

import numpy as np

from hf_firo._jit import helper, int64
from hf_firo.engine.clusters.members import NONE, WILDCARD
from hf_firo.engine.clusters.spelling import OTHER
from hf_firo.engine.spans.decoder import MAX_SPAN_LENGTH, REPEAT_SHARE, Beam, Decoder, letter_code, push
from hf_firo.engine.spans.rules import ANY_CODE, first_rule, starts_with
from hf_firo.engine.spans.trie import ROOT
from hf_firo.engine.text.characters import SPACE

_STAR, _MARGIN = ord("*"), 9.0
_WORDS_BACK = 4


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
def cost_of_stars(decoder: Decoder, points: np.ndarray, start: int, end: int) -> float:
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
def match_stars(
    beam: Beam, decoder: Decoder, points: np.ndarray, start: int, end: int, cost: float, flags: np.ndarray, wanted: int
) -> None:
    """Fill row `end - start` of the beam with the likeliest words that fit and have the flags `wanted`."""
    trie, path, size = decoder.trie, beam.path, end - start
    beam.sizes[size], beam.ceilings[size], path[0] = 0, np.inf, ROOT
    depth, node, floor = 0, int64(trie.children[ROOT]), -np.inf
    while depth >= 0:
        if node == trie.children[path[depth] + 1]:
            depth, node = depth - 1, path[depth] + 1
            continue
        point, word = int64(points[start + depth]), trie.words[node]
        if trie.best_priors[node] < floor or (point != _STAR and trie.codes[node] != letter_code(decoder, point)):
            node += 1
        elif depth + 1 < size:
            depth += 1
            path[depth], node = node, int64(trie.children[node])
        else:
            if word != NONE and flags[word] & wanted == wanted:
                floor = max(floor, decoder.log_priors[word] - _MARGIN)
                push(beam, trie, size, node, int64(NONE), int64(WILDCARD), int64(0), cost)
            node += 1
