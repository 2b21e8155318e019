"""The likeliest letters of a disguised span, to search for as a misspelt word is searched for."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.members import INTRUDER, NONE
from hf_firo.engine.clusters.spelling import MAX_LETTERS, OTHER
from hf_firo.engine.spans.decoder import Decoder, letter_code
from hf_firo.engine.spans.numbers import holds_number
from hf_firo.engine.spans.readings import ODD_WORD, RUN, SPACED
from hf_firo.engine.spans.rules import ANY_CODE, MAX_MEANT, first_rule, starts_with, trick_of
from hf_firo.engine.text.characters import INVISIBLE, LETTER
from hf_firo.engine.text.words import NUMBER, SYMBOL, UNKNOWN, Tokens

_MIN_LETTERS, _SOLID_LOG_PRIOR = 3, -13.0
_MAX_COST = 6.0


class Letters(NamedTuple):
    """A row for each span."""

    codes: np.ndarray  # [spans, MAX_LETTERS]: letter codes, and then 0. All 0 if the span has none.
    costs: np.ndarray  # in nats
    tricks: np.ndarray


@helper
def is_compound(tokens: Tokens, first: int, last: int, decoder: Decoder) -> bool:
    """Whether all the pieces are good words or numbers, as in well-made."""
    for token in range(first, last + 1):
        word = tokens.ids[token]
        is_good = word not in (UNKNOWN, NUMBER) and decoder.log_priors[word] > _SOLID_LOG_PRIOR
        if tokens.cases[token] != SYMBOL and not (is_good and decoder.lengths[word] >= _MIN_LETTERS):
            return False
    return True


@helper
def _fill(out: Letters, span: int, points: np.ndarray, start: int, end: int, decoder: Decoder) -> bool:
    """Read each character by its cheapest rule. With a digit or a sign at the edge, there are none."""
    rules, length = decoder.rules, 0
    for at in range(start, end):
        point = int64(points[at])
        entry, code, rule = decoder.characters[point], letter_code(decoder, point), int64(NONE)
        if entry & INVISIBLE:
            out.tricks[span] |= INTRUDER
            continue
        if code == OTHER:
            rule = first_rule(rules, point)
            while starts_with(rules, rule, point) and rules.written[rule, 1] != NONE:
                rule += 1
            if not starts_with(rules, rule, point) or (not entry & LETTER and at in (start, end - 1)):
                return False
            out.costs[span] = min(out.costs[span] + rules.costs[rule], _MAX_COST)
            out.tricks[span] |= trick_of(rules, rule)
        for i in range(1 if rule == NONE else MAX_MEANT):
            code = code if rule == NONE else int64(rules.meant[rule, i])
            if code and code != ANY_CODE:
                if length == MAX_LETTERS:
                    return False
                out.codes[span, length], length = code, length + 1
    return length >= _MIN_LETTERS


@kernel
def likeliest_letters(tokens: Tokens, points: np.ndarray, spans: np.ndarray, decoder: Decoder) -> Letters:
    size = len(spans)
    out = Letters(np.zeros((size, MAX_LETTERS), np.uint8), np.zeros(size, np.float32), np.zeros(size, np.int8))
    for span in range(size):
        first, last, form, _ = spans[span]
        if form not in (ODD_WORD, RUN, SPACED) or is_compound(tokens, first, last, decoder):
            continue
        start, end = int64(tokens.starts[first]), int64(tokens.ends[last])
        if holds_number(points, decoder.characters, start, end) or not _fill(out, span, points, start, end, decoder):
            out.codes[span, 0] = 0
    return out
