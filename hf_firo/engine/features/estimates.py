"""The terms of the quick noisy-channel estimate.

log-odds of a candidate = log-odds of noise + slip + likelihood + fit, less likelihood + fit of the text as it stands.
"""

import numpy as np

from hf_firo._jit import helper, hot_helper, int64
from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import (
    ABUSE,
    DISTANCE,
    HUMAN_COST,
    MARKS,
    MASKED,
    NO_VOWELS,
    SAME_SOUND,
    SCANNED,
    SHUFFLE,
    TRICK_COST,
    TRICKS,
    UNIFORM_COST,
    Clusters,
    start_member,
    word_count,
)
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST
from hf_firo.engine.features.counts import LOG_LOWER, LOG_PRIOR, LOG_TITLE, Counts, association, attraction, bigram
from hf_firo.engine.noises import MISSPELT_ABUSE, NO_ABUSE, Channel
from hf_firo.engine.text.words import LOWER, PLAIN, SYMBOL, TITLE, UNKNOWN, Tokens

FIT_WEIGHT = 0.8
_INNOCENT_LOG_PRIOR = -12.0


@hot_helper
def slip(details: np.ndarray, row: int, channel: Channel) -> float:
    """The log-probability of writing what stands there for candidate `row`, by the likeliest kind of noise."""
    human, uniform = details[row, HUMAN_COST] / STEPS_PER_NAT, details[row, UNIFORM_COST] / STEPS_PER_NAT
    log_trick = channel.log_scan if details[row, TRICKS] & SCANNED else channel.log_disguise
    trick = log_trick - details[row, TRICK_COST] / STEPS_PER_NAT
    return max(channel.log_human - human, channel.log_attack - uniform, trick)


@hot_helper
def has_rivals(tokens: Tokens, token: int, channel: Channel) -> bool:
    """A single letter is a name or a variable as often as not, so it is in doubt only under attack."""
    return tokens.ends[token] - tokens.starts[token] > 1 or channel.attack > 0


@hot_helper
def telling_case(tokens: Tokens, token: int) -> int:
    """A token's case, or SYMBOL where a capital may only mark the start of a sentence."""
    case = tokens.cases[token]
    return SYMBOL if case == TITLE and tokens.cases[token - 1] == SYMBOL else int64(case)


@hot_helper
def likelihood(statistics: np.ndarray, words: np.ndarray, row: int, case: int) -> float:
    """Out of context: the known words' log priors, plus the log of the chance that the first has this case."""
    total, first = 0.0, words[row, 0]
    for column in range(word_count(words, row)):
        total += 0.0 if words[row, column] == UNKNOWN else statistics[words[row, column], LOG_PRIOR]
    if case in (TITLE, LOWER):
        total += statistics[first, LOG_TITLE if case == TITLE else LOG_LOWER]
    return total


@hot_helper
def cohesion(counts: Counts, words: np.ndarray, row: int) -> float:
    """The sum of the associations between a member's own words."""
    total = 0.0
    for column in range(1, word_count(words, row)):
        first, second = int64(words[row, column - 1]), int64(words[row, column])
        total += association(counts, first, second, bigram(counts, first, second))
    return total


@hot_helper
def fit(counts: Counts, left: int, words: np.ndarray, row: int, right: int) -> float:
    """0.8 times the sum of the associations from the word on the left to that on the right."""
    first, last = int64(words[row, 0]), int64(words[row, word_count(words, row) - 1])
    both = attraction(counts, left, first, bigram(counts, left, first)) * attraction(
        counts, last, right, bigram(counts, last, right)
    )
    return FIT_WEIGHT * (np.log(np.float32(both)) + cohesion(counts, words, row))


@hot_helper
def write_kept(tokens: Tokens, first: int, last: int, out: Clusters, row: int) -> int:
    """The candidate that keeps the tokens. Of more than a row holds, it has the first ones and the last."""
    start_member(out, row, int64(tokens.ids[first]), int64(0))
    size = min(last - first + 1, out.words.shape[1])
    for column in range(1, size):
        out.words[row, column] = tokens.ids[first + column if column < size - 1 else last]
    return row + 1


@hot_helper
def is_open(
    clusters: Clusters, row: int, tokens: Tokens, first: int, last: int, counts: Counts, flags: np.ndarray, level: int
) -> bool:
    """Whether a member may be a candidate. An offensive one may only where the text is no innocent word or name."""
    return not clusters.details[row, MARKS] & ABUSE or _may_be_abuse(
        clusters.details[row], tokens, first, last, counts, flags, level
    )


@helper
def _may_be_abuse(
    details: np.ndarray, tokens: Tokens, first: int, last: int, counts: Counts, flags: np.ndarray, level: int
) -> bool:
    is_innocent = True
    for token in range(first, last + 1):
        word, is_plain = tokens.ids[token], tokens.kinds[token] == PLAIN
        if first == last and is_plain:
            # vetoes/abuse.py asks more of what may be a name.
            is_innocent = flags[word] & IN_WORD_LIST != 0 or (word != UNKNOWN and telling_case(tokens, token) == TITLE)
        elif tokens.cases[token] != SYMBOL:
            is_common = word != UNKNOWN and counts.words[word, LOG_PRIOR] > _INNOCENT_LOG_PRIOR
            is_innocent = is_innocent and is_plain and is_common and tokens.ends[token] - tokens.starts[token] > 1
    if details[TRICKS] & MASKED and not details[DISTANCE]:
        # $hit holds a common word, but it takes a sign for a letter to read it.
        return level != NO_ABUSE and (not is_innocent or tokens.cases[first] == SYMBOL)
    is_near = details[DISTANCE] < 2 or details[MARKS] & SAME_SOUND != 0 or details[TRICKS] & (NO_VOWELS | SHUFFLE) != 0
    return level == MISSPELT_ABUSE and is_near and not is_innocent
