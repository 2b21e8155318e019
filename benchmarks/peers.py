"""Other spelling correctors, as functions from texts to texts."""

import re
from collections.abc import Callable
from importlib.resources import files

from autocorrect import Speller
from spellchecker import SpellChecker
from symspellpy import SymSpell, Verbosity

Corrector = Callable[[list[str]], list[str]]
# Only whole words of two or more letters. Contractions and single letters would slow the peers, and be damaged.
_WORD = re.compile(r"(?<![\w'’])[A-Za-z]{2,}(?![\w'’])")


def _word_by_word(correct: Callable[[str], str | None], lower_case_only: bool = False) -> Corrector:
    """Replace each word where it stands, in its own case."""

    def replace(match: re.Match[str]) -> str:
        word = match[0]
        if lower_case_only and not word.islower():
            return word
        corrected = correct(lowered := word.lower())
        if corrected is None or corrected == lowered:
            return word
        return corrected.upper() if word.isupper() else corrected.capitalize() if word[0].isupper() else corrected

    return lambda texts: [_WORD.sub(replace, text) for text in texts]


def _symspell() -> SymSpell:
    checker = SymSpell(max_dictionary_edit_distance=2, prefix_length=7)
    checker.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return checker


def symspell_lookup(lower_case_only: bool = False) -> Corrector:
    lookup = _symspell().lookup
    return _word_by_word(lambda word: lookup(word, Verbosity.TOP, 2, include_unknown=True)[0].term, lower_case_only)


def symspell_compound() -> Corrector:
    checker = _symspell()
    checker.load_bigram_dictionary(str(files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"), 0, 2)
    lookup = checker.lookup_compound
    return lambda texts: [lookup(text, 2, ignore_non_words=True, transfer_casing=True)[0].term for text in texts]


def pyspellchecker() -> Corrector:
    return _word_by_word(SpellChecker().correction)


def autocorrect() -> Corrector:
    speller = Speller()
    return lambda texts: [speller(text) for text in texts]
