"""Abuse is neither laundered nor invented. A model's lexicon marks the offensive words; the patterns are English."""

import re
from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from hf_firo.engine.clusters.members import (
    ABUSE,
    DISTANCE,
    MARKS,
    MASKED,
    NO_VOWELS,
    ONLY_REPEATS,
    SAME_SOUND,
    SHUFFLE,
    TRICKS,
)
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, Vocabulary
from hf_firo.engine.corrections import DISGUISE
from hf_firo.engine.features.columns import CANDIDATE
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.noises import MISSPELT_ABUSE
from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import fold
from hf_firo.engine.vetoes.evidence import has_company
from hf_firo.engine.vetoes.taxes import is_ordinary

# Every other offensive word counts as a slur.
_OBSCENITY = re.compile(
    "fuc?k|fck|shit|bitch|cunt|ass|arse|bastard|dick|cock|piss|wank|twat|slut|whor|crap|damn|puss|prick|douche|bollock"
    "|bugger|anal|porn|penis|vagina|dildo|job|boob|titt|skank|tosser"
)
# The words before and after a term of abuse. Model-written.
_INSULTING = "stupid|dumb|dirty|filthy|ugly|fat|lazy|worthless|useless|disgusting|pathetic|fu?c?k\\w{0,4}|damn|bloody"
_AIMED_BEFORE = re.compile(
    rf"\b(?:(?:you|u|ya)(?:'re|re| are| r)(?: (?:such|just|all|one))?(?: an?)?(?: (?:little|big|total|complete|real))?"
    rf"|ur(?: such)? an?|(?:such|what) an?|{_INSULTING}|(?:piece|bunch|load|full|sack) of|son of a|(?:hate|kill) all"
    r"|(?:(?:^|[,.!?] |off |up )(?:you|u|ya))|shut (?:up|it),?|(?:suck|kiss) my|(?:what|shut) the) \Z"
)
_AIMED_AFTER = re.compile(r" (?:you|u|off|yourself)(?: *[,.!?]| *\Z)")
_WORD, _REACH = re.compile(r"[^\W\d_]+"), 40
_MIN_LENGTH, _LONG = 3, 6
_VOWELS, _DOUBLE = re.compile("(?<!^)[aeiou]"), re.compile(r"(.)\1")
# The slips of each vocabulary's offensive words.
_SLIPS: WeakKeyDictionary[Vocabulary, dict[str, str]] = WeakKeyDictionary()


def _slips_of(word: str) -> Iterator[str]:
    """How people spell a word that they dare not write: two letters swapped, vowels lost, or a double made single."""
    yield from (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1))
    yield from (word[: vowel.start()] + word[vowel.end() :] for vowel in _VOWELS.finditer(word))
    skeleton = _VOWELS.sub("", word)
    for spelling in (word, skeleton):
        yield from (spelling, _DOUBLE.sub(r"\1", spelling), spelling.replace("ck", "k"))
    yield skeleton.replace("ck", "k").removesuffix("g")


def _slips(vocabulary: Vocabulary) -> dict[str, str]:
    if (slips := _SLIPS.get(vocabulary)) is None:
        # The commonest comes last, and wins.
        words = [vocabulary.words[word] for word in np.flatnonzero(vocabulary.flags & OFFENSIVE)[::-1].tolist()]
        slips = {slip: word for word in words if word.isalpha() for slip in _slips_of(word) if len(slip) >= _MIN_LENGTH}
        _SLIPS[vocabulary] = slips
    return slips


def _is_aimed(edge: Edge, lattice: Lattice) -> bool:
    before, after = map(fold, lattice.around(edge, _REACH))
    return bool(_AIMED_BEFORE.search(before) or _AIMED_AFTER.match(after))


def _is_supported(edge: Edge, lattice: Lattice) -> bool:
    """Whether the words around it are aimed at someone, are offensive themselves, or are in disguise."""
    vocabulary = lattice.analysis.lexicon.vocabulary
    words = filter(None, map(vocabulary.ids.get, _WORD.findall(fold(" ".join(lattice.around(edge, _REACH))))))
    is_rude = any(vocabulary.flags[word] & OFFENSIVE for word in words)
    return is_rude or _is_aimed(edge, lattice) or has_company(edge, lattice)


def _is_evident(edge: Edge, lattice: Lattice) -> bool:
    """Whether the spelling alone shows that the abuse is meant."""
    tricks, marks, edits = (lattice.detail(edge, column) for column in (TRICKS, MARKS, DISTANCE))
    written, meant = edge.written, edge.meant
    if " " in meant and written.isalpha():
        # The shortest words are inside others by chance, as in cumsum.
        return any(len(word) > _MIN_LENGTH for word in _OBSCENITY.findall(meant))
    if not edits:
        return True
    is_obscene, is_name = bool(_OBSCENITY.search(meant)), edge.original.istitle()
    if marks & ONLY_REPEATS and len(written) > len(meant) + (not is_obscene):
        return True
    # A long word is seldom so near another by chance.
    if len(meant) >= _LONG and edits == 1 and tricks & (MASKED | SHUFFLE | NO_VOWELS):
        return True
    is_acronym = edge.original.isupper() and len(written) <= _MIN_LENGTH
    is_trick = tricks & (MASKED | SHUFFLE | NO_VOWELS) or marks & (SAME_SOUND | ONLY_REPEATS)
    return bool(is_obscene and not (is_name or is_acronym) and (is_trick or (edits == 1 and len(meant) >= _LONG)))


def refuse_invented_abuse(edge: Edge, lattice: Lattice) -> Edge | None:
    """A user could be banned for our guess."""
    if edge.kind != DISGUISE or edge.is_exact or not lattice.detail(edge, MARKS) & ABUSE:
        return edge
    return edge if _is_evident(edge, lattice) or _is_supported(edge, lattice) else None


def refuse_laundering(edge: Edge, lattice: Lattice) -> Edge | None:
    """Where a misspelling of abuse would become a harmless word: write the abuse, or leave what is there."""
    abuse = _slips(lattice.analysis.lexicon.vocabulary).get(written := edge.original.lower())
    if not abuse or edge.is_exact or is_ordinary(edge, lattice):
        return edge
    if lattice.analysis.lexicon.space.flags[lattice.meant_word(edge)] & OFFENSIVE:
        return edge
    if _is_aimed(edge, lattice) and "'" not in edge.reading:
        if lattice.analysis.noise.channel.abuse != MISSPELT_ABUSE:
            return None
        return replace(edge, reading=styled_like(edge.original, abuse), kind=DISGUISE)
    # The harmless word must be as near, by the same kinds of slip, or the sentence must call for it.
    fits = (lattice.feature(edge, CANDIDATE.left_association), lattice.feature(edge, CANDIDATE.right_association))
    is_as_near = written in _slips_of(edge.meant.replace("'", ""))
    return edge if min(fits) > 0 or (is_as_near and max(fits) > 0) or not _OBSCENITY.search(abuse) else None
