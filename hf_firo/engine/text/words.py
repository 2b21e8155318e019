"""Cut text into words and symbols, with their offsets, letter case and vocabulary ids."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.text.characters import (
    APOSTROPHE,
    CAPITAL,
    DIGIT,
    FOLDED,
    INVISIBLE,
    LETTER,
    LINE_END,
    LOOKALIKE,
    NATIVE,
    SPACE,
)
from hf_firo.engine.text.hashing import MISSING, SEED, extend, look_up

# Every vocabulary starts with these. A boundary stands at each line end: no context reaches across it.
SPECIAL_TOKENS = ("[BOUNDARY]", "[UNK]", "[NUMBER]", "[PROTECTED]")
BOUNDARY, UNKNOWN, NUMBER, PROTECTED = range(len(SPECIAL_TOKENS))

SYMBOL, LOWER, TITLE, UPPER, MIXED = range(5)
CASES = 5

# FIXED is never changed. PLAIN is spelt in the alphabet. ODD mixes the alphabet with other characters, and may be
# a disguised word. ALIEN is a word of another script. MENDED is a contraction with its apostrophe mistyped.
FIXED, PLAIN, ODD, ALIEN, MENDED = range(5)
# The keys beside the apostrophe, and the signs that look like it.
_FOR_APOSTROPHE = tuple(map(ord, ';`´"'))
_QUOTE_REACH = 3

# Anything longer is a boundary too (blanks count as a token), so that a window spans a bounded piece of text.
MAX_TOKEN_LENGTH = 100
MAX_PROTECTED_LENGTH = 500


class Tokens(NamedTuple):
    """Parallel arrays. The first and the last token are boundaries."""

    starts: np.ndarray
    ends: np.ndarray
    ids: np.ndarray
    cases: np.ndarray
    kinds: np.ndarray
    hashes: np.ndarray


@hot_helper
def hash_span(state: np.uint64, points: np.ndarray, characters: np.ndarray, start: int, end: int) -> np.uint64:
    for i in range(start, end):
        state = extend(state, characters[points[i]] & FOLDED)
    return state


@hot_helper
def _word_end(points: np.ndarray, characters: np.ndarray, start: int) -> int:
    """Apostrophes and invisible characters belong to a word only between its letters."""
    end, apostrophes = start + 1, 0
    for i in range(start + 1, len(points)):
        entry = characters[points[i]]
        if entry & (LETTER | DIGIT):
            end, apostrophes = i + 1, 0
        elif entry & APOSTROPHE and not apostrophes:
            apostrophes = 1
        elif not entry & INVISIBLE or i - end > MAX_TOKEN_LENGTH:
            break
    return end


@helper
def _stem_end(points: np.ndarray, characters: np.ndarray, table: np.ndarray, start: int, end: int) -> int:
    """Where to cut an unknown word that ends in a clitic such as 's, or starts with one such as l'."""
    for i in range(end - 2, start, -1):
        if characters[points[i]] & APOSTROPHE:
            if look_up(table, hash_span(SEED, points, characters, i, end)) != MISSING:
                return i
            if look_up(table, hash_span(SEED, points, characters, start, i + 1)) != MISSING:
                return i + 1
    return end


@helper
def _mended(
    points: np.ndarray, characters: np.ndarray, table: np.ndarray, start: int, end: int, may_trail: bool
) -> tuple[int, int]:
    """The id and the end of the contraction that a word is with what follows it, as in don;t and dont'."""
    key, cut, tail_end = SEED, end, end + 1
    after = characters[points[end + 1]] if end + 1 < len(points) else SPACE
    if points[end] in _FOR_APOSTROPHE and after & LETTER:
        tail_end = _word_end(points, characters, end + 1)
    elif may_trail and characters[points[end]] & APOSTROPHE and after & SPACE:
        cut = end - 1
    else:
        return int64(MISSING), end
    key = extend(hash_span(key, points, characters, start, cut), ord("'"))
    key = hash_span(key, points, characters, cut + (cut == end), tail_end - (cut < end))
    return int64(look_up(table, key)), tail_end


@helper
def _is_quoted(points: np.ndarray, characters: np.ndarray, tokens: Tokens, count: int) -> bool:
    for token in range(count - 1, max(count - 1 - _QUOTE_REACH, 0), -1):
        if tokens.ids[token] == BOUNDARY:
            break
        if characters[points[tokens.starts[token]]] & APOSTROPHE:
            return True
    return False


@hot_helper
def _classify(points: np.ndarray, characters: np.ndarray, start: int, end: int) -> tuple[int, int, int]:
    """The case and kind of a word, and the flags that occur in it."""
    letters = natives = capitals = seen = 0
    for i in range(start, end):
        entry = characters[points[i]]
        seen |= entry
        letters += entry & LETTER != 0
        natives += entry & NATIVE != 0
        capitals += entry & CAPITAL != 0
    if capitals == 0:
        case = LOWER if letters else SYMBOL
    elif capitals == 1 and characters[points[start]] & CAPITAL:
        case = TITLE
    else:
        case = UPPER if capitals == letters else MIXED
    if letters == 0:
        kind = FIXED
    elif natives == letters and not seen & (DIGIT | INVISIBLE):
        kind = PLAIN
    else:
        kind = ODD if natives or seen & LOOKALIKE else ALIEN
    return case, kind, seen


@hot_helper
def _put(tokens: Tokens, at: int, start: int, end: int, word: int, case: int, kind: int, key: np.uint64) -> int:
    if word == BOUNDARY and at and tokens.ids[at - 1] == BOUNDARY:
        return at
    tokens.starts[at], tokens.ends[at], tokens.ids[at] = start, end, word
    tokens.cases[at], tokens.kinds[at], tokens.hashes[at] = case, kind, key
    return at + 1


@kernel
def _scan(points: np.ndarray, protected: np.ndarray, characters: np.ndarray, table: np.ndarray, tokens: Tokens) -> int:
    start = last_end = count = int64(0)
    boundary, symbol, fixed = int64(BOUNDARY), int64(SYMBOL), int64(FIXED)
    count = _put(tokens, count, start, start, boundary, symbol, fixed, SEED)
    while start < len(points):
        entry = characters[points[start]]
        if entry & (SPACE | INVISIBLE):
            if entry & LINE_END or start - last_end >= MAX_TOKEN_LENGTH:
                count = _put(tokens, count, start, start, boundary, symbol, fixed, SEED)
            start += 1
            continue

        end = start + 1
        if entry & (LETTER | DIGIT):
            end = _word_end(points, characters, start)
        elif entry & APOSTROPHE and end < len(points) and characters[points[end]] & LETTER:
            clitic_end = _word_end(points, characters, end)
            if look_up(table, hash_span(SEED, points, characters, start, clitic_end)) != MISSING:
                end = clitic_end
        key = hash_span(SEED, points, characters, start, end)
        word = look_up(table, key)
        case, kind, seen = _classify(points, characters, start, end)
        if word == MISSING and seen & APOSTROPHE and end - start <= MAX_TOKEN_LENGTH:
            end = _stem_end(points, characters, table, start, end)
            key = hash_span(SEED, points, characters, start, end)
            word = look_up(table, key)
            case, kind, seen = _classify(points, characters, start, end)

        if kind == PLAIN and end < len(points) and not characters[points[end]] & SPACE:
            # An apostrophe after a known word, or after an s, is where it belongs.
            may_trail = word == MISSING and characters[points[end - 1]] & FOLDED != ord("s")
            may_trail = may_trail and not _is_quoted(points, characters, tokens, count)
            contraction, tail_end = _mended(points, characters, table, start, end, may_trail)
            if contraction != MISSING:
                word, end, kind = contraction, tail_end, MENDED

        hidden = False
        for i in range(start, end):
            hidden |= protected[i]
        before = count - 1
        continues = hidden and tokens.ids[before] == PROTECTED and (start == last_end or protected[start - 1])
        if not continues and last_end - tokens.starts[before] > MAX_PROTECTED_LENGTH:
            count = _put(tokens, count, start, start, boundary, symbol, fixed, SEED)
            before = count - 1
        joined = MISSING
        # Pre-tokenised contractions, such as "do n't" and "it 's", are read as the words that they are.
        is_tail = end - start > 1 and (entry | characters[points[start + 1]]) & APOSTROPHE
        if is_tail and tokens.kinds[before] == PLAIN:
            joined = look_up(table, hash_span(tokens.hashes[before], points, characters, start, end))

        if end - start > MAX_TOKEN_LENGTH:
            count = _put(tokens, count, start, start, boundary, symbol, fixed, SEED)
        elif continues:
            tokens.ends[before] = end
        elif hidden:
            count = _put(tokens, count, start, end, int64(PROTECTED), symbol, fixed, key)
        elif joined != MISSING:
            tokens.ends[before], tokens.ids[before], tokens.kinds[before] = end, joined, FIXED
        else:
            if word == MISSING:
                word = NUMBER if entry & DIGIT else UNKNOWN
            is_clitic = (entry | characters[points[end - 1]]) & APOSTROPHE
            # The 're and 'll of pre-tokenised text, where the vocabulary lacks the whole contraction.
            if start > 0 and end - start <= 2:
                is_clitic |= characters[points[start - 1]] & APOSTROPHE
            count = _put(tokens, count, start, end, word, case, fixed if is_clitic and kind != MENDED else kind, key)
        start = last_end = end
    return _put(tokens, count, start, start, boundary, symbol, fixed, SEED)


def scan(points: np.ndarray, protected: np.ndarray, characters: np.ndarray, table: np.ndarray) -> Tokens:
    """Tokenise `points`. Tokens that touch a `protected` character merge into one that is never changed."""
    types = (np.int32, np.int32, np.int32, np.int8, np.int8, np.uint64)
    tokens = Tokens(*(np.empty(len(points) + 2, dtype=dtype) for dtype in types))
    count = _scan(points, protected, characters, table, tokens)
    return Tokens(*(column[:count] for column in tokens))
