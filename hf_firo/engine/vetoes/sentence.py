"""Words that their sentence shows to be meant as they are written. The patterns are English, and model-written."""

import re
from bisect import bisect_right
from weakref import WeakKeyDictionary

from rapidfuzz.distance import OSA

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.features.columns import WORD
from hf_firo.engine.features.counts import CAPITALISED
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.text.characters import APOSTROPHES, fold

_QUOTES = "\"'“”‘’«»`"
_PRESENTS = re.compile(
    rf"""(?x) \b (?:
        (?P<secret> pass(?:word|code|phrase) | pwd | pin | user\ ?name | login | handle | gamertag | ssid | code
                  | coupon | voucher | token | key | id | serial ) (?:\ is|\ was|\ to|:|\ =|'s)?
      | (?:my|his|her|their|first|last|middle|family|full)\ name(?:\ is|\ was|'s|:) | surname(?:\ is|:)?
      | (?:is|'s)\ called | named | (?:mr|mrs|dr|prof)\.? | spell | spelling\ of | the\ (?:typo|misspelling)
      | (?P<place> (?:live|lives|living|based|born)\ (?:in|near) | (?:ship|deliver|send)(?:\ it|\ them)?\ to
                 | this\ is | ask )
    ) \ [{_QUOTES}]? \Z"""
)
# The last words of those patterns, and of a contrast. Most edges follow none of them.
_CUES = frozenset(
    "is was to = password passcode passphrase pwd pin username name login handle gamertag ssid code coupon voucher "  # noqa: SIM905
    "token key id serial name's password's surname called named mr mrs dr prof spell of typo misspelling in "
    "near ask or not vs than".split()
)
_CONTRAST = rf"[{_QUOTES}]?,? (?:or|not|vs\.?|instead of|rather than|should (?:be|read|say)) [{_QUOTES}]?"
_CONTRAST_AFTER, _CONTRAST_BEFORE = re.compile(rf"{_CONTRAST}(\w+)"), re.compile(rf"\b(\w+){_CONTRAST}\Z")
_STARTS_CONTRAST = (" or ", " not ", ", not ", " vs", " instead ", " rather ", " should ", ", or ", ", should ")
_ON_SPELLING = re.compile(r"(?i)spel[lt]|typo|mispr")
_ABBREVIATED_BEFORE, _ABBREVIATED_AFTER = (
    re.compile(r"\b[A-Z][a-z]{0,7}\. \Z"),
    re.compile(r"\. (?:\w+ )?[A-Z][a-z]{0,7}\."),
)
_APOSTROPHES, _CLOSING_QUOTE = tuple(APOSTROPHES), re.compile(rf"[{APOSTROPHES}](?!\w)")
_SPACED_ENDING = re.compile(rf"(?: [{APOSTROPHES}`] ?|[{APOSTROPHES}`] )([^\W\d_]{{1,2}})\b")
_AMOUNT = re.compile(r" ?\d")
_REACH, _FAR_REACH, _MIN_CONTRASTED, _NAME_SHARE = 32, 80, 5, 0.7
_CUE_REACH, _CURRENCY_LENGTH, _COMPLETIONS = 12, 3, 60_000
_LAST_CHARACTER = "\U0010ffff"
# The commonest words of each vocabulary, in the order of the alphabet.
_SORTED_WORDS: WeakKeyDictionary[Vocabulary, list[str]] = WeakKeyDictionary()


def keep_elisions(edge: Edge, lattice: Lattice) -> Edge | None:
    """sleepin' and 'bout: the apostrophe stands for the letters that a change would add."""
    text, written, meant = lattice.text, edge.original, edge.reading
    if written[-1] in APOSTROPHES:
        return None if meant == f"{written[:-1]}g" else edge
    if text.startswith(_APOSTROPHES, edge.end) and written.endswith(("in", "IN")):
        is_elided = meant.startswith(written) or fold(f"{written}g") in lattice.analysis.lexicon.vocabulary.ids
        return None if is_elided else edge
    if not (edge.start and text[edge.start - 1] in APOSTROPHES and meant.lower().endswith(written.lower())):
        return edge
    # Unless the apostrophe opens a quotation.
    return edge if _CLOSING_QUOTE.search(lattice.around(edge, _REACH)[1]) else None


def keep_spaced_contractions(edge: Edge, lattice: Lattice) -> Edge | None:
    """doesn ' t, as tokenisers write it: the rest of the word is already there."""
    is_cut = _SPACED_ENDING.match(lattice.text, edge.end)
    if is_cut and fold(f"{edge.original}'{is_cut[1]}") in lattice.analysis.lexicon.vocabulary.ids:
        return None
    return edge


def _is_presented(edge: Edge, lattice: Lattice, before: str) -> bool:
    if not (cue := _PRESENTS.search(before)):
        return False
    if cue["secret"]:
        # The password is incorect, and the code is brokn: only what is no plain word is the thing itself.
        return not edge.original.isalpha() or before.rstrip(f" {_QUOTES}")[-1] in ":=" or before[-1] in _QUOTES
    if cue["place"]:
        lexicon = lattice.analysis.lexicon
        word = lexicon.vocabulary.ids.get(edge.written)
        is_listed = not edge.is_exact and lattice.word_feature(edge, WORD.named) > 0
        return is_listed or bool(word and lexicon.counts.words[word, CAPITALISED] > _NAME_SHARE)
    return " " not in edge.original


def _is_contrasted(edge: Edge, other: re.Match[str] | None) -> bool:
    """Whether it is set against another spelling of itself."""
    written = edge.written
    return bool(other and len(written) >= _MIN_CONTRASTED and 0 < OSA.distance(written, other[1]) <= 2)


def _is_mentioned(edge: Edge, lattice: Lattice) -> bool:
    """Of a word in quotes."""
    around = fold(" ".join(lattice.around(edge, _FAR_REACH)))
    return bool(_ON_SPELLING.search(around) or re.search(rf"\b{re.escape(edge.meant)}\b", around))


def keep_presented(edge: Edge, lattice: Lattice) -> Edge | None:
    """A password, a name, or a word that is talked about."""
    if "presented" not in lattice.analysis.noise.spare:
        return edge
    text, start = lattice.text, edge.start
    if start > _CUE_REACH and text[start - 1] == " " and text[start - 2].isalpha():
        has_cue = text[start - _CUE_REACH : start].rsplit(None, 1)[-1].lower() in _CUES
        if not (has_cue or text.startswith(_STARTS_CONTRAST, edge.end)):
            return edge
    # The user has said how this name is spelt.
    if not edge.is_exact and lattice.meant_word(edge) in lattice.analysis.lexicon.own_spellings:
        return edge
    before, after = lattice.around(edge, _REACH)
    if before[-1:] in _QUOTES and after[:1] in _QUOTES and before and after and _is_mentioned(edge, lattice):
        return None
    if after.lstrip(_QUOTES).startswith(_STARTS_CONTRAST) and _is_contrasted(edge, _CONTRAST_AFTER.match(fold(after))):
        return None
    if before.rstrip(" :.\"'“‘").rpartition(" ")[2].lower() not in _CUES:
        return edge
    before = fold(before)
    return (
        None if _is_presented(edge, lattice, before) or _is_contrasted(edge, _CONTRAST_BEFORE.search(before)) else edge
    )


def keep_abbreviations(edge: Edge, lattice: Lattice) -> Edge | None:
    """A journal's name in a citation (Ann. Probab.), and a currency's code before an amount."""
    written = edge.original
    if written.islower() or not written.isalpha():
        return edge
    before, after = lattice.around(edge, _REACH)
    if len(written) == _CURRENCY_LENGTH and written.isupper() and _AMOUNT.match(after):
        return None
    is_cited = after[:1] == "." and written.istitle()
    return None if is_cited and (_ABBREVIATED_AFTER.match(after) or _ABBREVIATED_BEFORE.search(before)) else edge


def keep_unfinished(edge: Edge, lattice: Lattice) -> Edge | None:
    """A last word that is still being typed has no slips at its end. It is completed only if one word fits."""
    if "unfinished" not in lattice.analysis.noise.spare or lattice.text[edge.end : edge.end + 1] not in "\r\n":
        return edge
    written, meant = edge.written, edge.meant
    is_completed = meant.startswith(written)
    if not (is_completed or written.startswith(meant) or meant.replace(" ", "") == written):
        return edge
    vocabulary = lattice.analysis.lexicon.vocabulary
    if (words := _SORTED_WORDS.get(vocabulary)) is None:
        words = _SORTED_WORDS[vocabulary] = sorted(vocabulary.words[:_COMPLETIONS])
    completions = words[bisect_right(words, written) : bisect_right(words, written + _LAST_CHARACTER)]
    return edge if all(is_completed and word.startswith(meant) for word in completions) else None
