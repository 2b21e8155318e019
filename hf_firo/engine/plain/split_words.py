"""Words that markup, brackets or emoji split, and that a reader sees whole."""

import re
from collections import Counter
from collections.abc import Iterator
from string import ascii_lowercase

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import Change, matches_near
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.markup import INLINE_ELEMENTS

PICTURES = "\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff"
_TAG = rf"</?(?i:{INLINE_ELEMENTS}|wbr)(?:[ /][^<>\n]{{0,100}}+)?>|<!--[^<>\n]{{0,100}}-->"
_MARK = rf"\*\*?|__|~~|\|\||`|{_TAG}"
_PIECE = r"(?:[^\W_]|[@$])++"
_SIGN = re.compile(rf"[*_~|`<{PICTURES}](?<=[^\W_].)(?=\S)")
_MARKED = re.compile(
    rf"((?:{_MARK}){{0,4}}+)(?<![^\W_])(?<![@$])({_PIECE}(?:(?:{_MARK})++{_PIECE})++)((?:{_MARK}){{0,4}}+)"
)
_MARKS = re.compile(_MARK)
# Not the indices of a[i][j][k].
_BRACKETED = re.compile(r"[\[({【](?<![\w\])}】].)[^\W\d_][\])}】](?:[\[({【][^\W\d_][\])}】]){2,}+")
_PICTURE = re.compile(f"[{PICTURES}\ufe0f\u200d]+")
_PICTURED = re.compile(rf"(?<!\w)\w++(?:{_PICTURE.pattern}+\w++)++")
# Stars also stand for letters, and br****ant is no brant. A vocabulary lists the commonest words first.
_COMMON_WORDS, _MIN_STARRED_LENGTH, _MIN_PIECE_LENGTH = 20_000, 4, 3


def _name(mark: str) -> str:
    """What an opening mark and its closing one share."""
    return re.split(r"[ />]", mark.lower().lstrip("</"))[0] if mark[0] == "<" else mark


def _is_one_word(pieces: list[str], marks: list[str], vocabulary: Vocabulary) -> bool:
    whole = "".join(pieces)
    word = vocabulary.ids.get(fold(whole))
    if any(mark[0] == "*" for mark in marks):
        is_row = len(pieces) == 2 and len(marks) > 1
        if not word or len(whole) < _MIN_STARRED_LENGTH or (is_row and min(map(len, pieces)) < 2):
            return False
        return word < _COMMON_WORDS or (not is_row and len(whole) > _MIN_STARRED_LENGTH + 1)
    if word:
        return len(whole) >= _MIN_PIECE_LENGTH
    # It may hold another disguise as well. The decoder sees through signs, but not through tags.
    if not all(mark[0] == "<" for mark in marks):
        return False
    # The plural of a marked word has a word for a piece.
    has_word = any(len(piece) >= _MIN_PIECE_LENGTH and fold(piece) in vocabulary.ids for piece in pieces)
    return len(whole) > _MIN_PIECE_LENGTH and not has_word and not {"sub", "sup"} & set(map(_name, marks))


def marked_words(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in matches_near(_SIGN, _MARKED, text):
        opening, inner, closing = map(_MARKS.findall, match.groups())
        pieces = list(filter(None, _MARKS.split(match[2])))
        if opening and len(pieces) == 2 and len(pieces[0]) == 1 and pieces[0].isupper() and pieces[1].isalpha():
            continue  # A marked initial.
        # A mark inside the word takes its partner at the word's edge along.
        unpaired = {name for name, count in Counter(map(_name, inner)).items() if count % 2}
        start, end = match.span(2)
        while opening and _name(opening[-1]) in unpaired:
            unpaired.remove(_name(opening[-1]))
            start -= len(opening.pop())
        while closing and _name(closing[0]) in unpaired:
            unpaired.remove(_name(closing[0]))
            end += len(closing.pop(0))
        # Unlike a tag, a sign without a partner is shown.
        if all(name[0].isalpha() or name[0] == "!" for name in unpaired) and _is_one_word(pieces, inner, vocabulary):
            yield Change(start, end, "".join(pieces))


def bracketed_letters(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in _BRACKETED.finditer(text):
        if fold(whole := match[0][1::3]) in vocabulary.ids and whole.lower() not in ascii_lowercase:
            yield Change(*match.span(), whole)


def pictured_words(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in matches_near(_SIGN, _PICTURED, text):
        pieces = _PICTURE.split(match[0])
        are_words = all(len(piece) >= _MIN_PIECE_LENGTH and fold(piece) in vocabulary.ids for piece in pieces)
        whole = "".join(pieces)
        if len(whole) > _MIN_PIECE_LENGTH and fold(whole) in vocabulary.ids and not are_words:
            yield Change(*match.span(), whole)
