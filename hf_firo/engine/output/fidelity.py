"""Changes that are refused however likely they are, because they would change what the text says."""

import re

from hf_firo.engine.clusters.vocabulary import OWN
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.settings import OCR
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import NUMBER, UNKNOWN

# English only; it matches nothing in other languages.
_CONTRACTED_NOT = re.compile(r"(\w+?)(?:n't|nt|'nt)(?:'?(?:ve|d|s))?'?")
_MAX_UNIT_LENGTH = 5


def _drops_negation(analysis: Analysis, original: str, replacement: str) -> bool:
    written, meant = fold(original), fold(replacement)
    if "n't" in meant or "not" in meant or not (match := _CONTRACTED_NOT.fullmatch(written)):
        return False
    is_known = f"{match[1]}n't" in analysis.lexicon.vocabulary.ids
    # wan't is want, and wont may be; won't is not.
    return (is_known and "n't" in written) or ((is_known or "'" in written) and "nt" not in meant)


def _changes_for_own_word(analysis: Analysis, token: int, original: str, replacement: str) -> bool:
    """Whether a user's word would replace a unit, or a word whose accents or ending are its own."""
    ids, vocabulary = analysis.tokens.ids, analysis.lexicon.vocabulary
    if ids[token - 1] == NUMBER and (len(original) <= _MAX_UNIT_LENGTH or ids[token] != UNKNOWN):
        return True
    written, meant = fold(original), fold(replacement)
    if original.isascii() or analysis.channel.is_hostile or not analysis.lexicon.may_be_own(original):
        return False
    is_inner_slip = written[-1] == meant[-1] and abs(len(written) - len(meant)) < 2
    return not is_inner_slip or vocabulary.other_letters(written) != vocabulary.other_letters(meant)


def is_faithful(analysis: Analysis, token: int, candidate: int, original: str, replacement: str) -> bool:
    if ("nt" in original or not original.islower() or not original.isalpha()) and _drops_negation(
        analysis, original, replacement
    ):
        return False
    # A digit may stand for a letter or be a stray key, but is not dropped together with a unit.
    has_digits = analysis.channel.noise != OCR and not original.isalpha() and any(map(str.isdigit, original))
    if has_digits and len(replacement) < sum(map(str.isalpha, original)):
        return False
    lexicon = analysis.lexicon
    if lexicon.own_spellings and lexicon.space.flags[analysis.candidates.words[candidate, 0]] & OWN:
        return not _changes_for_own_word(analysis, token, original, replacement)
    return True
