"""Delete invisible and control characters, but for those that emoji and other scripts need."""

import re
import unicodedata
from collections.abc import Iterator

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import MAX_RUN, MAX_WORD, Change, around
from hf_firo.engine.plain.emoji import sequences
from hf_firo.engine.text.characters import fold

# Controls that are no blanks, Unicode's Default_Ignorable_Code_Point, annotation marks and the empty Braille cell.
UNSEEN = (
    "\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
COLOUR_CODE = r"\x1b\[[0-9;]{0,40}[mK]"
_RUN = re.compile(f"[{UNSEEN}](?<!(?={COLOUR_CODE}).)(?:(?!{COLOUR_CODE})[{UNSEEN}])*+")
_PIECES_BEFORE, _PIECES_AFTER = re.compile(f"[\\w{UNSEEN}]*"), re.compile(f"[\\w{UNSEEN}]*([.@/]\\w)?")
_JOINERS = frozenset("\u034f\u061c\u17b4\u17b5\u180b\u180c\u180d\u180e\u180f\u200b\u200c\u200d\u200e\u200f\u2060")
# Not the overrides, which turn letters around.
_DIRECTIONS = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
# They show as a blank.
_BLANKS = frozenset("\u2800\u3164\uffa0")
# The blocks of the scripts that join their letters, stack them or write no blanks: Hebrew to Tai Tham, and later ones.
_JOINING_SCRIPT = re.compile(
    "[\u0590-\u109f\u1700-\u1aaf\u1b00-\u1c4f\ua800-\uaaff\ufb1d-\ufdff\ufe70-\ufefc\U00010a00-\U00011fff"
    "\U0001e900-\U0001e95f]"
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SELECTOR, _BRAILLE = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]"), re.compile("[\u2801-\u28ff]")
_LETTERS = re.compile(rf"\w{{1,{MAX_WORD}}}")
_MAX_MARKS, _FLAG_TAGS, _MIN_PAIR, _REACH = 3, 6, 3, 30


def _needed(text: str, start: int, end: int) -> int:
    """How many characters at the start of a run belong to what stands around it."""
    run, (before, after) = text[start:end], around(text, start, end, 1)
    if len(run) <= _MAX_MARKS:
        if _JOINERS.issuperset(run) and _JOINING_SCRIPT.search(before + after):
            return len(run)
        if _DIRECTIONS.issuperset(run) and _RIGHT_TO_LEFT.search("".join(around(text, start, end, _REACH))):
            return len(run)
    if not run.strip("\u2800") and _BRAILLE.search(before + after):
        return len(run)
    if not before or (before.isascii() and after != "\u20e3"):
        return 0
    is_ideograph = unicodedata.name(before, "").startswith("CJK")
    if _SELECTOR.fullmatch(run) and (is_ideograph or (run < "\uffff" and unicodedata.category(before)[0] == "S")):
        return 1
    whole, joints = sequences()
    if before + run + after in joints:
        return len(run)
    if before + run[:_FLAG_TAGS] in whole:
        return len(run[:_FLAG_TAGS])
    return int(run[0] in "\ufe0e\ufe0f" and before in whole)


def _is_word(piece: str, vocabulary: Vocabulary) -> bool:
    return piece in vocabulary.ids and (len(piece) > 1 or piece in "ai")


def _parts_words(text: str, start: int, end: int, vocabulary: Vocabulary) -> bool:
    """Whether a run stands for a blank: the pieces around it are words, and do not make one, or an address."""
    if text[start] == "\xad" or not (text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()):
        return False
    # Most runs fail at the two nearest pieces, which is far less work.
    left, right = _LETTERS.match(text[max(start - MAX_WORD, 0) : start][::-1]), _LETTERS.match(text, end)
    if not (left and right and _is_word(fold(left[0][::-1]), vocabulary) and _is_word(fold(right[0]), vocabulary)):
        return False
    if len(left[0]) + len(right[0]) < _MIN_PAIR:
        return False
    before, after = around(text, start, end, _REACH)
    head, tail = _PIECES_BEFORE.match(before[::-1]), _PIECES_AFTER.match(after)
    if not head or not tail or tail[1] or before[: len(before) - head.end()].endswith(("@", "/", "www.")):
        return False
    # At the end of the reach a piece may be cut.
    pieces = _RUN.split(fold(head[0][::-1]))[head.end() == _REACH :]
    pieces += _RUN.split(fold(tail[0]))[: -1 if tail.end() == _REACH else None]
    pieces = list(filter(None, pieces))
    if len(pieces) < 2 or sum(map(len, pieces)) < 2 * len(pieces) or "".join(pieces) in vocabulary.ids:
        return False
    return all(_is_word(piece, vocabulary) for piece in pieces)


def invisible_characters(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in _RUN.finditer(text):
        start, end = match.span()
        start += _needed(text, start, end)
        if end - match.start() > MAX_RUN:
            yield from (Change(at, at + 1, "") for at in range(start, end))
        elif start < end:
            is_blank = not _BLANKS.isdisjoint(text[start:end]) and all(map(str.strip, around(text, start, end, 1)))
            yield Change(start, end, " " if is_blank or _parts_words(text, start, end, vocabulary) else "")
