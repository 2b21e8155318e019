"""Find what is not prose: code, markup, addresses, paths and identifiers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.text.blocks import block_spans, may_hold_block
from hf_firo.engine.text.characters import SPACE

# Every pattern is bounded in length, so protection outside blocks is local and takes linear time.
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
# What is still code in text where any sign may be part of a disguise.
_ADDRESS_SIGN = re.compile(
    r"""
    [.:@] (?: (?<=:)// | (?<=www\.) | (?<=\w@)(?=[\w-]{1,63}\.\w\w)
            | (?<=\w\w\.) (?: (?:com|org|net|edu|gov|io|info|co\.\w\w)\b | [a-z]{2,6}/\w )
            | (?<=\w{5}\.) (?:ai|app|au|br|ca|ch|cn|co|de|dev|eu|fr|jp|nl|pl|ru|tv|uk)\b )
    """,
    re.VERBOSE | re.IGNORECASE,
)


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


def protected_characters(
    texts: Sequence[str], joined: str, points: np.ndarray, characters: np.ndarray, relaxed: bool = False
) -> np.ndarray:
    """A mask over `joined`, which is `texts` with one line feed between each two.

    If `relaxed`, it holds only blocks, tags, addresses and overlong runs.
    """
    protected, signs = np.zeros((2, len(points)), dtype=np.bool_)
    if "`" in joined or "<" in joined:
        for match in _INLINE.finditer(joined):
            if not relaxed or match[0] == "<":
                protected[match.start() : match.end(1)] = True
    if places := [match.start() for match in (_ADDRESS_SIGN if relaxed else _CODE_SIGN).finditer(joined)]:
        signs[places] = True
    _protect_runs(points, characters, signs, protected)
    if may_hold_block(joined):
        offset = 0
        for text in texts:
            for start, end in block_spans(text):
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
