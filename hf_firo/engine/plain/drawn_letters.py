"""Letters that are drawn with several signs, as in |-|ere. The decoder reads those of one sign."""

import re
from collections.abc import Iterator

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import Change, matches_near
from hf_firo.engine.text.characters import fold

# Model-written.
_DRAWINGS = {
    "a": r"/\ /-\ ",
    "b": "|3 |8",
    "d": "|) [) |]",
    "f": "|=",
    "h": r"|-| ]-[ [-] )-( (-) }{ /-/ \-\ ",
    "j": "_|",
    "k": "|< |{",
    "l": "|_",
    "m": r"|\/| /\/\ |v| (\/) /^^\ ",
    "n": r"|\| /\/ [\]",
    "o": "() [] <> {}",
    "p": "|> |*",
    "r": "|2",
    "u": r"|_| (_) \_/",
    "v": r"\/",
    "w": r"\/\/ \^/ \|/ \_|_/",
    "x": ">< )(",
}
_LETTERS = {drawing: letter for letter, drawings in _DRAWINGS.items() for drawing in drawings.split()}
_DRAWING = re.compile("|".join(map(re.escape, sorted(_LETTERS, key=len, reverse=True))))
_WORD = re.compile(rf"(?:{_DRAWING.pattern}|[^\W_]|[@$])++")
_LEET = [str.maketrans("013457@$", f"o{one}eastas") for one in "il"]
_MIN_LENGTH = 3


def drawn_letters(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in matches_near(_DRAWING, _WORD, text):
        written = match[0]
        # Brackets after a whole word make a call or a type: int(), char[].
        if written.rstrip("()[]<>{}").isalnum() or not _DRAWING.search(written):
            continue
        word = _DRAWING.sub(lambda drawing: _LETTERS[drawing[0]], written)
        is_word = any(fold(word).translate(reading) in vocabulary.ids for reading in _LEET)
        if is_word and len(word) >= _MIN_LENGTH and any(map(str.isalpha, written)):
            yield Change(*match.span(), word.upper() if written.isupper() and len(word) > _MIN_LENGTH else word)
