"""Build a model's lexicon from its corpus and lists."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.members import DETAILS, NONE, Clusters
from hf_firo.engine.clusters.space import Misspellings
from hf_firo.engine.clusters.spelling import MAX_LETTERS, spell
from hf_firo.engine.clusters.vocabulary import WRITABLE, Vocabulary
from hf_firo.engine.features.counts import CAPITALISED, LOG_PRIOR, Counts
from hf_firo.engine.features.lexicon import Lexicon, named_arrays
from hf_firo.engine.features.unknown_words import LETTER_CLASSES, LOG_ABSENT, Evidence, fingerprint
from hf_firo.engine.readers import TRAINED_READERS
from hf_firo.engine.spans.rules import Rules
from hf_firo.noise.edits import random_edit
from hf_firo.noise.keyboards import key_neighbours, space_keys
from hf_firo.noise.known_slips import KnownSlips, weighted_pairs
from hf_firo.noise.language_slips import LanguageSlips
from hf_firo.noise.rules import SpellingRules
from hf_firo.training.reading_rules import disguise_rules, scan_rules
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists
from hf_firo.training.word_selection import find_affixes, find_vowels, habit_pairs

_FOREIGN_WORDS = 12_000
_COMMON_LOG_PRIOR = -13.0
# With few real pairs, uniform edits of frequent words make up the number that the rules are learned from.
_MIN_PAIRS = 5000
# With `language`, its own slips do. They are not uniform, so it takes more to learn them.
_LANGUAGE_PAIRS = 20_000
_HABIT_WORDS = 60_000
_CHUNK_WORDS = 10_000
_SHARED_ROWS_ONE_IN = 16
# Most words are rare, and most of a rare word's rivals hopeless. Storing only the best halves the table.
_RARE_LOG_PRIOR, _RARE_CLUSTER_SIZE = -15.5, 4


def learn_noise(
    vocabulary: Vocabulary, log_priors: np.ndarray, lists: Lists, recipe: Recipe
) -> tuple[SpellingRules, KnownSlips]:
    pairs = weighted_pairs(lists.misspellings, vocabulary)
    frequent = [vocabulary.words[word] for word in np.flatnonzero(vocabulary.flags & WRITABLE)[:_HABIT_WORDS]]
    random, examples = Random(recipe.seed), [pair for pair in pairs if " " not in pair[1]]
    long_words = [word for word in frequent[:_MIN_PAIRS] if len(word) > 2]
    if not long_words:
        raise ValueError(
            f"Expected words that occur {recipe.min_count} times in the corpus, found none. Give more text."
        )
    slips = LanguageSlips(vocabulary.alphabet, key_neighbours(recipe.keyboard), recipe.slips)
    for word in random.choices(
        long_words, k=max((_LANGUAGE_PAIRS if recipe.language else _MIN_PAIRS) - len(examples), 0)
    ):
        wrong = slips.misspell(word, random) if recipe.language else random_edit(word, vocabulary.alphabet, random)
        if wrong != word:
            examples.append((wrong, word, 1.0))
    habits = [*lists.habits, *habit_pairs(frequent, recipe.habits)]
    return SpellingRules(examples), KnownSlips(
        vocabulary, log_priors, pairs, habits, lists.confusions, lists.frequencies
    )


def _misspelling_table(known: KnownSlips, vocabulary: Vocabulary) -> Misspellings:
    chances = {pair: chance for pair, chance in known.chances().items() if len(pair[0]) <= MAX_LETTERS}
    hashes = spell([wrong for wrong, _ in chances], vocabulary.letter_codes).hashes
    proposals = np.full((len(chances), 3), NONE, dtype=np.int32)
    for row, ((_, right), chance) in zip(proposals, chances.items(), strict=True):
        row[: 1 + (" " in right)] = [vocabulary.ids[word] for word in right.split(" ")]
        row[2] = min(round(-math.log(chance) * STEPS_PER_NAT), NO_RULE - 1)
    order = np.argsort(hashes, kind="stable")
    return Misspellings(hashes[order], proposals[order])


def _letter_model(vocabulary: Vocabulary) -> np.ndarray:
    """Letter trigrams over the distinct words, smoothed towards bigrams."""
    classes = min(int(vocabulary.letter_codes.max()) + 1, LETTER_CLASSES)
    codes = np.minimum(
        np.pad(vocabulary.spellings.codes[vocabulary.flags & WRITABLE != 0], ((0, 0), (1, 0))), classes - 1
    )
    triples = np.lib.stride_tricks.sliding_window_view(codes, 3, axis=1).reshape(-1, 3)
    counts = np.zeros((classes,) * 3)
    np.add.at(counts, tuple(triples[triples[:, 2] > 0].T), 1)
    bigrams = counts.sum(0) + 0.1
    smoothed = counts + 5 * bigrams / bigrams.sum(1, keepdims=True)
    return np.log(smoothed / smoothed.sum(2, keepdims=True)).astype(np.float32)


def _evidence(vocabulary: Vocabulary, log_priors: np.ndarray, lists: Lists) -> Evidence:
    abroad: dict[str, float] = {}
    for language in lists.foreign:
        for word, share in Counter(language).most_common(_FOREIGN_WORDS):
            abroad[word] = max(abroad.get(word, 0), share)
    home = {name: share for name, share in lists.names.items() if math.log(share) > LOG_ABSENT} | lists.frequencies
    # A word this common is known in every fold, so nothing is ever asked about it.
    common = {vocabulary.words[word] for word in np.flatnonzero(log_priors > _COMMON_LOG_PRIOR).tolist()}
    seen = {*home, *abroad, *filter(vocabulary.is_native, lists.names)} - common
    words = sorted(word for word in seen if len(word) <= MAX_LETTERS and word.replace("'", "").isalpha())
    shares = np.array([[some.get(word, 1) for some in (home, abroad, lists.names)] for word in words]).reshape(-1, 3)
    prints, firsts = np.unique(fingerprint(spell(words, vocabulary.letter_codes).hashes), return_index=True)
    rarities = np.minimum(np.round(-np.log(shares) * STEPS_PER_NAT), NO_RULE).astype(np.int8)
    return Evidence(prints, rarities[firsts], _letter_model(vocabulary))


def _known_clusters(lexicon: Lexicon, only: np.ndarray | None) -> Clusters:
    vocabulary, space = lexicon.vocabulary, lexicon.space
    native = np.flatnonzero([vocabulary.is_native(word) for word in vocabulary.words]).astype(np.int32)
    native = native if only is None else native[np.isin(native, only)]
    reads_tricks = "signs" not in lexicon.without_readers
    sizes, words, details = np.zeros(len(vocabulary) + 1, dtype=np.int32), [], []
    for ids in np.array_split(native, len(native) // _CHUNK_WORDS + 1):
        found = space.clusters([vocabulary.words[i] for i in ids], ids, np.zeros(len(ids), np.bool_), reads_tricks)
        own_sizes = np.diff(found.starts)
        is_rare = (space.log_priors[ids] < _RARE_LOG_PRIOR) & reads_tricks
        sizes[ids + 1] = np.where(is_rare, np.minimum(own_sizes, _RARE_CLUSTER_SIZE), own_sizes)
        kept = np.arange(len(found.words)) < (found.starts[:-1] + sizes[ids + 1]).repeat(own_sizes)
        words.append(found.words[kept])
        details.append(found.details[kept])
    return Clusters(np.cumsum(sizes, dtype=np.int32), np.concatenate(words), np.concatenate(details))


def with_known_clusters(
    words: Sequence[str], arrays: Mapping[str, np.ndarray], settings: Mapping[str, Any], only: np.ndarray | None = None
) -> Lexicon:
    """The lexicon of these tables, with the stored clusters made anew: of all words, or `only` of these ids.

    No other table depends on the priors.
    """
    nothing = Clusters(np.empty(0), np.empty(0), np.empty((0, DETAILS)))
    lexicon = Lexicon(words, {**arrays, **named_arrays(clusters=nothing)}, settings)
    clusters = _known_clusters(lexicon, only)
    return Lexicon(words, {**arrays, **named_arrays(clusters=clusters)}, settings)


def build_lexicon(vocabulary: Vocabulary, counts: Counts, lists: Lists, recipe: Recipe) -> Lexicon:
    alphabet, codes, log_priors = (
        vocabulary.alphabet,
        vocabulary.letter_codes,
        counts.words[:, LOG_PRIOR].astype(np.float32),
    )
    rules, known = learn_noise(vocabulary, log_priors, lists, recipe)
    keys = key_neighbours(recipe.keyboard)
    settings = {
        "alphabet": alphabet,
        "lookalikes": vocabulary.lookalikes,
        **find_affixes(vocabulary),
        "sounds": recipe.sounds,
        "clusters": recipe.clusters,
        "vowels": recipe.vowels or find_vowels(alphabet),
        "keyboard": {key: "".join(near for near in keys[key] if near in alphabet) for key in alphabet if key in keys},
        "space_keys": "".join(key for key in space_keys(recipe.keyboard) if key in alphabet),
        "without_readers": [] if recipe.clusters == "typos" else [*TRAINED_READERS],
    }
    arrays = {"flags": vocabulary.flags} | named_arrays(
        counts=counts,
        edits=rules.costs(codes),
        misspellings=_misspelling_table(known, vocabulary),
        evidence=_evidence(vocabulary, log_priors, lists),
        disguises=Rules.of(disguise_rules(alphabet, keys, recipe.rebuses), codes),
        shapes=Rules.of(scan_rules(alphabet, lists.shapes), codes),
    )
    return with_known_clusters(vocabulary.words, arrays, settings)


def embedding_rows(words: Sequence[str], counts: Counts, rows: int) -> np.ndarray:
    """Frequent words get a vector each. The others share one with words of the same ending and case."""
    if rows >= len(words):
        return np.arange(len(words))
    own = rows - max(rows // _SHARED_ROWS_ONE_IN, 2)
    is_name = (counts.words[own:, CAPITALISED] > 0.5).tolist()
    groups = [(name, word[-2:] if name else word[-3:]) for word, name in zip(words[own:], is_name, strict=True)]
    shared = {group: own + 2 + place for place, (group, _) in enumerate(Counter(groups).most_common(rows - own - 2))}
    return np.array([*range(own), *(shared.get(group, own + group[0]) for group in groups)])
