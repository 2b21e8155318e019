"""Find what is not prose: code, markup, addresses, paths and identifiers."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.text.characters import SPACE

# Every pattern but the blocks is bounded in length, so protection is local and takes linear time.
_MAX_RUN = MAX_INLINE_LENGTH = 500
_BOUNDED = f"{{0,{MAX_INLINE_LENGTH}}}"
_INLINE = re.compile(
    rf"""
    [`<](?=(
        (?<=`)(?<![\w`]`) (?: [^\s`][^\n\r`]{_BOUNDED}+(?<!\s)`          # `code`
                            | `{{1,2}}+[^\n\r`][^\n\r]{_BOUNDED}?`{{2,3}} ) # ``code with ` in it``
      | (?<=<) (?: (?:code|kbd|samp|tt)>[^\n\r<]{_BOUNDED}+
                 | [/!?]?[A-Za-z-][^<>\n\r]{_BOUNDED}+> )
    ))
    """,
    re.VERBOSE,
)
# One of these makes code of the whole run of characters between two blanks.
_CODE_SIGN = re.compile(
    r"""
    [-@\#_/\\={}|^~.:$%&*(\[]
    (?: (?<=[@\#_/\\={}|^~])
      | (?<=[.:$%&])(?<!\.\.)(?=\w)     # example.org, std::vec, $HOME, &amp; but not an ellipsis
      | (?<=\w[(\[]) | (?<=\w\*)(?=\*{0,9}\w)  # call(), items[0], a*b
      | (?<=-)(?<![^\s(]-)(?=-?[^\W\d]) # --flag
    )
    """,
    re.VERBOSE,
)
# As in CommonMark: a block opens at the start of a line, and runs to its closing mark or to the end of the text.
_BLOCK_OPENING = re.compile(
    r"(?<![^\n\r\ufeff])[ \t]{0,16}(`{3,32}(?![^\n\r]{0,500}`)|~{3,32}|<(?:pre|script|style)(?=[\s>]))", re.IGNORECASE
)


def _may_hold_block(text: str) -> bool:
    return "```" in text or "~~~" in text or "<" in text


def _blocks(text: str) -> Iterator[tuple[int, int, int, str]]:
    """Of each block: where it starts, where its closing mark starts and ends, and its opening mark."""
    position = 0 if _may_hold_block(text) else len(text)
    while opening := _BLOCK_OPENING.search(text, position):
        mark = opening[1]
        pattern = f"</{mark[1:]}>" if mark[0] == "<" else rf"[\n\r][ \t]{{0,16}}{mark}"
        closing = re.compile(pattern, re.IGNORECASE).search(text, opening.end())
        closing_start, position = closing.span() if closing else (len(text), len(text))
        yield opening.start(), closing_start, position, mark


def open_block(text: str, position: int) -> str:
    """The opening mark of the block that is still open at `position`, or nothing."""
    return next((mark for start, closing_start, _, mark in _blocks(text) if start <= position <= closing_start), "")


@kernel
def _protect_runs(points: np.ndarray, characters: np.ndarray, signs: np.ndarray, protected: np.ndarray) -> None:
    """Protect each run between blanks that holds a sign or is overlong. Markup ends a run as a blank does."""
    start, is_code = 0, False
    for i in range(len(points) + 1):
        if i < len(points) and not protected[i] and not characters[points[i]] & SPACE:
            is_code |= signs[i]
            continue
        if is_code or i - start > _MAX_RUN:
            for j in range(start, i):
                protected[j] = True
        start, is_code = i + 1, False


def protected_characters(texts: Sequence[str], joined: str, points: np.ndarray, characters: np.ndarray) -> np.ndarray:
    """A mask over `joined`, which is `texts` with one line feed between each two."""
    protected, signs = np.zeros((2, len(points)), dtype=np.bool_)
    if "`" in joined or "<" in joined:
        for match in _INLINE.finditer(joined):
            protected[match.start() : match.end(1)] = True
    signs[[match.start() for match in _CODE_SIGN.finditer(joined)]] = True
    _protect_runs(points, characters, signs, protected)
    if _may_hold_block(joined):
        offset = 0
        for text in texts:
            for start, _, end, _ in _blocks(text):
                protected[offset + start : offset + end] = True
            offset += len(text) + 1
    return protected


def matched_characters(text: str, patterns: Iterable[re.Pattern[str]]) -> np.ndarray:
    """A mask of the characters that any of a user's patterns match."""
    matched = np.zeros(len(text), dtype=np.bool_)
    for pattern in patterns:
        for match in pattern.finditer(text):
            matched[match.start() : match.end()] = True
    return matched
