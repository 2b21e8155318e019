"""Find the spans of one or more tokens that may be other words in disguise, or broken by a scan."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.vocabulary import OWN
from hf_firo.engine.spans.decoder import MAX_SPAN_LENGTH, Decoder
from hf_firo.engine.spans.numbers import holds_number, least_leet_prior
from hf_firo.engine.spans.readings import BROKEN, FIRST, FORM, LAST, ODD_WORD, PLACE, PLAIN_WORD, RUN, SPACED, WINDOW
from hf_firo.engine.spans.rules import first_rule, starts_with
from hf_firo.engine.text.characters import APOSTROPHE, DIGIT, LETTER, SPACE
from hf_firo.engine.text.fragments import continuation
from hf_firo.engine.text.words import ALIEN, BOUNDARY, NUMBER, ODD, PLAIN, PROTECTED, SYMBOL, UNKNOWN, Tokens

# What a token can be to a span: nothing; letters or digits; a sign that may stand for a word's first or last letter;
# one that may do so only beside other leet, since it is usually punctuation; a sign that may only be inside.
_BARRIER, _PIECE, _EDGE, _WEAK_EDGE, _SIGN = range(5)
_GLUED, _ONE_BLANK, _APART = range(3)

_MAX_EDGE_SIGNS, MAX_WINDOW_TOKENS, _MAX_FRAGMENT = 3, 5, 4
# Fewer are initials or a formula.
_MIN_PARTED_LETTERS = 4
# The most characters from one fragment to the next, on average. More are short words.
_FRAGMENT_PITCH = 3.3
_FEW_STARS, _MAX_STARRED = 2, 30
_SURE_COST, _EDGE_COST = 1.0, 2.5
COMMON_LOG_PRIOR, _FUNCTION_WORD_LOG_PRIOR = -11.0, -7.0
_PUNCTUATION = tuple(map(ord, ".,;:?()\"'-*_–—‘’“”…"))
_LEET_PUNCTUATION = tuple(map(ord, "#<([{^&"))
_CUTTERS = tuple(map(ord, "-/,–—"))


class _Line(NamedTuple):
    tokens: Tokens
    points: np.ndarray
    roles: np.ndarray
    gaps: np.ndarray  # between a token and the next
    priors: np.ndarray  # each token's log prior; -inf if it is not a word of the vocabulary


@hot_helper
def _role(tokens: Tokens, token: int, points: np.ndarray, decoder: Decoder, flags: np.ndarray) -> int:
    if tokens.ids[token] in (BOUNDARY, PROTECTED) or flags[tokens.ids[token]] & OWN:
        return _BARRIER
    point = int64(points[tokens.starts[token]])
    if decoder.characters[point] & (LETTER | DIGIT):
        return _PIECE
    if tokens.cases[token] != SYMBOL:  # A clitic, such as 's.
        return _EDGE
    rules, role = decoder.rules, _BARRIER
    rule = first_rule(rules, point)
    while starts_with(rules, rule, point):
        is_letter = rules.meant[rule, 0] != 0 and rules.written[rule, 1] == NONE
        if is_letter and rules.costs[rule] <= _EDGE_COST:
            return _PIECE if point > 127 and rules.costs[rule] <= _SURE_COST else _EDGE
        if is_letter and not decoder.is_scan and point in _LEET_PUNCTUATION:
            return _WEAK_EDGE
        role, rule = _SIGN, rule + 1
    if decoder.is_scan and (point < 128 or role == _SIGN):
        return _SIGN if point in _PUNCTUATION else _EDGE
    return role


@helper
def _put(out: np.ndarray, count: int, first: int, last: int, form: int, place: int) -> int:
    out[count, FIRST], out[count, LAST], out[count, FORM], out[count, PLACE] = first, last, form, place
    return count + 1


@helper
def _is_legible(points: np.ndarray, characters: np.ndarray, start: int, end: int) -> bool:
    """Many stars among other signs fit too many words to be worth a search."""
    stars = signs = 0
    for at in range(start, end):
        stars += points[at] == ord("*")
        signs += points[at] != ord("*") and not characters[points[at]] & (LETTER | APOSTROPHE)
    is_starred_word = not signs and points[start] != ord("*") and end - start <= _MAX_STARRED
    return stars <= _FEW_STARS or is_starred_word or 2 * (stars + signs) < end - start


@helper
def _add(out: np.ndarray, count: int, line: _Line, decoder: Decoder, first: int, last: int, form: int) -> int:
    start, end = int64(line.tokens.starts[first]), int64(line.tokens.ends[last])
    if end - start > MAX_SPAN_LENGTH:
        return count
    if form == RUN and not _is_legible(line.points, decoder.characters, start, end):
        return count
    if holds_number(line.points, decoder.characters, start, end):
        may_be_leet = not decoder.is_scan and form in (ODD_WORD, RUN)
        if not may_be_leet or least_leet_prior(line.points, decoder.characters, start, end) == np.inf:
            return count
    return _put(out, count, first, last, form, int64(NONE))


@helper
def _add_run(out: np.ndarray, count: int, line: _Line, decoder: Decoder, begin: int, finish: int) -> int:
    """The tokens `begin` to `finish` without the signs around them, and with those that may be letters."""
    tokens, roles, first, last = line.tokens, line.roles, begin, finish
    while first <= finish and roles[first] != _PIECE:
        first += 1
    while last > first and roles[last] != _PIECE:
        last -= 1
    if first > finish:
        is_letter = decoder.is_scan and roles[begin] == _EDGE and finish - begin < 2
        return _add(out, count, line, decoder, begin, finish, int64(RUN)) if is_letter else count
    left, right = first, last
    weakest = _WEAK_EDGE if first < last or tokens.kinds[first] == ODD else _EDGE
    while left > max(begin, first - _MAX_EDGE_SIGNS) and _EDGE <= roles[left - 1] <= weakest:
        left -= 1
    while right < min(finish, last + _MAX_EDGE_SIGNS) and _EDGE <= roles[right + 1] <= weakest:
        right += 1
    is_common = first == last and line.priors[first] > COMMON_LOG_PRIOR
    if is_common and tokens.ends[last] - tokens.starts[last] > 2:
        # Stress, or a shout.
        left = first if left < first and line.points[tokens.starts[left]] == ord("*") else left
        right = last if right > last and line.points[tokens.ends[last]] in (ord("!"), ord("*")) else right
    if first == last and right > last and tokens.cases[last + 1] != SYMBOL:
        right = last
    if decoder.is_scan and right < finish and (right > last or tokens.kinds[last] != PLAIN or not is_common):
        right += decoder.characters[line.points[tokens.starts[right + 1]]] & APOSTROPHE != 0 or right > last
    for start in range(left, first + 1):
        for end in range(max(last, start + 1), right + 1):
            count = _add(out, count, line, decoder, start, end, int64(RUN))
    return count


@helper
def _add_runs(out: np.ndarray, count: int, line: _Line, decoder: Decoder, begin: int, finish: int) -> int:
    """A whole run, and the parts of a compound."""
    if line.tokens.ends[finish] - line.tokens.starts[begin] > 2 * MAX_SPAN_LENGTH:
        return count
    count, part, has_piece, cut = _add_run(out, count, line, decoder, begin, finish), begin, False, int64(NONE)
    for token in range(begin, finish + 1):
        if line.roles[token] == _PIECE:
            if cut != NONE:
                count, part, cut = _add_run(out, count, line, decoder, part, cut - 1), cut + 1, int64(NONE)
            has_piece = True
        elif has_piece and line.points[line.tokens.starts[token]] in _CUTTERS:
            cut = token
    return _add_run(out, count, line, decoder, part, finish) if part > begin else count


@hot_helper
def _is_single(line: _Line, token: int) -> bool:
    return bool(line.roles[token] in (_PIECE, _EDGE) and line.tokens.ends[token] - line.tokens.starts[token] == 1)


@helper
def _add_spaced(out: np.ndarray, count: int, line: _Line, decoder: Decoder, first: int, last: int) -> int:
    """Single characters. One at an end may belong to the disguised word beside them, as in fi*m w a s."""
    count = _add(out, count, line, decoder, first, last, int64(SPACED))
    inner_first, inner_last = first + (line.gaps[first - 1] == _GLUED), last - (line.gaps[last] == _GLUED)
    if decoder.is_scan or not 1 < inner_last - inner_first < last - first:
        return count
    return _add(out, count, line, decoder, inner_first, inner_last, int64(SPACED))


@hot_helper
def _sign_between(line: _Line, token: int) -> int:
    """The sign, with a blank on one side or both, between a single character and the next; or NONE."""
    sign = token + 1
    if line.roles[token] != _PIECE or line.roles[sign] == _BARRIER or line.tokens.cases[sign] != SYMBOL:
        return int64(NONE)
    point, gaps = int64(line.points[line.tokens.starts[sign]]), max(line.gaps[token], line.gaps[sign])
    # A comma parts the letters of a list.
    is_between = gaps == _ONE_BLANK and point != ord(",") and line.roles[sign + 1] == _PIECE
    return point if is_between and _is_single(line, token) and _is_single(line, sign + 1) else int64(NONE)


@hot_helper
def _add_parted(out: np.ndarray, count: int, line: _Line, decoder: Decoder, first: int) -> int:
    """Single characters with one and the same sign and blanks between them, as in f - r - e - e."""
    sign, last = _sign_between(line, first), first
    if sign == NONE or (first > 2 and _sign_between(line, first - 2) == sign):
        return count
    while _sign_between(line, last) == sign:
        last += 2
    is_long = (last - first) // 2 + 1 >= _MIN_PARTED_LETTERS
    return _add(out, count, line, decoder, first, last, int64(SPACED)) if is_long else count


@hot_helper
def _add_windows(out: np.ndarray, count: int, line: _Line, decoder: Decoder, first: int) -> int:
    """Pieces with blanks between. Two of the alphabet alone need no search, unless the blank may be a letter."""
    tokens, suspects, singles, is_plain = line.tokens, 0, 0, True
    for last in range(first, first + MAX_WINDOW_TOKENS):
        if line.roles[last] != _PIECE or tokens.cases[last] == SYMBOL:
            break
        length, size = tokens.ends[last] - tokens.starts[last], last - first + 1
        suspects += _is_suspect(line, last)
        singles, is_plain = singles + (length == 1), is_plain and tokens.kinds[last] == PLAIN
        if decoder.is_scan:
            is_worth = suspects > 0 or (size == 2 and min(line.priors[first], line.priors[last]) < -6)
        else:
            is_worth = suspects > 1 if size > 2 else not is_plain and suspects > 1
        if size > 1 and is_worth and (singles < size or size == 2):
            count = _add(out, count, line, decoder, first, last, int64(WINDOW))
        if line.gaps[last] != _ONE_BLANK:
            break
    return count


@hot_helper
def _is_suspect(line: _Line, token: int) -> bool:
    is_short = line.tokens.ends[token] - line.tokens.starts[token] <= 2
    return bool(line.priors[token] < (_FUNCTION_WORD_LOG_PRIOR if is_short else COMMON_LOG_PRIOR))


@hot_helper
def _is_fragment(line: _Line, token: int) -> bool:
    is_short = line.tokens.ends[token] - line.tokens.starts[token] <= _MAX_FRAGMENT
    return bool(is_short and line.roles[token] == _PIECE and line.tokens.kinds[token] == PLAIN)


@hot_helper
def _add_fragments(out: np.ndarray, count: int, line: _Line, decoder: Decoder, begin: int) -> int:
    """More short pieces than a window holds, as PDF files give: s ta t i s t i ca l. From the first odd one on."""
    if not _is_fragment(line, begin) or (line.gaps[begin - 1] == _ONE_BLANK and _is_fragment(line, begin - 1)):
        return count
    first, last, suspects, singles, token = begin, begin, 0, 0, begin
    while token == begin or (line.gaps[token - 1] == _ONE_BLANK and _is_fragment(line, token)):
        if _is_suspect(line, token):
            first, last, suspects = first if suspects else token, token, suspects + 1
        singles, token = singles + _is_single(line, token), token + 1
    if 2 * suspects <= last - first or last - first < MAX_WINDOW_TOKENS or singles == token - begin:
        return count
    if line.tokens.ends[last] - line.tokens.starts[first] > _FRAGMENT_PITCH * (last - first + 1):
        return count
    count, wider = (
        _add(out, count, line, decoder, first, last, int64(SPACED)),
        (max(first - 1, begin), min(last + 1, token - 1)),
    )
    return count if wider == (first, last) else _add(out, count, line, decoder, wider[0], wider[1], int64(SPACED))


@kernel
def _find(
    tokens: Tokens, points: np.ndarray, places: np.ndarray, seams: np.ndarray, decoder: Decoder, flags: np.ndarray
) -> np.ndarray:
    size = len(tokens.ids)
    line = _Line(tokens, points, np.empty(size, np.int8), np.empty(size, np.int8), np.empty(size, np.float32))
    for token in range(size):
        word = tokens.ids[token]
        line.roles[token], line.gaps[token] = _role(tokens, token, points, decoder, flags), _APART
        line.priors[token] = -np.inf if word in (UNKNOWN, NUMBER) else decoder.log_priors[word]
        if token and line.roles[token] != _BARRIER and line.roles[token - 1] != _BARRIER:
            blanks = 0
            for at in range(tokens.ends[token - 1], tokens.starts[token]):
                blanks += decoder.characters[points[at]] & SPACE != 0
            line.gaps[token - 1] = min(blanks, _APART)

    # A token is an end of at most this many spans: of a run and of its part, four each, and of windows and others.
    room = size * (2 * (_MAX_EDGE_SIGNS + 2) + MAX_WINDOW_TOKENS + 6)
    out, count = np.empty((room, 4), np.int64), int64(0)
    run_start = spaced_start = int64(0)
    for token in range(1, size - 1):
        kind, is_unknown = tokens.kinds[token], line.priors[token] == -np.inf
        if places[token] != NONE:
            count = _put(out, count, token, token, int64(PLAIN_WORD), int64(places[token]))
        elif line.roles[token] == _BARRIER:
            continue
        elif kind in (ODD, ALIEN) and (is_unknown or line.priors[token] < COMMON_LOG_PRIOR):
            count = _add(out, count, line, decoder, token, token, int64(ODD_WORD))
        elif decoder.is_scan and kind == PLAIN and line.priors[token] < -6:
            count = _add(out, count, line, decoder, token, token, int64(PLAIN_WORD))

        run_start = run_start if line.gaps[token - 1] == _GLUED else token
        if line.gaps[token] != _GLUED and (run_start < token or line.roles[token] == _EDGE):
            count = _add_runs(out, count, line, decoder, run_start, token)
        spaced_start = spaced_start if line.gaps[token - 1] == _ONE_BLANK and _is_single(line, token - 1) else token
        is_last = line.gaps[token] != _ONE_BLANK or not _is_single(line, token + 1)
        if is_last and token - spaced_start > 1 and _is_single(line, token):
            count = _add_spaced(out, count, line, decoder, spaced_start, token)
        count = _add_windows(out, count, line, decoder, token)
        if not decoder.is_scan and line.roles[token + 1] == _SIGN:
            count = _add_parted(out, count, line, decoder, token)
        if decoder.is_scan and line.roles[token] == _PIECE:
            count = _add_fragments(out, count, line, decoder, int64(token))
            other = continuation(tokens, token, points, decoder.characters, seams)
            if other != NONE and tokens.starts[other] > tokens.ends[token] + 1 and line.roles[other] == _PIECE:
                count = _add(out, count, line, decoder, token, other, int64(BROKEN))
    return out[:count]


@kernel
def _unknown_tokens(places: np.ndarray) -> np.ndarray:
    out, count = np.empty((len(places), 4), np.int64), int64(0)
    for token in range(len(places)):
        if places[token] != NONE:
            count = _put(out, count, int64(token), int64(token), int64(PLAIN_WORD), int64(places[token]))
    return out[:count]


def find_spans(
    tokens: Tokens, points: np.ndarray, places: np.ndarray, seams: np.ndarray, decoder: Decoder, flags: np.ndarray
) -> np.ndarray:
    """A token that has a place among the unknown words is a span. Without rules, nothing else is."""
    if not len(decoder.rules.costs):
        return _unknown_tokens(places)
    spans = _find(tokens, points, places, seams, decoder, flags)
    return spans[np.lexsort((spans[:, LAST], spans[:, FIRST]))]
