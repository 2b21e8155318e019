"""Pick, by the quick estimate, the spans that the network should look at, and their candidates."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.members import DETAILS, NONE, Clusters, copy_member
from hf_firo.engine.clusters.vocabulary import OWN
from hf_firo.engine.features.context import Context
from hf_firo.engine.features.counts import LOG_PRIOR, Counts, prefetch_bigram
from hf_firo.engine.features.estimates import fit, has_rivals, is_open, likelihood, slip, telling_case, write_kept
from hf_firo.engine.noises import Channel
from hf_firo.engine.spans.readings import FIRST, PAIR, PLAIN_WORD, Readings
from hf_firo.engine.text.words import PLAIN, UNKNOWN, Tokens

# A span is left alone, unseen by the network, when no rival's estimated log-odds reach the first figure. Rivals below
# the second are dropped as well. The quick gates also drop what the network nearly never chooses.
GATES, QUICK_GATES = (-5.5, -8.0), (-3.5, -5.5)
# The most that two neighbours are taken to add to a word's log-probability.
_BEST_FIT = 5.0
_LOOK_AHEAD, _LIKELY_RIVALS = 3, 3


class Doubts(NamedTuple):
    """In the order of their first tokens."""

    tokens: np.ndarray  # [doubts, 2]: the first and the last
    words: np.ndarray  # [doubts, 2]: the same, as places in the context
    spans: np.ndarray  # that each doubt comes from, or NONE for a known word
    candidates: Clusters  # the first candidate of each doubt keeps it as it is


class _Scene(NamedTuple):
    tokens: Tokens
    context: Context
    unknown_likelihoods: np.ndarray
    counts: Counts
    flags: np.ndarray
    channel: Channel
    doubtful: float
    hopeless: float


@hot_helper
def _add_doubt(
    scene: _Scene, clusters: Clusters, cluster: int, first: int, last: int, takes_all: bool, doubts: Doubts, count: int
) -> int:
    """Make a doubt of the tokens if the cluster holds a rival that is likely enough. Returns the number of doubts."""
    tokens, context, counts, channel, out = scene.tokens, scene.context, scene.counts, scene.channel, doubts.candidates
    begin, finish = clusters.starts[cluster], clusters.starts[cluster + 1]
    if begin == finish:
        return count
    kept, case = int64(out.starts[count]), telling_case(tokens, first)
    end, best, bar = write_kept(tokens, first, last, out, kept), -np.inf, 0.0
    left, right = context.ids[context.places[first, 0] - 1], context.ids[context.places[last, 1] + 1]
    if not takes_all:
        bar = likelihood(counts.words, out.words, kept, case) + fit(counts, left, out.words, kept, right)
        bar -= channel.log_odds
        for token in range(first, last + 1):
            bar += scene.unknown_likelihoods[token]
    for row in range(begin, finish):
        member, lead = int64(row), 0.0
        if not takes_all:
            lead = slip(clusters.details, member, channel) - bar
            if lead + counts.words[clusters.words[member, 0], LOG_PRIOR] + _BEST_FIT < scene.doubtful:
                continue
            lead += likelihood(counts.words, clusters.words, member, case)
            lead += fit(counts, left, clusters.words, member, right)
        if lead > scene.hopeless and is_open(clusters, member, tokens, first, last, counts, scene.flags, channel.abuse):
            end, best = copy_member(clusters, member, out, end), max(best, lead)
    if best <= scene.doubtful:
        return count
    doubts.tokens[count, 0], doubts.tokens[count, 1], doubts.spans[count] = first, last, NONE
    doubts.words[count, 0], doubts.words[count, 1] = context.places[first, 0], context.places[last, 1]
    out.starts[count + 1] = end
    return count + 1


@hot_helper
def _look_ahead(scene: _Scene, known: Clusters, token: int) -> None:
    """The n-grams lie all over a large table, and waiting for them would be most of the work."""
    word, context = int64(scene.tokens.ids[token]), scene.context
    if word + 1 < len(known.starts) and known.starts[word] < known.starts[word + 1]:
        left, right = context.ids[context.places[token, 0] - 1], context.ids[context.places[token, 1] + 1]
        for row in range(known.starts[word] - 1, min(known.starts[word + 1], known.starts[word] + _LIKELY_RIVALS)):
            rival = word if row < known.starts[word] else int64(known.words[row, 0])
            prefetch_bigram(scene.counts, left, rival)
            prefetch_bigram(scene.counts, rival, right)


@helper
def _add_doubts(scene: _Scene, found: Readings, known: Clusters, exhaustive: bool, doubts: Doubts) -> int:
    (spans, readings), tokens, flags, channel = found, scene.tokens, scene.flags, scene.channel
    count = span = int64(0)
    for token in range(1, len(tokens.ids) - 1):
        _look_ahead(scene, known, int64(min(token + _LOOK_AHEAD, len(tokens.ids) - 2)))
        word, is_span = int64(tokens.ids[token]), False
        while span < len(spans) and spans[span, FIRST] == token:
            (_, last, form, _), before = spans[span], count
            takes_all = form in (PLAIN_WORD, PAIR) and UNKNOWN in (word, int64(tokens.ids[last]))
            count = _add_doubt(scene, readings, span, token, last, takes_all, doubts, count)
            if count > before:
                doubts.spans[before] = span
            span, is_span = span + 1, is_span or last == token
        is_rivalled = exhaustive or has_rivals(tokens, token, channel)
        if tokens.kinds[token] == PLAIN and not flags[word] & OWN and not is_span and is_rivalled:
            count = _add_doubt(scene, known, word, token, token, exhaustive, doubts, count)
    return count


@kernel
def find_doubts(
    tokens: Tokens,
    context: Context,
    found: Readings,
    known: Clusters,
    unknown_likelihoods: np.ndarray,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
    gates: tuple[float, float],
    exhaustive: bool,
) -> Doubts:
    """An unknown word is always in doubt, with its whole cluster. If `exhaustive`, so is a known one."""
    spans, readings = found
    most = len(spans) + len(tokens.ids)
    size = most + readings.starts[-1]
    for token in range(len(tokens.ids)):
        if tokens.kinds[token] == PLAIN and not flags[tokens.ids[token]] & OWN:
            size += known.starts[tokens.ids[token] + 1] - known.starts[tokens.ids[token]]
    words, details = np.empty((size, readings.words.shape[1]), np.int32), np.empty((size, DETAILS), np.int8)
    out = Clusters(np.zeros(most + 1, np.int32), words, details)
    doubts = Doubts(np.empty((most, 2), np.int64), np.empty((most, 2), np.int64), np.empty(most, np.int64), out)
    scene = _Scene(tokens, context, unknown_likelihoods, counts, flags, channel, gates[0], gates[1])
    count = _add_doubts(scene, found, known, exhaustive, doubts)
    used = out.starts[count]
    candidates = Clusters(out.starts[: count + 1], words[:used], details[:used])
    return Doubts(doubts.tokens[:count], doubts.words[:count], doubts.spans[:count], candidates)
