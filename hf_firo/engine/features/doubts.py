"""A quick noisy-channel estimate that guesses each token and picks those that the network should look at."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.members import DISTANCE, HUMAN_COST, LISTED, MARKS, NONE, UNIFORM_COST, Clusters
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, OWN, WRITABLE
from hf_firo.engine.features.counts import CAPITALISED, LOG_PRIOR, Counts, association, bigram
from hf_firo.engine.features.unknown_words import LOG_LIKELIHOOD
from hf_firo.engine.settings import Channel
from hf_firo.engine.text.hashing import MISSING, look_up
from hf_firo.engine.text.words import LOWER, PLAIN, SYMBOL, TITLE, UNKNOWN, UPPER, Tokens, hash_span

# A known word is left alone, unseen by the network, when no rival's estimated log-odds reach this.
_DOUBT = -6.0
# Less likely rivals of a doubtful word are dropped as well.
_HOPELESS = -9.0
# The most that two neighbours are taken to add to a word's log-probability.
_BEST_FIT = 5.0
FIT_WEIGHT = 0.8
_JOIN_COST = 4 * STEPS_PER_NAT
_UNKNOWN_CAPITALISED = 0.7


class Sources(NamedTuple):
    """Where each token's cluster is."""

    known: Clusters  # by id
    unknown: Clusters  # by place
    places: np.ndarray  # for each token, its place among the distinct unknown words, or NONE
    unknown_features: np.ndarray


class Doubts(NamedTuple):
    spans: np.ndarray  # [doubts, 2]: the first and last token; they differ where two may be one word
    candidates: Clusters  # the first candidate of each doubt keeps it as it is


@helper
def slip(details: np.ndarray, row: int, channel: Channel) -> float:
    """The log-probability of writing what stands there for candidate `row`, given that it is a slip."""
    human, uniform = details[row, HUMAN_COST] / STEPS_PER_NAT, details[row, UNIFORM_COST] / STEPS_PER_NAT
    return max(channel.log_human - human, channel.log_attack - uniform)


@helper
def _has_rivals(tokens: Tokens, token: int, channel: Channel) -> bool:
    """A single letter is a name or a variable as often as not, so it is in doubt only under attack."""
    return tokens.ends[token] - tokens.starts[token] > 1 or channel.attack > 0


@helper
def telling_case(tokens: Tokens, token: int) -> int:
    """A token's case, or SYMBOL where a capital may only mark the start of a sentence."""
    case = tokens.cases[token]
    return SYMBOL if case == TITLE and tokens.cases[token - 1] == SYMBOL else int64(case)


@helper
def likelihood(statistics: np.ndarray, first: int, second: int, case: int) -> float:
    """The log-probability of one or two words in this case, out of context."""
    capitalised = _UNKNOWN_CAPITALISED if first == UNKNOWN else statistics[first, CAPITALISED]
    total = 0.0 if first == UNKNOWN else statistics[first, LOG_PRIOR]
    if case in (TITLE, LOWER):
        total += np.log(np.float32(capitalised + 0.03 if case == TITLE else 1.15 - capitalised))
    return total if second == NONE else total + statistics[second, LOG_PRIOR]


@helper
def _fit(counts: Counts, left: int, first: int, second: int, right: int) -> float:
    last = first if second == NONE else second
    total = association(counts, left, first, bigram(counts, left, first))
    total += association(counts, last, right, bigram(counts, last, right))
    if second != NONE:
        total += association(counts, first, second, bigram(counts, first, second))
    return FIT_WEIGHT * total


@kernel
def guess(tokens: Tokens, sources: Sources, counts: Counts, flags: np.ndarray, channel: Channel) -> np.ndarray:
    """The likeliest id of each token out of context. It is what the token's neighbours see."""
    guesses = np.empty(len(tokens.ids), dtype=np.int64)
    for token in range(len(guesses)):
        word, place = int64(tokens.ids[token]), sources.places[token]
        guesses[token] = word
        if place != NONE:
            guesses[token] = _guess(tokens, token, sources.unknown, int64(place), sources, counts, channel)
        elif tokens.kinds[token] == PLAIN and not flags[word] & OWN and _has_rivals(tokens, token, channel):
            guesses[token] = _guess(tokens, token, sources.known, word, sources, counts, channel)
    return guesses


@helper
def _guess(
    tokens: Tokens, token: int, clusters: Clusters, cluster: int, sources: Sources, counts: Counts, channel: Channel
) -> int:
    word, row = int64(tokens.ids[token]), int64(clusters.starts[cluster])
    if row == clusters.starts[cluster + 1]:
        return int64(word)
    first, second = int64(clusters.words[row, 0]), int64(clusters.words[row, 1])
    lead = channel.log_odds + slip(clusters.details, row, channel)
    if word == UNKNOWN:
        if clusters.details[row, MARKS] & LISTED:
            return int64(first)
        lead -= sources.unknown_features[cluster, LOG_LIKELIHOOD]
    elif lead + counts.words[first, LOG_PRIOR] - counts.words[word, LOG_PRIOR] < -2:
        return int64(word)
    case = telling_case(tokens, token)
    lead += likelihood(counts.words, first, second, case) - likelihood(counts.words, word, int64(NONE), case)
    return int64(first if lead > 0 else word)


@helper
def _write(out: Clusters, row: int, first: int, second: int, cost: int) -> int:
    out.words[row, 0], out.words[row, 1] = first, second
    out.details[row, HUMAN_COST], out.details[row, UNIFORM_COST] = cost, NO_RULE if cost else 0
    out.details[row, DISTANCE], out.details[row, MARKS] = cost != 0, 0
    return row + 1


@helper
def _copy(clusters: Clusters, member: int, out: Clusters, row: int) -> int:
    for column in range(2):
        out.words[row, column] = clusters.words[member, column]
    for column in range(4):
        out.details[row, column] = clusters.details[member, column]
    return row + 1


@helper
def _add_rivals(
    known: Clusters,
    word: int,
    case: int,
    left: int,
    right: int,
    counts: Counts,
    channel: Channel,
    out: Clusters,
    row: int,
) -> int:
    """Copy the rivals of a known word to `out`. Returns the row after them, or `row` if the word is beyond doubt."""
    none, end, best, bar = int64(NONE), row, -np.inf, np.inf
    for member in range(known.starts[word], known.starts[word + 1]):
        if bar == np.inf:
            bar = likelihood(counts.words, word, none, case) + _fit(counts, left, word, none, right) - channel.log_odds
        first, second = int64(known.words[member, 0]), int64(known.words[member, 1])
        lead = slip(known.details, member, channel) - bar
        if lead + counts.words[first, LOG_PRIOR] + _BEST_FIT < _DOUBT:
            continue
        lead += likelihood(counts.words, first, second, case) + _fit(counts, left, first, second, right)
        if lead > _HOPELESS:
            end, best = _copy(known, member, out, end), max(best, lead)
    return end if best > _DOUBT else row


@helper
def _joined(tokens: Tokens, token: int, points: np.ndarray, characters: np.ndarray, table: np.ndarray) -> int:
    """The word that a token makes with the next one, if a single space parts them."""
    after, gap = token + 1, tokens.ends[token]
    if tokens.kinds[after] != PLAIN or tokens.starts[after] != gap + 1 or points[gap] != ord(" "):
        return MISSING
    if tokens.cases[after] != (UPPER if tokens.cases[token] == UPPER else LOWER):
        return MISSING
    return look_up(
        table, hash_span(tokens.hashes[token], points, characters, int64(gap + 1), int64(tokens.ends[after]))
    )


@kernel
def find_doubts(
    tokens: Tokens,
    guesses: np.ndarray,
    sources: Sources,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
    points: np.ndarray,
    characters: np.ndarray,
    table: np.ndarray,
    exhaustive: bool,
) -> Doubts:
    """The tokens that may be wrong, each with its candidates. `exhaustive` takes whole clusters, and joins none."""
    size = 0
    for token in range(len(guesses)):
        word, place = int64(tokens.ids[token]), sources.places[token]
        if place != NONE:
            size += 3 + sources.unknown.starts[place + 1] - sources.unknown.starts[place]
        elif tokens.kinds[token] == PLAIN and not flags[word] & OWN:
            size += 3 + sources.known.starts[word + 1] - sources.known.starts[word]
    spans = np.empty((2 * len(guesses), 2), dtype=np.int64)
    out = Clusters(np.zeros(len(spans) + 1, np.int32), np.empty((size, 2), np.int32), np.empty((size, 4), np.int8))
    count, none, free = 0, int64(NONE), int64(0)
    for token in range(len(guesses)):
        word, place = int64(tokens.ids[token]), sources.places[token]
        if place == NONE and (tokens.kinds[token] != PLAIN or flags[word] & OWN):
            continue
        left, case = guesses[token - 1], telling_case(tokens, token)
        row = end = _write(out, int64(out.starts[count]), word, none, free)
        if place != NONE:
            for member in range(sources.unknown.starts[place], sources.unknown.starts[place + 1]):
                end = _copy(sources.unknown, int64(member), out, end)
        elif exhaustive:
            for member in range(sources.known.starts[word], sources.known.starts[word + 1]):
                end = _copy(sources.known, int64(member), out, end)
        elif _has_rivals(tokens, token, channel):
            end = _add_rivals(sources.known, word, case, left, guesses[token + 1], counts, channel, out, row)
        if end > row:
            spans[count, 0], spans[count, 1], out.starts[count + 1] = token, token, end
            count += 1

        whole = (
            MISSING if exhaustive or tokens.kinds[token] != PLAIN else _joined(tokens, token, points, characters, table)
        )
        after = int64(tokens.ids[token + 1])
        if whole == MISSING or flags[whole] & (WRITABLE | OFFENSIVE) != WRITABLE or flags[after] & OWN:
            continue
        right = guesses[token + 2]
        lead = channel.log_odds - _JOIN_COST / STEPS_PER_NAT
        lead += likelihood(counts.words, whole, none, case) + _fit(counts, left, whole, none, right)
        lead -= likelihood(counts.words, word, after, case) + _fit(counts, left, word, after, right)
        if lead > _DOUBT or UNKNOWN in (word, after):
            row = _write(out, int64(out.starts[count]), word, after, free)
            out.starts[count + 1] = _write(out, row, whole, none, int64(_JOIN_COST))
            spans[count, 0], spans[count, 1] = token, token + 1
            count += 1
    used = out.starts[count]
    return Doubts(spans[:count], Clusters(out.starts[: count + 1], out.words[:used], out.details[:used]))
