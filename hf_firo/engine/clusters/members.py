"""How clusters and their members are laid out in arrays."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64
from hf_firo.engine.clusters.edit_costs import NO_RULE

NONE = -1
MAX_READING_WORDS = 12
# Columns of a member's details. The costs are negative log-probabilities of the slip: by a person, by an attacker
# whose edits are uniform, and by a disguise or a scanner.
HUMAN_COST, UNIFORM_COST, DISTANCE, MARKS, TRICK_COST, TRICKS = range(6)
DETAILS = 6
# Bits of MARKS. ABUSE: the member is offensive, and what is written is not known to be.
LISTED, SAME_SOUND, OTHER_INITIAL, ONLY_APOSTROPHES, ONLY_REPEATS, NEXT_KEY, ABUSE = (1 << bit for bit in range(7))
# Bits of TRICKS. With SCANNED, the trick's cost is a scanner's and not an attacker's.
LOOK_ALIKE, INTRUDER, WILDCARD, SHUFFLE, NO_VOWELS, NO_ENDING, SCANNED = (1 << bit for bit in range(7))
MASKED = LOOK_ALIKE | INTRUDER | WILDCARD


class Clusters(NamedTuple):
    """The members of cluster i are rows starts[i] to starts[i + 1]."""

    starts: np.ndarray
    words: np.ndarray  # [members, 2 or more]: a member's words, and then NONE
    details: np.ndarray  # [members, DETAILS]


@hot_helper
def word_count(words: np.ndarray, row: int) -> int:
    count = 1
    while count < words.shape[1] and words[row, count] != NONE:
        count += 1
    return int64(count)


@hot_helper
def start_member(out: Clusters, row: int, word: int, cost: int) -> None:
    """A member of one word, which only a person writes so. At no cost, it is the text as it stands."""
    for column in range(out.words.shape[1]):
        out.words[row, column] = NONE
    out.words[row, 0] = word
    out.details[row, HUMAN_COST], out.details[row, DISTANCE] = cost, cost != 0
    out.details[row, UNIFORM_COST] = out.details[row, TRICK_COST] = NO_RULE if cost else 0
    out.details[row, MARKS] = out.details[row, TRICKS] = 0


@hot_helper
def copy_member(clusters: Clusters, member: int, out: Clusters, row: int) -> int:
    for column in range(out.words.shape[1]):
        out.words[row, column] = clusters.words[member, column] if column < clusters.words.shape[1] else NONE
    for column in range(DETAILS):
        out.details[row, column] = clusters.details[member, column]
    return row + 1


@helper
def same_words(words: np.ndarray, one: int, other: int) -> bool:
    column = 0
    while column < words.shape[1] and words[one, column] == words[other, column]:
        column += 1
    return column == words.shape[1]
