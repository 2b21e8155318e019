"""Find what is not prose: code, markup, addresses, paths and identifiers."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate

import numpy as np

from hf_firo._jit import hot_helper, int64, kernel
from hf_firo.engine.text.blocks import block_spans, may_hold_block
from hf_firo.engine.text.characters import DIGIT, LETTER, SPACE
from hf_firo.engine.text.markup import LINES, MARKS, MAX_INLINE_LENGTH, SOFT_BREAK

# What a noise can name. Outside blocks each has a bounded reach, so protection is local and takes linear time.
PROTECTIONS = ("blocks", *MARKS, "logs", "code_runs", "addresses", "long_runs", "blobs")
# What is no prose in people's writing.
CODE = ("blocks", "inline_code", "tags", "markup", "logs", "code_runs", "long_runs")

_MAX_RUN = MAX_INLINE_LENGTH
_MIN_HASH_LENGTH, _MAX_STARS, _MIN_BLOB = 7, 10, 60
# What an ASCII character says of its run: that it is code wherever it stands, before a word, or after one.
_ALWAYS, _BEFORE_WORD, _AFTER_WORD, _STAR, _DASH, _DIGIT = range(1, 7)
_ROLES = np.zeros(128, dtype=np.int8)
for _role, _signs in enumerate(("@#_/\\={}|^~", ".:$%&", "([", "*", "-", "0123456789"), start=1):
    _ROLES[list(_signs.encode())] = _role

# What is still code in text where any sign may be part of a disguise.
_ADDRESS_SIGN = re.compile(
    r"""
    [.:@] (?=\S)
    (?i: (?<=:)// | (?<=www\.) | (?<=\w@)(?=[\w-]{1,63}\.\w\w)
       | (?<=\w\w\.) (?: (?:com|org|net|edu|gov|io|info|co\.\w\w)\b | [a-z]{2,6}/\w )
       | (?<=\w{5}\.) (?:ai|app|au|br|ca|ch|cn|co|de|dev|eu|fr|jp|nl|pl|ru|tv|uk)\b )
    """,
    re.VERBOSE,
)


@hot_helper
def _point(points: np.ndarray, at: int) -> int:
    return int64(points[at]) if 0 <= at < len(points) else int64(ord(" "))


@hot_helper
def _is_word(characters: np.ndarray, point: int) -> bool:
    return bool(characters[point] & (LETTER | DIGIT) or point == ord("_"))


@hot_helper
def _is_code_sign(points: np.ndarray, characters: np.ndarray, at: int, role: int) -> bool:
    before, after = _point(points, at - 1), _point(points, at + 1)
    if role == _BEFORE_WORD:  # example.org, std::vec, $HOME, but not an ellipsis
        return _is_word(characters, after) and not before == points[at] == ord(".")
    if role == _AFTER_WORD:  # call(), items[0]
        return _is_word(characters, before)
    if role == _STAR:  # a*b
        end = at + 1
        while end - at < _MAX_STARS and _point(points, end) == ord("*"):
            end += 1
        return _is_word(characters, before) and _is_word(characters, _point(points, end))
    if role == _DASH:  # --flag
        first = _point(points, at + 2) if after == ord("-") else after
        return bool((characters[before] & SPACE or before == ord("(")) and characters[first] & LETTER)
    return True


@hot_helper
def _is_in_hash(points: np.ndarray, characters: np.ndarray, at: int) -> bool:
    """Whether the digit at `at` is the first in a hexadecimal word, such as the name of a commit."""
    start, end, letters = at, at, 0
    while at - start < _MAX_RUN and ord("a") <= _point(points, start - 1) <= ord("f"):
        start -= 1
    if _is_word(characters, _point(points, start - 1)):
        return False
    while end - at < _MAX_RUN and end < len(points):
        if ord("a") <= points[end] <= ord("f"):
            letters += 1
        elif not ord("0") <= points[end] <= ord("9"):
            break
        end += 1
    return end - start >= _MIN_HASH_LENGTH and letters + at > start and not _is_word(characters, _point(points, end))


@hot_helper
def _protect_run(points: np.ndarray, characters: np.ndarray, protected: np.ndarray, at: int, longer_than: int) -> int:
    """Protect the run around `at` if it is long enough, and give its end. A mark ends a run as a blank does."""
    start = end = at
    while end < len(points) and not protected[end] and not characters[points[end]] & SPACE:
        end += 1
    while end > at and start > 0 and not protected[start - 1] and not characters[points[start - 1]] & SPACE:
        start -= 1
    for i in range(start, end if end - start > longer_than else start):
        protected[i] = True
    return end


@kernel
def _protect_runs(
    points: np.ndarray, characters: np.ndarray, masks: np.ndarray, code: bool, hashes: bool, long_runs: bool
) -> None:
    """Protect each run between blanks that holds a sign of code, or is overlong."""
    protected, signs = masks[0], masks[1]
    at = int64(0)
    # An overlong run holds one of these places.
    while long_runs and at < len(points):
        at = _protect_run(points, characters, protected, at, int64(_MAX_RUN)) + _MAX_RUN
    for i in range(len(points)):
        role = int64(_ROLES[min(points[i], len(_ROLES) - 1)])
        if (role or signs[i]) and not protected[i]:
            if role == _DIGIT:
                is_code = hashes and _is_in_hash(points, characters, i)
            else:
                is_code = code and role != 0 and _is_code_sign(points, characters, i, role)
            if is_code or signs[i]:
                _protect_run(points, characters, protected, i, int64(0))


@kernel
def _protect_blobs(points: np.ndarray, protected: np.ndarray) -> None:
    """Protect Base64: each stretch of its characters in which a quarter are capitals and a quarter small letters."""
    length = capitals = small = done = 0
    for i in range(len(points)):
        point = points[i]
        is_capital, is_small = ord("A") <= point <= ord("Z"), ord("a") <= point <= ord("z")
        goes_on = is_capital | is_small | (ord("/") <= point <= ord("9")) | (point == ord("+"))
        length, capitals, small = (
            (length + 1) * goes_on,
            (capitals + is_capital) * goes_on,
            (small + is_small) * goes_on,
        )
        if length > _MIN_BLOB:
            capitals -= ord("A") <= points[i - _MIN_BLOB] <= ord("Z")
            small -= ord("a") <= points[i - _MIN_BLOB] <= ord("z")
        if length >= _MIN_BLOB and 4 * min(capitals, small) >= _MIN_BLOB:
            for j in range(max(done, i + 1 - _MIN_BLOB), i + 1):
                protected[j] = True
            done = i + 1


def _find_marks(texts: Sequence[str], joined: str, what: Collection[str], masks: np.ndarray) -> None:
    protected, signs = masks
    for name in what:
        for sign, pattern, spreads in MARKS.get(name, ()):
            for match in re.finditer(pattern, joined) if sign in joined else ():
                if spreads:
                    signs[max(match.start() - (sign == "<"), 0) : match.end(1)] = True
                else:
                    protected[match.start() : match.end(1)] = True
                    if match.lastindex == 2:
                        protected[match.start(2) : match.end(2)] = True
        if name in LINES:
            for match in re.finditer(LINES[name], "\n" + joined):
                protected[match.start() : match.end() - 1] = True
    if "markup" in what and "=" in joined and (breaks := list(SOFT_BREAK.finditer(joined))):
        text_starts = set(accumulate(len(text) + 1 for text in texts))
        for match in breaks:
            signs[match.start()] = True
            if match[1] and match.end() not in text_starts:
                signs[match.end()] = True
    if "addresses" in what:
        for match in _ADDRESS_SIGN.finditer(joined):
            signs[match.start()] = True


def block_characters(texts: Sequence[str], joined: str) -> np.ndarray:
    """A mask of the blocks of code in `joined`, which is `texts` with one line feed between each two."""
    blocks, offset = np.zeros(len(joined), dtype=np.bool_), 0
    for text in texts if may_hold_block(joined) else ():
        for start, end in block_spans(text):
            blocks[offset + start : offset + end] = True
        offset += len(text) + 1
    return blocks


def protected_characters(
    texts: Sequence[str],
    joined: str,
    points: np.ndarray,
    characters: np.ndarray,
    what: Collection[str] = CODE,
    blocks: np.ndarray | None = None,
) -> np.ndarray:
    """A mask over `joined` of `what`, which is among `PROTECTIONS`. `blocks` masks those, if they are known."""
    masks = np.zeros((2, len(points)), dtype=np.bool_)
    _find_marks(texts, joined, what, masks)
    _protect_runs(points, characters, masks, "code_runs" in what, "logs" in what, "long_runs" in what)
    protected: np.ndarray = masks[0]
    if "blobs" in what and len(points) >= _MIN_BLOB:
        _protect_blobs(points, protected)
    if "blocks" in what and (blocks is not None or may_hold_block(joined)):
        protected |= block_characters(texts, joined) if blocks is None else blocks
    return protected


def matched_characters(text: str, patterns: Iterable[re.Pattern[str]]) -> np.ndarray:
    """A mask of the characters that any of a user's patterns match."""
    matched = np.zeros(len(text), dtype=np.bool_)
    for pattern in patterns:
        for match in pattern.finditer(text):
            matched[match.start() : match.end()] = True
    return matched
