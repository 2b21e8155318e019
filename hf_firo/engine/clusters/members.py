"""How clusters and their members are laid out in arrays."""

from typing import NamedTuple

import numpy as np

NONE = -1
# Columns of a member's details. The costs are negative log-probabilities of the slip: by a person, and by an
# attacker whose edits are uniform.
HUMAN_COST, UNIFORM_COST, DISTANCE, MARKS = range(4)
LISTED, SAME_SOUND, OTHER_INITIAL, ONLY_APOSTROPHES, ONLY_REPEATS = (1 << bit for bit in range(5))


class Clusters(NamedTuple):
    """The members of cluster i are rows starts[i] to starts[i + 1], the likeliest first."""

    starts: np.ndarray
    words: np.ndarray  # [members, 2]: a word, and the word after it or NONE
    details: np.ndarray  # [members, 4]
