"""A text in which a disguised word stays one word.

TextAttack would cut `f.r.e.e` into four words and find none in `$$`, which upsets its count of edits and their places.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from textattack.shared import AttackedText

from hf_firo.noise.edited_texts import Edit, Word, edited, find_words


def _places(text: AttackedText) -> Iterator[Word]:
    parts, part, end = list(text._text_input.values()), 0, 0
    for word in text.words:
        while (start := parts[part].find(word, end)) < 0:
            part, end = part + 1, 0
        yield Word(part, start, word)
        end = start + len(word)


class DisguisedText(AttackedText):
    """The texts `clean`, by column, with an edit for every word. Those of untouched words change nothing."""

    def __init__(self, clean: dict[str, str], edits: list[Edit], attack_attrs: dict[str, Any]) -> None:
        self.clean, self.edits = clean, edits
        super().__init__(OrderedDict(zip(clean, edited(list(clean.values()), edits), strict=True)), attack_attrs)

    @classmethod
    def of(cls, text: AttackedText) -> "DisguisedText":
        if isinstance(text, cls):
            return text
        edits = [Edit(word, word.text) for word in _places(text)]
        return cls(text._text_input, edits, text.attack_attrs)

    @classmethod
    def by_white_space(cls, text: AttackedText) -> "DisguisedText":
        """With the words that a certificate covers, in place of TextAttack's."""
        edits = [Edit(word, word.text) for word in find_words(list(text._text_input.values()))]
        return cls(text._text_input, edits, text.attack_attrs | {"original_index_map": np.arange(len(edits))})

    @property
    def words(self) -> list[str]:
        return [edit.text for edit in self.edits]

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> "DisguisedText":
        return self._with([Edit(edit.word, word) for edit, word in zip(self.edits, new_words, strict=True)])

    def with_edit(self, index: int, edit: Edit) -> "DisguisedText":
        return self._with([*self.edits[:index], edit, *self.edits[index + 1 :]])

    def glued_to_next(self, index: int) -> "DisguisedText":
        """Without the blank between this word and the next, if that is all that parts them."""
        word, text = self.edits[index]
        edits = self.edits.copy()
        if index + 1 < len(edits) and (following := edits[index + 1].word).part == word.part:
            gap = list(self.clean.values())[word.part][word.end : following.start]
            edits[index] = Edit(word._replace(text=word.text + gap), text) if gap == " " else edits[index]
        return self._with(edits)

    def _with(self, edits: list[Edit]) -> "DisguisedText":
        changed = {index for index, (old, new) in enumerate(zip(self.edits, edits, strict=True)) if old != new}
        attrs = {
            name: value for name, value in self.attack_attrs.items() if name in ("label_names", "original_index_map")
        }
        attrs |= {"previous_attacked_text": self, "newly_modified_indices": changed}
        attrs["modified_indices"] = self.attack_attrs["modified_indices"] | changed
        return DisguisedText(self.clean, edits, attrs)
