"""Evidence on whether a word that the vocabulary lacks is a word all the same."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.spelling import Spellings
from hf_firo.engine.features.counts import LOG_PRIOR
from hf_firo.engine.text.hashing import MISSING

# Columns. The first is a rough log-probability of the word as it stands; the others are scaled for the network.
(
    LOG_LIKELIHOOD,
    FOREIGN,
    ATTESTED,
    ATTESTED_ABROAD,
    LETTER_FIT,
    WORST_LETTER,
    SUFFIXED,
    PREFIXED,
    COMPOUND,
    STRETCHED,
    NAMED,
) = range(11)
UNKNOWN_FEATURES = 11
LETTER_CLASSES = 64
TRIGRAMS_PER_WORD, TRIGRAM_BUCKETS = 16, 8192
# Stands for the log-frequency of a word that a list lacks.
LOG_ABSENT = -20.0
_MIN_STEM = 3


class Evidence(NamedTuple):
    fingerprints: np.ndarray  # sorted: the top halves of the hashes of words seen outside the corpus
    rarities: np.ndarray  # [fingerprints, 3]: negative log-frequencies at home, abroad and as a name; 0 if absent
    letter_model: np.ndarray  # [classes] * 3: the log-probability of a letter after two others


def fingerprint(hashes: np.ndarray) -> np.ndarray:
    return ((hashes >> np.uint64(32)) ^ hashes).astype(np.uint32)


@helper
def _rarities(evidence: Evidence, key: np.uint64) -> tuple[int, int, int]:
    """Of the word with this hash, in steps."""
    wanted, low, high = np.uint32((key >> np.uint64(32)) ^ key), 0, len(evidence.fingerprints)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if evidence.fingerprints[middle] < wanted else (low, middle)
    if low == len(evidence.fingerprints) or evidence.fingerprints[low] != wanted:
        return int64(0), int64(0), int64(0)
    return int64(evidence.rarities[low, 0]), int64(evidence.rarities[low, 1]), int64(evidence.rarities[low, 2])


@helper
def _log_frequency(rarity: int) -> float:
    return -rarity / STEPS_PER_NAT if rarity else LOG_ABSENT


@helper
def log_frequencies(evidence: Evidence, key: np.uint64) -> tuple[float, float]:
    """Of the word with this hash, at home and abroad."""
    home, abroad, _ = _rarities(evidence, key)
    return _log_frequency(home), _log_frequency(abroad)


@kernel
def describe_unknown(
    spellings: Spellings,
    stretched: np.ndarray,
    stems: np.ndarray,
    affixes: np.ndarray,
    evidence: Evidence,
    statistics: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's features and hashed letter trigrams. `stems` and `affixes` come from `find_parts`.

    An affix's id has bit 0 set if it is a prefix, and bit 1 if it is a suffix.
    """
    features = np.zeros((len(stretched), UNKNOWN_FEATURES), dtype=np.float32)
    trigrams = np.zeros((len(stretched), TRIGRAMS_PER_WORD), dtype=np.int64)
    last_class = len(evidence.letter_model) - 1
    for word in range(len(stretched)):
        codes, length, row = spellings.codes[word], spellings.lengths[word], features[word]
        total, worst = 0.0, 0.0
        for i in range(1, length + 2):
            first, second, third = codes[i - 2] if i > 1 else 0, codes[i - 1], codes[i]
            fit = evidence.letter_model[min(first, last_class), min(second, last_class), min(third, last_class)]
            total, worst = total + fit, min(worst, fit)
            trigrams[word, (i - 1) % TRIGRAMS_PER_WORD] = 1 + ((first * 1021 + second) * 757 + third) % (
                TRIGRAM_BUCKETS - 1
            )

        home = abroad = LOG_ABSENT
        if not stretched[word]:
            rarities = _rarities(evidence, spellings.hashes[word])
            home, abroad = _log_frequency(rarities[0]), _log_frequency(rarities[1])
            row[NAMED] = (NO_RULE + 1 - rarities[2]) / (8 * STEPS_PER_NAT) if rarities[2] else 0.0
        for cut in range(1, length):
            left, right = stems[word, cut]
            left_prior = statistics[left, LOG_PRIOR] - LOG_ABSENT if left != MISSING and cut >= _MIN_STEM else 0.0
            right_prior = (
                statistics[right, LOG_PRIOR] - LOG_ABSENT if right != MISSING and length - cut >= _MIN_STEM else 0.0
            )
            if affixes[word, cut, 0] != MISSING and affixes[word, cut, 0] & 1:
                row[PREFIXED] = max(row[PREFIXED], right_prior / 8)
            if affixes[word, cut, 1] != MISSING and affixes[word, cut, 1] & 2:
                row[SUFFIXED] = max(row[SUFFIXED], left_prior / 8)
            row[COMPOUND] = max(row[COMPOUND], min(left_prior, right_prior) / 8)

        known_from = max(home - 1 if home > LOG_ABSENT else -np.inf, abroad - 5 if abroad > LOG_ABSENT else -np.inf)
        row[LOG_LIKELIHOOD] = max(min(0.8 * total - 7, -16.0), known_from)
        row[FOREIGN] = max(abroad - home, 0.0)
        row[ATTESTED], row[ATTESTED_ABROAD] = (home - LOG_ABSENT) / 3, (abroad - LOG_ABSENT) / 6
        row[LETTER_FIT], row[WORST_LETTER], row[STRETCHED] = total / (length + 1) + 2.5, worst / 3 + 2, stretched[word]
    return features, trigrams
