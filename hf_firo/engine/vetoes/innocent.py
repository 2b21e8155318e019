"""Innocent text that happens to look like a disguise: other scripts, names, codes, abbreviations and chat.

Each of these could be a disguise, so it is read as one where a word nearby is tampered with too.
"""

import re
from math import ceil, log

from hf_firo.engine.clusters.members import ABUSE, DISTANCE, MARKS, MASKED, TRICKS
from hf_firo.engine.corrections import DISGUISE
from hf_firo.engine.features.columns import CANDIDATE
from hf_firo.engine.features.counts import CAPITALISED
from hf_firo.engine.features.unknown_words import LOG_ABSENT
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.text.characters import NATIVE, fold
from hf_firo.engine.vetoes.evidence import company, has_company, log_frequency

# Hebrew to Ethiopic, and the scripts of East Asia.
_NO_LOOK_ALIKES = re.compile("[\u0590-\u139f\u3040-\u9fff\uac00-\ud7af]+(?: [\u0590-\u139f\u3040-\u9fff]+)*")
# A word that is wholly Greek, Cyrillic or Armenian; and Greek in notation, such as ωt and TNFα.
_OTHER_ALPHABET = re.compile("[\u0370-\u03ff'’.-]+|[\u0400-\u052f\u0301'’.-]+|[\u0530-\u058f]+")
_NOTATION = re.compile("(?:[a-z0-9]?|[A-Z]+-?)[\u0370-\u03ff]|[\u0370-\u03ff][A-Za-z0-9]")
_ACCENTED = re.compile("[A-Za-z\xc0-\u021b\u1e9e-\u1ef9'’-]+")
# R&D, U.S.A, std::io, w/the, mama`s, a11y; and a star that marks a note or a correction.
_PUNCTUATED = re.compile(r"[A-Z]+(?:[&./][A-Z]+)+|.*::.*|\w/\w+|\w+[`´]s|[a-z]1\d[a-z]|\w{4,}\*")
_COMPOUND, _DIMENSIONS = re.compile(r"(\w+)[-/_](\w+)"), re.compile(r"\d+(?:[xv]\d+)+'?s?")
_LEET = ("0o", "1i", "1l", "3e", "4a", "5s", "7t", "8b", "9g")
_SHORT, _LONG = 3, 7
_COMMON_LOG_PRIOR, _NAME_SHARE, _SURE = -12.0, 0.5, 0.7
# From a logistic regression on the texts of benchmarks/tampering.py, in units of the edge's log-odds. The least odds
# lose 2% of the right readings, and four in five of the wrong ones.
_UPPER_TAX, _TITLE_TAX, _FREQUENCY_TAX, _COMPANY_ODDS, _LEAST_ODDS = 2.4, 0.7, 0.12, 1.75, 3.5
_MAX_COMPANY, _TINY = 4, 1e-4


def _is_common(edge: Edge, lattice: Lattice) -> bool:
    """Whether it is read as an everyday word, and not as a name."""
    lexicon = lattice.analysis.lexicon
    word = lexicon.vocabulary.ids.get(fold(edge.reading.partition(" ")[0]), 0)
    is_name = lexicon.counts.words[word, CAPITALISED] > _NAME_SHARE and len(edge.reading) > 1
    return bool(lexicon.space.log_priors[word] > _COMMON_LOG_PRIOR and not is_name)


def _is_other_language(edge: Edge, lattice: Lattice, has_edits: bool) -> bool:
    written, vocabulary = edge.original, lattice.analysis.lexicon.vocabulary
    if _ACCENTED.fullmatch(written):
        is_name = written[0].isupper() and not _is_common(edge, lattice)
        return is_name or log_frequency(edge, lattice) > LOG_ABSENT or (has_edits and edge.chance < _SURE)
    if _NOTATION.fullmatch(written):
        return True
    if not _OTHER_ALPHABET.fullmatch(written) or vocabulary.characters[ord(written[0])] & NATIVE:
        return False
    read = "".join(vocabulary.lookalikes.get(letter, letter) for letter in written)
    return len(written) <= _SHORT or fold(read) != edge.meant


def _is_code(edge: Edge, lattice: Lattice, has_edits: bool) -> bool:
    """Of ASCII with digits or signs. A code is near some word by chance, but seldom spells one."""
    written, ids = edge.original, lattice.analysis.lexicon.vocabulary.ids
    is_short = len(written) < _LONG and (any(map(str.isdigit, written)) or edge.chance < _SURE)
    if (has_edits and (is_short or written.isupper())) or _PUNCTUATED.fullmatch(written):
        return True
    # A whole word and a digit is a label, unless the digit is the look of a letter: page4, but hat3.
    is_word = len(written) > _SHORT and fold(written[:-1]) in ids
    if is_word and written[-1].isdigit() and written[-1] + edge.meant[-1] not in _LEET:
        return True
    if written.isalnum():
        return not _is_common(edge, lattice) and (len(written) <= _SHORT or written.isupper())
    compound = _COMPOUND.fullmatch(fold(written))
    return bool(compound and compound[1] in ids and compound[2] in ids and len(compound[2]) > _SHORT)


def _is_word_of_its_own(edge: Edge, lattice: Lattice) -> bool:
    """Of letters that are read as a shuffle or as lost vowels. Any name or abbreviation has such a reading."""
    fit = lattice.feature(edge, CANDIDATE.left_association) + lattice.feature(edge, CANDIDATE.right_association)
    odds = log(max(edge.chance, _TINY) / max(1 - edge.chance, _TINY)) + fit
    odds -= _UPPER_TAX * edge.original.isupper() + _TITLE_TAX * edge.original.istitle()
    odds -= _FREQUENCY_TAX * (log_frequency(edge, lattice) - LOG_ABSENT)
    missing = ceil((_LEAST_ODDS - odds) / _COMPANY_ODDS)
    return missing > 0 and (missing > _MAX_COMPANY or company(edge, lattice, missing) < missing)


def _looks_innocent(edge: Edge, lattice: Lattice) -> bool:
    written = edge.original
    if edge.is_exact:
        return not written.isascii() and _is_other_language(edge, lattice, has_edits=False)
    has_edits = lattice.detail(edge, DISTANCE) > 0
    if lattice.detail(edge, MARKS) & ABUSE and not has_edits and not (written.isupper() and written.isalnum()):
        return False
    return _is_code(edge, lattice, has_edits) if written.isascii() else _is_other_language(edge, lattice, has_edits)


def _is_acronym(edge: Edge, lattice: Lattice) -> bool:
    """A few capitals among small letters. Nearly every such word is one edit from another."""
    is_short = 1 < len(edge.original) <= _SHORT + 1 and edge.original.isalpha() and not edge.is_exact
    if not is_short or (edge.chance >= _SURE and _is_common(edge, lattice)):
        return False
    return not "".join(lattice.around(edge, 2 * _LONG)).isupper() and not has_company(edge, lattice)


def keep_innocent(edge: Edge, lattice: Lattice) -> Edge | None:
    if not lattice.analysis.noise.has_disguises:
        return edge
    if edge.kind != DISGUISE:
        return None if edge.original.isupper() and _is_acronym(edge, lattice) else edge
    if not edge.is_exact and not lattice.detail(edge, TRICKS) & MASKED:
        # abuse.py judges misspelt abuse.
        return edge if lattice.detail(edge, MARKS) & ABUSE or not _is_word_of_its_own(edge, lattice) else None
    if (_DIMENSIONS if edge.original.isascii() else _NO_LOOK_ALIKES).fullmatch(edge.original):
        return None
    return None if _looks_innocent(edge, lattice) and not has_company(edge, lattice) else edge
