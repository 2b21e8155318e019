"""The users' own slips: those that pairs of texts show, and the tables through which a model knows them."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping

import numpy as np
from rapidfuzz.distance import Indel

from hf_firo.adaptation.counting import forget_rarest
from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT, EditCosts
from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.space import Misspellings
from hf_firo.engine.clusters.spelling import MAX_LETTERS, spell
from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.features.unknown_words import Evidence, fingerprint
from hf_firo.engine.text.characters import fold
from hf_firo.noise.rules import SpellingRules
from hf_firo.training.real_typos import changed_runs

# What was written, and the one or two words that were meant.
Slip = tuple[str, str]

_WORD = re.compile(r"\w+(?:'\w+)*")


def _slips(noisy: str, clean: str) -> Iterator[Slip]:
    written, meant = _WORD.findall(fold(noisy)), _WORD.findall(fold(clean))
    for i, j, k, m in changed_runs(written, meant):
        if j - i == m - k:
            yield from zip(written[i:j], meant[k:m], strict=True)
        elif (j - i, m - k) == (1, 2):
            yield written[i], " ".join(meant[k:m])


def count_slips(pairs: Iterable[tuple[str, str]], vocabulary: Vocabulary, without: Container[str]) -> Counter[Slip]:
    """How many pairs show each."""
    counter: Counter[Slip] = Counter()
    for noisy, clean in pairs:
        if clean not in without:
            counter.update(slip for slip in dict.fromkeys(_slips(noisy, clean)) if is_spellable(slip, vocabulary))
            forget_rarest(counter)
    return counter


def is_spellable(slip: Slip, vocabulary: Vocabulary) -> bool:
    words = " ".join(slip).split(" ")
    return slip[0] != slip[1] and all(vocabulary.is_native(word) and len(word) <= MAX_LETTERS for word in words)


def looks_alike(slip: Slip) -> bool:
    """A log also holds queries that were reworded."""
    return Indel.normalized_similarity(*slip) >= 0.6


def with_misspellings(
    table: Misspellings,
    chances: Mapping[Slip, float],
    right_words: list[str],
    ids: Mapping[str, int],
    codes: np.ndarray,
) -> Misspellings:
    """The table with these slips, and without its old entries for their wrong forms and for `right_words`."""
    hashes = spell([wrong for wrong, _ in chances], codes).hashes
    proposals = np.full((len(chances), 3), NONE, dtype=np.int32)
    for row, ((_, right), chance) in zip(proposals, chances.items(), strict=True):
        row[: 1 + (" " in right)] = [ids[word] for word in right.split(" ")]
        row[2] = min(round(-math.log(chance) * STEPS_PER_NAT), NO_RULE - 1)
    kept = ~np.isin(table.hashes, np.concatenate([hashes, spell(right_words, codes).hashes]))
    hashes, proposals = np.concatenate([table.hashes[kept], hashes]), np.concatenate([table.proposals[kept], proposals])
    order = np.argsort(hashes, kind="stable")
    return Misspellings(hashes[order], proposals[order])


def without_corrections(table: Misspellings, ids: list[int]) -> Misspellings:
    kept = ~np.isin(table.proposals[:, :2], ids).any(1)
    return Misspellings(table.hashes[kept], table.proposals[kept])


def without_attestation(evidence: Evidence, words: list[str], codes: np.ndarray) -> Evidence:
    kept = ~np.isin(evidence.fingerprints, fingerprint(spell(words, codes).hashes))
    return evidence._replace(fingerprints=evidence.fingerprints[kept], rarities=evidence.rarities[kept])


def with_habits(costs: EditCosts, slips: Iterable[Slip], codes: np.ndarray) -> EditCosts:
    """Each rule at the lower of its cost and the cost that these slips suggest, so that it carries to other words."""
    examples = [(*slip, 1.0) for slip in slips if " " not in slip[1] and looks_alike(slip)]
    if not examples:
        return costs
    learned = SpellingRules(examples).costs(codes)
    # The model's number for each learned piece, or 0. A piece comes after the shorter one that it extends.
    same = np.zeros(len(learned.pieces), dtype=np.int64)
    for shorter, letter in np.argwhere(learned.pieces).tolist():
        if same[shorter] or not shorter:
            same[learned.pieces[shorter, letter]] = costs.pieces[same[shorter], letter]
    shared, table = np.flatnonzero(same), costs.costs.copy()
    places = np.ix_(same[shared], same[shared])
    table[places] = np.minimum(table[places], learned.costs[np.ix_(shared, shared)])
    return costs._replace(costs=table)
