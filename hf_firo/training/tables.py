"""Build a model's lexicon from its corpus and lists."""

import math
from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy as np

from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.members import NONE, Clusters
from hf_firo.engine.clusters.space import Misspellings
from hf_firo.engine.clusters.spelling import MAX_LETTERS, spell
from hf_firo.engine.clusters.vocabulary import WRITABLE, Vocabulary
from hf_firo.engine.features.counts import CAPITALISED, LOG_PRIOR, Counts
from hf_firo.engine.features.lexicon import Lexicon, named_arrays
from hf_firo.engine.features.unknown_words import LETTER_CLASSES, Evidence, fingerprint
from hf_firo.noise.edits import random_edit
from hf_firo.noise.known_slips import KnownSlips, weighted_pairs
from hf_firo.noise.rules import SpellingRules
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists
from hf_firo.training.word_selection import find_affixes, habit_pairs

_FOREIGN_WORDS = 12_000
# With few real pairs, uniform edits of frequent words make up the number that the rules are learned from.
_MIN_PAIRS = 5000
_HABIT_WORDS = 60_000
_CHUNK_WORDS = 10_000
_SHARED_ROWS_ONE_IN = 16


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
    for word in random.choices(long_words, k=max(_MIN_PAIRS - len(examples), 0)):
        if (wrong := random_edit(word, vocabulary.alphabet, random)) != word:
            examples.append((wrong, word, 1.0))
    habits = habit_pairs(frequent, recipe.habits)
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


def _evidence(vocabulary: Vocabulary, lists: Lists) -> Evidence:
    abroad: dict[str, float] = {}
    for language in lists.foreign:
        for word, share in Counter(language).most_common(_FOREIGN_WORDS):
            abroad[word] = max(abroad.get(word, 0), share)
    words = sorted(
        word for word in {*lists.frequencies, *abroad} if len(word) <= MAX_LETTERS and vocabulary.is_native(word)
    )
    shares = np.array([(lists.frequencies.get(word, 1), abroad.get(word, 1)) for word in words]).reshape(-1, 2)
    prints, firsts = np.unique(fingerprint(spell(words, vocabulary.letter_codes).hashes), return_index=True)
    rarities = np.minimum(np.round(-np.log(shares) * STEPS_PER_NAT), NO_RULE).astype(np.int8)
    return Evidence(prints, rarities[firsts], _letter_model(vocabulary))


def _known_clusters(lexicon: Lexicon) -> Clusters:
    vocabulary, chunks = lexicon.vocabulary, []
    native = np.flatnonzero([vocabulary.is_native(word) for word in vocabulary.words]).astype(np.int32)
    for ids in np.array_split(native, len(native) // _CHUNK_WORDS + 1):
        chunks.append(
            lexicon.space.clusters([vocabulary.words[i] for i in ids], ids, np.zeros(len(ids), dtype=np.bool_))
        )
    sizes = np.zeros(len(vocabulary) + 1, dtype=np.int32)
    sizes[native + 1] = np.concatenate([np.diff(chunk.starts) for chunk in chunks])
    words, details = (
        np.concatenate([chunk.words for chunk in chunks]),
        np.concatenate([chunk.details for chunk in chunks]),
    )
    return Clusters(np.cumsum(sizes, dtype=np.int32), words, details)


def build_lexicon(vocabulary: Vocabulary, counts: Counts, lists: Lists, recipe: Recipe) -> Lexicon:
    rules, known = learn_noise(vocabulary, counts.words[:, LOG_PRIOR].astype(np.float32), lists, recipe)
    settings: dict[str, object] = {
        "alphabet": vocabulary.alphabet,
        "lookalikes": vocabulary.lookalikes,
        **find_affixes(vocabulary),
    }
    settings |= {"sounds": recipe.sounds, "clusters": recipe.clusters}
    arrays = {"flags": vocabulary.flags} | named_arrays(
        counts=counts,
        edits=rules.costs(vocabulary.letter_codes),
        misspellings=_misspelling_table(known, vocabulary),
        evidence=_evidence(vocabulary, lists),
        clusters=Clusters(np.empty(0), np.empty(0), np.empty(0)),
    )
    arrays |= named_arrays(clusters=_known_clusters(Lexicon(vocabulary.words, arrays, settings)))
    return Lexicon(vocabulary.words, arrays, settings)


def embedding_rows(words: Sequence[str], counts: Counts, rows: int) -> np.ndarray:
    """Frequent words get a vector each. The others share one with words of the same ending and case."""
    if rows >= len(words):
        return np.arange(len(words))
    own = rows - max(rows // _SHARED_ROWS_ONE_IN, 2)
    is_name = (counts.words[own:, CAPITALISED] > 0.5).tolist()
    groups = [(name, word[-2:] if name else word[-3:]) for word, name in zip(words[own:], is_name, strict=True)]
    shared = {group: own + 2 + place for place, (group, _) in enumerate(Counter(groups).most_common(rows - own - 2))}
    return np.array([*range(own), *(shared.get(group, own + group[0]) for group in groups)])
