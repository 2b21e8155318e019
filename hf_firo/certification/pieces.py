"""A text as pieces that edits replace."""

import re

from hf_firo.noise.edited_texts import find_words
from hf_firo.noise.edits import EDITS, all_edits

# For some pieces of a text, by place: what each becomes.
Edits = dict[int, str]
_CHARACTERS_AT_ONCE = 200_000


class Pieces:
    """White space is at the odd places, and what lies between at the even ones. `places` are those with a word."""

    def __init__(self, text: str, alphabet: str) -> None:
        self.original, self.alphabet, self.pieces = text, alphabet, re.split(r"(\s+)", text)
        self._words = {place: words[0] for place, piece in enumerate(self.pieces) if (words := find_words([piece]))}
        self.places = list(self._words)
        self.batch_size = _CHARACTERS_AT_ONCE // (len(text) + 50) + 1

    def variants(self, place: int) -> list[str]:
        """The piece at `place` with each edit of its word."""
        piece, word = self.pieces[place], self._words[place]
        edits = [edit for kind in EDITS for edit in all_edits(word.text, kind, self.alphabet)]
        if len(word.text) == 1:
            edits.append("")
        return [piece[: word.start] + edit + piece[word.end :] for edit in dict.fromkeys(edits)]

    def edited(self, edits: Edits) -> list[str]:
        pieces = self.pieces.copy()
        for place, piece in edits.items():
            pieces[place] = piece
        return pieces

    def text(self, edits: Edits) -> str:
        return "".join(self.edited(edits))
