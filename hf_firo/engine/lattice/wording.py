"""A candidate as text, in the look of what it replaces, and the kind of change that it is."""

import unicodedata

from hf_firo.engine.clusters.members import (
    ABUSE,
    DISTANCE,
    HUMAN_COST,
    MARKS,
    MASKED,
    NO_VOWELS,
    NONE,
    SCANNED,
    SHUFFLE,
    TRICK_COST,
    TRICKS,
)
from hf_firo.engine.corrections import DISGUISE, SCAN, SPACING, TYPO
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.counts import CAPITALISED
from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import fold

_NAME_SHARE = 0.8
_SENTENCE_ENDS = (".", "!", "?")
_LOOK_BACK = 4


def _starts_sentence(analysis: Analysis, start: int) -> bool:
    """After a full stop, or at the start of a text. A scan's lines end anywhere."""
    begin = max(start - _LOOK_BACK, 0)
    before = analysis.text[begin:start].rstrip(' "“(')
    is_first = analysis.page.seams[begin + len(before) - 1] if before else start < _LOOK_BACK
    return bool(is_first) or before.endswith(_SENTENCE_ENDS)


def _recased(analysis: Analysis, start: int, original: str, word: int, text: str, tricks: int) -> str:
    """The case for a span whose own is no safe guide."""
    written = unicodedata.normalize("NFKC", original)
    letters = "".join(filter(str.isalpha, written))
    if " " in text and fold(letters) == text.replace(" ", "").replace("'", ""):
        cased = iter(letters)
        return "".join(next(cased) if letter.isalpha() else letter for letter in text)
    # Only letters that were read as themselves tell the case.
    telling = [letter for letter in letters if not tricks & SCANNED or letter.lower() in text]
    capitals = sum(map(str.isupper, telling))
    if capitals > 1 and capitals > 2 * (len(telling) - capitals):
        return text.upper()
    if tricks & SHUFFLE:
        is_title = capitals > 0
    elif written[0].lower() == text[0] or (written[0].isupper() and not tricks & SCANNED):
        is_title = written[0].isupper()
    else:
        # A scanner reads I as l, and other capitals as digits or signs.
        may_be_capital = not written[0].islower() or (written[0], text[0]) == ("l", "i")
        is_title = analysis.lexicon.counts.words[word, CAPITALISED] > _NAME_SHARE
        is_title = is_title or bool(tricks & SCANNED and may_be_capital and _starts_sentence(analysis, start))
    return text[0].upper() + text[1:] if is_title and text.islower() else text


def candidate_text(analysis: Analysis, candidate: int, original: str, start: int = 0) -> str:
    """`start` is where `original` stands."""
    words, spelling = analysis.candidates.words[candidate].tolist(), analysis.lexicon.spelling
    text = spelling(words[0]) if words[1] == NONE else " ".join(spelling(word) for word in words if word != NONE)
    tricks = analysis.candidates.details.item(candidate, TRICKS)
    if tricks & (MASKED | SCANNED) or (not original[1:].islower() and (tricks & SHUFFLE or " " in text)):
        return _recased(analysis, start, original, words[0], text, tricks)
    return styled_like(original, text)


def kind_of(analysis: Analysis, candidate: int, original: str, replacement: str) -> str:
    details = analysis.candidates.details[candidate].tolist()
    tricks = details[TRICKS]
    if tricks & SCANNED:
        return SCAN
    if analysis.noise.has_disguises:
        is_far = tricks & (SHUFFLE | NO_VOWELS) and details[DISTANCE] > 1 and details[TRICK_COST] < details[HUMAN_COST]
        if is_far or tricks & MASKED or details[MARKS] & ABUSE:
            return DISGUISE
    return SPACING if " " in original or " " in replacement else TYPO
