"""Units and model names stay, whether or not the vocabulary has them."""

import re

from hf_firo.engine.clusters.members import LISTED, MARKS
from hf_firo.engine.corrections import SCAN
from hf_firo.engine.features.columns import CANDIDATE
from hf_firo.engine.features.counts import LOG_PRIOR
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import UNKNOWN
from hf_firo.engine.vetoes.opposites import AMOUNTS
from hf_firo.engine.vetoes.taxes import taxed

# A number, and perhaps the start of a compound unit: 5 mg/, 8 fl.
_VALUE = re.compile(r"(?i)(?:(?<!\w)\d+|\d{5}|[¼-¾⅐-⅞])[^\S\r\n]{0,2}-?(?:[^\W\d]{1,5}[/·⋅]|(?:fl|sq|cu)\.? |°)*\Z")
_LAST_WORD, _LOOK_BACK = re.compile(r"[^\W\d]+(?=[ -]\Z)"), 16
# One or two of the symbols of SI and its kin, with their prefixes.
_SYMBOL = re.compile(
    r"(?:(?:[pnuµμmcdkgt]|mc)?(?:[mglsavwhjnfb]|hz|pa|va|mol|cal|bar|bit|bps|pm|l[mx]|cd|sv|gy|bq|ev|eq|iu|osm|hg|ohm))"
    r"{1,2}s?"
)
_ABBREVIATION = re.compile(r"[^aeiouy\W]{1,5}")
_NUMBER_AND_WORD = re.compile(r"\d+([- ]?)([^\W\d]+)")
_MODEL_NAME = re.compile(r"\b([^\W\d]{1,3})-?\d+\b")
_NEIGHBOURHOOD = 48
# Any word up to the first length could be a unit. One up to the second could, unless it is plainly a typo.
_SHORT, _LONG = 3, 5
_COMMONEST_LOG_PRIOR = -5.0
# After a number: on changing a known word, and on making a word that is seldom counted.
_KNOWN_TAX, _UNCOUNTED_TAX = 4.0, 3.0


def _is_plain_typo(edge: Edge, lattice: Lattice, written: str, meant: str) -> bool:
    """Of a word after a number that is no symbol."""
    is_shuffled = sorted(written) == sorted(meant)
    if len(written) <= _SHORT:
        prior = lattice.analysis.lexicon.counts.words[lattice.meant_word(edge), LOG_PRIOR]
        return len(written) == _SHORT and is_shuffled and prior > _COMMONEST_LOG_PRIOR
    if len(written) > _LONG or is_shuffled or lattice.detail(edge, MARKS) & LISTED or not written.isalpha():
        return True
    is_counted = lattice.feature(edge, CANDIDATE.left_association) > 0
    return (is_counted or taxed(edge, _UNCOUNTED_TAX) is not None) and not (
        len(meant) < _LONG and _SYMBOL.fullmatch(meant)
    )


def keep_units(edge: Edge, lattice: Lattice) -> Edge | None:
    if edge.is_exact:
        return edge
    text, begin = lattice.text, max(edge.start - _LOOK_BACK, 0)
    # A pattern that is anchored at its end is slow to search for.
    if text[begin : edge.start].replace(" ", "").isalpha() or not _VALUE.search(text, begin, edge.start):
        if len(edge.original) > _SHORT + 1 or not _SYMBOL.fullmatch(edge.written):
            return edge
        before = _LAST_WORD.search(text, begin, edge.start)
        return None if before and fold(before[0]) in AMOUNTS else edge
    written, meant = edge.written, edge.meant
    word = written.split()[0]
    is_abbreviation = _ABBREVIATION.fullmatch(word) and not lattice.disguises_around(edge)
    if is_abbreviation or _SYMBOL.fullmatch(word) or not _is_plain_typo(edge, lattice, written, meant):
        return None
    return edge if lattice.written_word(edge) == UNKNOWN or not written.isalpha() else taxed(edge, _KNOWN_TAX)


def keep_digits(edge: Edge, lattice: Lattice) -> Edge | None:
    """A digit may stand for a letter or be a stray key, but not where it is a value or part of a name."""
    original = edge.original
    if original.isalpha() or edge.is_exact or not any(map(str.isdigit, original)):
        return edge
    if edge.kind != SCAN and len(edge.reading) < sum(map(str.isalpha, original)):
        return None
    if (value := _NUMBER_AND_WORD.fullmatch(original)) and value[1]:
        return None
    if not (name := _MODEL_NAME.fullmatch(original)):
        return edge
    # i5 and ps5 spell words by chance. Leet fits the sentence, or comes with leet that is no such name.
    fit = min(lattice.feature(edge, CANDIDATE.left_association), lattice.feature(edge, CANDIDATE.right_association))
    if fit > 0 and (len(name[1]) > 1 or original.islower()):
        return edge
    names = _MODEL_NAME.findall(" ".join(lattice.around(edge, _NEIGHBOURHOOD)))
    return edge if lattice.disguises_around(edge) > len(names) else None
