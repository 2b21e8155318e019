"""A change that adds or removes a negation needs more evidence than others. An everyday word gets no such change."""

import re
from math import exp

from hf_firo.engine.clusters.members import DISTANCE, LISTED, MARKS
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.text.characters import fold
from hf_firo.engine.vetoes.taxes import is_ordinary, taxed

# In English, and in the other languages that have a recipe. A contraction may have blanks around its apostrophe.
_NEGATION = re.compile(
    r"\b(?:no[rtn]?|never|none|neither|nothing|nobody|nowhere|without|cannot"
    r"|nicht|kein(?:e[mnrs]?)?|niemals|nunca|jamais|не|нет|ни)\b|n ?' ?t\b"
)
_CONTRACTED_NOT = re.compile(r"(\w+?)(?:n't|nt|'nt)(?:'?(?:ve|d|s))?'?")
# What a span or its reading must be or hold to have a part in one. Most are none of these, which is quick to see.
_STARTS = ("no", "nev", "nei", "ni", "nun", "witho", "cann", "kein", "jam", "н")
_BARE_CONTRACTION = re.compile(r"[^\W\d_]{0,6}nt(?:ve|d|s)?|[nt]")
_CONTRACTION_TAIL = re.compile(r" ?['’ʼ] ?[tT]\b")
_AROUND, _NEGLIGIBLE = 5, 0.02
# On adding or removing a negation, and on choosing between a reading that is a negation and one that is not.
_RARE_TAX, _CHOICE_TAX = 1.0, 2.0
_SURE = 1 / (1 + exp(-_CHOICE_TAX))


def _count(text: str, edge: Edge, middle: str) -> int:
    """Of the negations that `middle` has a part in, if it stands in the place of the edge."""
    before = text[max(edge.start - _AROUND, 0) : edge.start]
    matches = _NEGATION.finditer(fold(before + middle + text[edge.end : edge.end + _AROUND]))
    return sum(match.end() > len(before) and match.start() < len(before) + len(middle) for match in matches)


def _drops_contraction(written: str, meant: str, lattice: Lattice) -> bool:
    if "n't" in meant or "not" in meant or not (match := _CONTRACTED_NOT.fullmatch(written)):
        return False
    is_known = f"{match[1]}n't" in lattice.analysis.lexicon.vocabulary.ids
    # wan't is want, and wont may be; won't is not.
    return (is_known and "n't" in written) or ((is_known or "'" in written) and "nt" not in meant)


def _may_negate(edge: Edge, lattice: Lattice) -> bool:
    written, meant = edge.written, edge.meant
    if not (written + meant).isalpha() or written.startswith(_STARTS) or meant.startswith(_STARTS):
        return True
    if "n" in (written[-1], meant[-1]) and _CONTRACTION_TAIL.match(lattice.text, edge.end):
        return True
    return bool(_BARE_CONTRACTION.fullmatch(written)) or meant in ("n", "t")


def keep_negations(edge: Edge, lattice: Lattice) -> Edge | None:
    written, meant = edge.written, edge.meant
    if edge.is_exact:
        return edge
    if not _may_negate(edge, lattice):
        is_rivalled = edge.chance <= _SURE and any(
            word.startswith(_STARTS) or "n't" in word for word in lattice.rival_words(edge)
        )
        if not is_rivalled:
            return edge
    if _drops_contraction(written, meant, lattice):
        return None
    if written.replace("'", "") == meant.replace("'", ""):
        return edge
    # The no of no/rth is none.
    had = _count(lattice.text, edge, written) if written.replace(" ", "").replace("'", "").isalpha() else 0
    has = _count(lattice.text, edge, meant)
    if had > has and _CONTRACTION_TAIL.match(lattice.text, edge.end):
        return None
    if had != has:
        # A known misspelling, or the same letters with a space, is a negation already.
        is_spelt = lattice.detail(edge, MARKS) & LISTED or written == meant.replace(" ", "")
        if is_ordinary(edge, lattice) or not taxed(edge, 0.0 if is_spelt else _RARE_TAX):
            return None
    rivals = lattice.rivals(edge, edge.chance * _NEGLIGIBLE) if edge.chance <= _SURE else []
    rivals = [rival for rival in rivals if lattice.detail(rival, DISTANCE) <= lattice.detail(edge, DISTANCE)]
    against = sum(rival.chance for rival in rivals if _count(lattice.text, edge, rival.meant) != has)
    return edge if against * exp(_CHOICE_TAX) <= edge.chance + sum(rival.chance for rival in rivals) - against else None
