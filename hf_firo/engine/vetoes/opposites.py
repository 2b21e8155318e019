"""Where two near readings are opposites, different drugs or different amounts, frequency must not decide.

The spelling settles it, or the word stays. The affixes and amounts are English.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from rapidfuzz.distance import OSA

from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import HUMAN_COST, MARKS, NONE, ONLY_REPEATS, TRICK_COST
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, VOUCHED
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.vetoes.taxes import is_ordinary, taxed

# With the least length of a stem, below which the prefix is mostly chance, as in into and along.
_NEGATING = {"un": 3, "non": 3, "dis": 4, "mis": 4, "anti": 4, "in": 5, "im": 5, "il": 5, "ir": 5, "de": 6, "a": 7}
_NEGATED_BY_A = ("ic", "al", "ous", "ile", "ate", "ally")
_CONTRASTS = (
    *(("hyper", "hypo"), ("inter", "intra", "extra"), ("micro", "macro", "milli"), ("kilo", "mega", "giga", "tera")),
    *(("over", "under"), ("max", "min"), ("endo", "exo"), ("homo", "hetero"), ("tachy", "brady"), ("super", "sub")),
    *(("in", "ex"), ("im", "ex"), ("in", "de"), ("en", "de"), ("en", "dis"), ("ab", "ad"), ("pre", "post")),
    *(("up", "down"), ("in", "out"), ("on", "off"), ("ascend", "descend"), ("affer", "effer")),
)
_SWAPS: dict[str, list[tuple[str, str]]] = {}
for _one, _other in (pair for group in _CONTRASTS for pair in permutations(group, 2)):
    _SWAPS.setdefault(_one[:2], []).append((_one, _other))
_CONTRASTED = tuple({one for group in _CONTRASTS for one in group})
_MIN_LENGTH, _MIN_PREFIXED, _HEAD = 6, 5, 8
AMOUNTS = frozenset(
    "zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "  # noqa: SIM905
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion "
    "trillion quadrillion hundreds thousands millions billions trillions half twice thrice dozen".split()
)
# The endings that mark the classes of generic drugs' names.
_DRUG = (
    *("sone", "olone", "onide", "pril", "olol", "alol", "sartan", "statin", "azole", "mycin", "micin", "cillin"),
    *("cycline", "oxacin", "vir", "mab", "nib", "azepam", "azolam", "dipine", "tidine", "nidine", "amine", "azine"),
    *("yzine", "izine", "apine", "epine", "oxetine", "tyline", "opram", "odone", "idone", "orphine", "orphone"),
    *("caine", "parin", "xaban", "semide", "thiazide", "izide", "uride", "formin", "gliptin", "glitazone", "triptan"),
    *("setron", "profen", "coxib", "terol", "platin", "taxel", "rubicin", "istine", "astine", "barbital", "phrine"),
)
# How much cheaper a slip must be than its rival's, in nats; and the tax on an amount for an everyday word.
_MARGIN, _AMOUNT_TAX = 2.0, 3.0
_NEAR_DRUGS, _MAX_EDITS, _PLAUSIBLE = 16, 2, 0.02


def _opposites(written: str, word: str) -> Iterator[str]:
    for prefix, least in _NEGATING.items():
        if prefix == "a" and not word.endswith(_NEGATED_BY_A):
            continue
        # Where nothing is added to the word, it is nearer than any word with a prefix.
        if len(word) >= least and len(written) >= len(word) + len(prefix) - _MAX_EDITS and len(written) >= len(word):
            yield prefix + word
        if word.startswith(prefix) and len(word) - len(prefix) >= least:
            yield word[len(prefix) :]


def _others(written: str, meant: str, lexicon: Lexicon) -> list[str]:
    """The words that must not be mistaken for `meant`, and may be as near to what is written."""
    others: list[str] = []
    if written[:_HEAD] != meant[:_HEAD] and len(written) >= _MIN_PREFIXED:
        if len(meant) >= _MIN_LENGTH and meant.startswith(_CONTRASTED):
            swaps = ((one, other) for one, other in _SWAPS[meant[:2]] if meant.startswith(one))
            others += (
                other + meant[len(one) :] for one, other in swaps if not written.startswith(meant[: len(one) + 1])
            )
        if written[:3] != meant[:3]:
            others += _opposites(written, meant)
    if meant in AMOUNTS:
        others += AMOUNTS
    elif meant.endswith(_DRUG) and len(written) <= MAX_LETTERS:
        near = lexicon.space.within([written], 2, _NEAR_DRUGS)[0].tolist()
        words = (lexicon.vocabulary.words[word] for word in near if word != NONE)
        others += (word for word in words if word.endswith(_DRUG) and not meant.startswith(word))
    return others


def _cost(edge: Edge, lattice: Lattice) -> float:
    columns = (HUMAN_COST, TRICK_COST) if lattice.analysis.noise.rules else (HUMAN_COST,)
    return min(lattice.detail(edge, column) for column in columns) / STEPS_PER_NAT


def _nearest(contest: list[Edge], edits: dict[str, int], lattice: Lattice) -> Edge | None:
    """The reading with the fewest edits. Among equals, one whose slip is far likelier, if the sentence allows it."""
    nearest = {word for word, count in edits.items() if count == min(edits.values())}
    ranked = sorted((one for one in contest if one.meant in nearest), key=lambda one: _cost(one, lattice))
    if len(ranked) < len(nearest):
        return None
    if len(ranked) == 1:
        return ranked[0]
    is_settled = _cost(ranked[1], lattice) - _cost(ranked[0], lattice) >= _MARGIN and ranked[0].chance > _PLAUSIBLE
    return ranked[0] if is_settled else None


def settle_by_spelling(edge: Edge, lattice: Lattice) -> Edge | None:
    if edge.is_exact:
        return edge
    lexicon, written, meant = lattice.analysis.lexicon, edge.written, edge.meant
    if (written in AMOUNTS or meant in AMOUNTS) and is_ordinary(edge, lattice):
        return taxed(edge, _AMOUNT_TAX)
    others = _others(written, meant, lexicon)
    if not others:
        return edge
    ids, flags = lexicon.vocabulary.ids, lexicon.space.flags
    reach = OSA.distance(written, meant)
    if reach == 1 and lattice.detail(edge, MARKS) & ONLY_REPEATS:
        return edge
    # A prefix is neither dropped nor added, whether or not the vocabulary has both words.
    if written in others and (reach > 1 or written in ids):
        return None
    edits = {word: OSA.distance(written, word) for word in others if flags[ids.get(word, 0)] & (IN_WORD_LIST | VOUCHED)}
    edits = {word: count for word, count in edits.items() if count <= min(reach, _MAX_EDITS)} | {meant: reach}
    if len(edits) == 1:
        return edge
    contest = [one for one in (edge, *lattice.rivals(edge)) if one.meant in edits]
    winner = _nearest(contest, edits, lattice)
    if winner is None or winner is edge:
        return winner
    # It takes the chance that it is any of them.
    return replace(winner, chance=min(sum(one.chance for one in contest), 1.0), weight=edge.weight)
