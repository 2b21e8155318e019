"""Find the pieces of words that a hyphen, a bracket or a sign has cut, so that none is judged as a word."""

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.text.characters import CAPITAL, LETTER, LINE_END, SPACE
from hf_firo.engine.text.hashing import MISSING, look_up
from hf_firo.engine.text.words import FIXED, PLAIN, SYMBOL, Tokens, hash_span

# The last two are the soft hyphen, and the sign that some scanners write for one.
HYPHENS = "-\u2010\xad¬"
_HYPHENS = tuple(map(ord, HYPHENS))
# The most blanks, with the line end, that may follow a hyphen that breaks a word.
MAX_BREAK = 24


@hot_helper
def after_hyphen(points: np.ndarray, characters: np.ndarray, end: int) -> tuple[int, int]:
    """If a hyphen follows a letter at `end`: where the blanks after it end, and how many lines they close."""
    if not (0 < end < len(points) and points[end] in _HYPHENS and characters[points[end - 1]] & LETTER):
        return int64(MISSING), int64(0)
    at, lines = end + 1, 0
    while at < min(len(points), end + MAX_BREAK) and characters[points[at]] & SPACE:
        lines += characters[points[at]] & LINE_END != 0 and (points[at - 1] != ord("\r") or points[at] != ord("\n"))
        at += 1
    return int64(at), int64(lines)


@hot_helper
def continuation(tokens: Tokens, token: int, points: np.ndarray, characters: np.ndarray, seams: np.ndarray) -> int:
    """The word after a hyphen at the end of this one, on the same line or the next of the same text; or MISSING."""
    start, lines = after_hyphen(points, characters, int64(tokens.ends[token]))
    if start == MISSING or start == len(points) or lines > 1 or not characters[points[start]] & LETTER:
        return int64(MISSING)
    for at in range(tokens.ends[token], start):
        if seams[at]:
            return int64(MISSING)
    for other in range(token + 1, min(token + 4, len(tokens.ids))):
        if tokens.starts[other] == start and tokens.cases[other] != SYMBOL:
            return int64(other)
    return int64(MISSING)


@helper
def _make_a_word(
    tokens: Tokens, one: int, other: int, points: np.ndarray, characters: np.ndarray, table: np.ndarray
) -> bool:
    key = hash_span(tokens.hashes[one], points, characters, int64(tokens.starts[other]), int64(tokens.ends[other]))
    return bool(look_up(table, key) != MISSING)


@helper
def _spare(tokens: Tokens, token: int) -> None:
    if tokens.kinds[token] == PLAIN:
        tokens.kinds[token] = FIXED


@kernel
def spare_fragments(
    tokens: Tokens, points: np.ndarray, characters: np.ndarray, table: np.ndarray, seams: np.ndarray, spares_all: bool
) -> None:
    """Mark them FIXED. `seams` masks the line feeds that part two texts.

    Unless `spares_all`, only pieces that make a word are, or any hyphen would hide a typo. The last piece of a line is
    spared all the same, since a stream cannot wait for the next line.
    """
    for token in range(1, len(tokens.ids) - 1):
        end = int64(tokens.ends[token])
        if tokens.cases[token] == SYMBOL or end == len(points) or characters[points[end]] & SPACE:
            continue
        other = continuation(tokens, token, points, characters, seams)
        start, lines = after_hyphen(points, characters, end)
        is_cut = lines > 0 or start == len(points)
        if is_cut:
            _spare(tokens, token)
        if start == MISSING and token + 2 < len(tokens.ids) and tokens.starts[token + 2] == end + 1:
            other, sign = int64(token + 2), points[end]
            if tokens.cases[other] == SYMBOL or characters[points[end + 1]] & CAPITAL:
                continue
            before = points[tokens.starts[token] - 1] if tokens.starts[token] else 0
            # [n]othing, (q)uit and horr!ble.
            is_cut = (before, sign) in ((ord("["), ord("]")), (ord("("), ord(")"))) or sign == ord("!")
        if other != MISSING and (
            (is_cut and spares_all) or _make_a_word(tokens, token, other, points, characters, table)
        ):
            _spare(tokens, token)
            _spare(tokens, other)
