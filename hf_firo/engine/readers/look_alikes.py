"""Words with look-alike or invisible characters in them: tеrrible with a Cyrillic е, ｍｏｖｉｅ."""

import unicodedata

from hf_firo.engine.clusters.vocabulary import OWN, WRITABLE, Vocabulary
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import APOSTROPHE, DIGIT, INVISIBLE, NATIVE, fold

# Greek letters next to one or two Latin ones are notation, such as the unit μs.
_MIN_LENGTH_WITH_GREEK = 4


def unmask(word: str, vocabulary: Vocabulary) -> str | None:
    """`word` in the alphabet and digits alone; None if it has a letter of its own that the alphabet lacks."""
    if word.isascii():
        return word
    plain, anchored, lookalikes = "", False, vocabulary.lookalikes
    for character in word:
        entry = int(vocabulary.characters[ord(character)])
        if entry & (NATIVE | APOSTROPHE | DIGIT):
            plain += character
            anchored |= bool(entry & NATIVE)
        elif character in lookalikes:
            if len(word) < _MIN_LENGTH_WITH_GREEK and unicodedata.name(character, "").startswith("GREEK"):
                return None
            plain += lookalikes[character]
            # A word of Cyrillic look-alikes alone is Cyrillic. One of full-width or bold letters is still ours.
            anchored |= unicodedata.normalize("NFKC", character) == lookalikes[character]
        elif not entry & INVISIBLE:
            return None
    return plain if anchored and len(plain) > 1 else None


def read_look_alikes(scene: Scene) -> None:
    lexicon, vocabulary = scene.lexicon, scene.lexicon.vocabulary
    for token, written in list(scene.odd_words.items()):
        plain = unmask(written, vocabulary)
        if plain is None:
            if lexicon.may_be_own(written):
                scene.spell_as(token, written)
        elif vocabulary.is_native(folded := fold(plain)):
            word = lexicon.own_ids.get(folded) or vocabulary.ids.get(folded)
            if word and lexicon.space.flags[word] & (WRITABLE | OWN):
                scene.settle(token, word, plain, scene.misread)
            else:
                scene.spell_as(token, plain)
