"""Percent, HTML and backslash escapes: those that hide a word are undone, and those that belong are set aside."""

import html
import re
import sys
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import MAX_RUN, MAX_WORD, Change, around, matches_near
from hf_firo.engine.plain.invisible import COLOUR_CODE, UNSEEN
from hf_firo.engine.text.characters import LINE_ENDS, fold

_HEX = "[0-9A-Fa-f]"
_ENTITY = rf"&(?:\#[0-9]{{1,8}}|\#[Xx]{_HEX}{{1,8}}|[A-Za-z][A-Za-z0-9]{{1,31}});"
_ESCAPE = re.compile(
    rf"%[C-Fc-f]{_HEX}(?:%[89ABab]{_HEX}){{1,3}}|%[0-7]{_HEX}|{_ENTITY}|&\#[0-9]{{2,3}}(?![0-9])|{COLOUR_CODE}"
    rf"|\\(?:x{_HEX}{{2}}|u{_HEX}{{4}}|U00{_HEX}{{6}}|u\{{{_HEX}{{1,6}}\}})"
)
_ESCAPES = re.compile(f"(?:{_ESCAPE.pattern})++")
_UNSEEN = re.compile(f"[{UNSEEN}]")
_ENTITIES, _COLOUR_CODES = re.compile(_ENTITY), re.compile(COLOUR_CODE)
_WRITTEN_BREAK = re.compile(rf"\\([nNrt])(?=([^\W\d_]{{0,{MAX_WORD}}}))")
_OTHER_ESCAPE, _LAST_LETTERS = re.compile(r"\\[^nNrt]"), re.compile(r"(?<![^\W\d_])[^\W\d_]+\Z")
# A drive, or a backslash that is no such break, earlier in the run.
_PATH = re.compile(r"(?:\b[A-Za-z]:|\\(?![nNrt])\S*)\Z")


def _decoded(escape: str) -> str:
    if escape[0] == "\\":
        point = int(escape[2:].strip("{}"), 16)
        text = chr(point) if point <= sys.maxunicode and not 0xD800 <= point < 0xE000 else escape
    elif escape[0] == "%":
        text = unquote(escape)
    else:
        text = html.unescape(escape) if escape[0] == "&" else ""
    return " " if text and text in LINE_ENDS else text


def _hides(text: str, run: re.Match[str], decoded: str, vocabulary: Vocabulary) -> bool:
    """No program escapes a plain letter. Nor does one part a word with an escape, or put a look-alike into it."""
    before, after = around(text, *run.span(), 1)
    letters = sum(side.isascii() and side.isalpha() for side in (before, after))
    # 50%50 and %50 are shares.
    if len(run[0]) == len("%50") and (before.isdigit() or not letters):
        return False
    if any(sign.isascii() and sign.isalpha() for sign in decoded):
        return True
    if letters == 2 and (not _UNSEEN.sub("", decoded) or decoded.isdigit()):
        return True
    if decoded == " ":
        return letters > 0 and run[0][0] == "%"
    return letters > 0 and bool(decoded) and all(sign in vocabulary.lookalikes for sign in decoded)


def escapes(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for run in matches_near(_ESCAPE, _ESCAPES, text, len(text)):
        parts = (Change(*match.span(), _decoded(match[0])) for match in _ESCAPE.finditer(text, *run.span()))
        changes = [change for change in parts if change.text != text[change.start : change.end]]
        decoded = "".join(change.text for change in changes)
        if len(run[0]) > MAX_RUN:
            yield from changes
        elif changes and _hides(text, run, decoded, vocabulary):
            yield Change(*run.span(), _ESCAPE.sub(lambda match: _decoded(match[0]), run[0]))


def _is_break(text: str, match: re.Match[str], vocabulary: Vocabulary) -> bool:
    r"""Whether \n is a line break that was written out, and no start of a command or of a folder's name."""
    letter, word = match.groups()
    before, after = around(text, match.start(), match.end() + len(word), MAX_WORD)
    if _PATH.search(before) or _OTHER_ESCAPE.match(after):
        return False
    if not word or (word.istitle() and len(word) > 1):
        return True
    # A backslash inside a word, as in of\ten, is a disguise.
    if (head := _LAST_LETTERS.search(before)) and fold(head[0] + letter + word) in vocabulary.ids:
        return False
    return fold(word) in vocabulary.ids and fold(letter + word) not in vocabulary.ids


def asides(text: str, vocabulary: Vocabulary) -> list[Change]:
    """What the lattice should read for markup that stays in the text, so that the words beside it are prose."""
    changes = [Change(*match.span(), " ") for match in _COLOUR_CODES.finditer(text)] if "\x1b" in text else []
    for match in _ENTITIES.finditer(text) if "&" in text else ():
        sign = _decoded(match[0])
        if len(sign) == 1 and unicodedata.category(sign) not in ("Cc", "Cf"):
            changes.append(Change(*match.span(), sign))
    for match in _WRITTEN_BREAK.finditer(text) if "\\" in text else ():
        if _is_break(text, match, vocabulary):
            changes.append(Change(*match.span(), " "))
    return sorted(changes)
