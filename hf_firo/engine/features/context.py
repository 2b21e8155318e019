"""Guess each word out of context. The guesses, not the words as written, are what a doubt's neighbours show."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.members import (
    DETAILS,
    LISTED,
    MARKS,
    MAX_READING_WORDS,
    NONE,
    TRICKS,
    Clusters,
    word_count,
)
from hf_firo.engine.clusters.vocabulary import OWN, WRITABLE
from hf_firo.engine.features.counts import LOG_PRIOR, Counts
from hf_firo.engine.features.estimates import cohesion, has_rivals, is_open, likelihood, slip, telling_case, write_kept
from hf_firo.engine.features.evidence import CLEARLY_FOREIGN, TokenEvidence
from hf_firo.engine.noises import NEVER, Channel
from hf_firo.engine.spans.readings import FIRST, LAST, PAIR, Readings
from hf_firo.engine.text.words import BOUNDARY, CASES, LOWER, ODD, PLAIN, SYMBOL, UNKNOWN, Tokens

# A word's shape is its case and its state.
AS_WRITTEN, GUESSED, FOREIGN_LOOKING, DISGUISED = range(4)
SHAPES = 4 * CASES
# Rarer rivals than this, in nats, are not worth weighing.
_OUT_OF_REACH = -2.0


class Context(NamedTuple):
    """The text as a sequence of guessed words. It has one for each token, unless a guess joins or parts some."""

    ids: np.ndarray
    cases: np.ndarray
    states: np.ndarray  # AS_WRITTEN, GUESSED or DISGUISED
    foreignness: np.ndarray
    shapes: np.ndarray
    lines: np.ndarray
    tokens: np.ndarray  # that each word comes from
    places: np.ndarray  # [tokens, 2]: the first and the last word that each token went into


@hot_helper
def _guess(
    clusters: Clusters,
    cluster: int,
    tokens: Tokens,
    first: int,
    last: int,
    unknown_likelihoods: np.ndarray,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
    kept: Clusters,
) -> tuple[int, float]:
    """The likeliest member and its log-odds out of context, if they are above 0; else NONE."""
    begin, end, word = int64(clusters.starts[cluster]), int64(clusters.starts[cluster + 1]), tokens.ids[first]
    is_known = first == last and word != UNKNOWN
    if is_known and channel.log_disguise == NEVER and channel.log_scan == NEVER:
        end = min(end, begin + 1)
    best, best_lead, bar, case = int64(NONE), 0.0, np.inf, int64(SYMBOL)
    for row in range(begin, end):
        lead = channel.log_odds + slip(clusters.details, row, channel)
        if (
            is_known
            and lead + counts.words[clusters.words[row, 0], LOG_PRIOR] - counts.words[word, LOG_PRIOR] < _OUT_OF_REACH
        ):
            continue
        if not is_open(clusters, row, tokens, first, last, counts, flags, channel.abuse):
            continue
        if word == UNKNOWN and first == last and row == begin and clusters.details[row, MARKS] & LISTED:
            return row, 1.0
        if bar == np.inf:
            case = telling_case(tokens, first)
            write_kept(tokens, first, last, kept, int64(0))
            bar = likelihood(counts.words, kept.words, int64(0), case) + cohesion(counts, kept.words, int64(0))
            for token in range(first, last + 1):
                bar += unknown_likelihoods[token]
        lead += likelihood(counts.words, clusters.words, row, case) - bar
        lead += cohesion(counts, clusters.words, row)
        if lead > best_lead:
            best, best_lead = row, lead
    return best, best_lead


@hot_helper
def _put(out: Context, at: int, word: int, case: int, state: int, foreignness: float, token: int) -> int:
    out.ids[at], out.cases[at], out.states[at], out.foreignness[at] = word, case, state, foreignness
    out.shapes[at] = case + CASES * (FOREIGN_LOOKING if foreignness >= CLEARLY_FOREIGN else state)
    out.lines[at], out.tokens[at] = (out.lines[at - 1] if at else 0) + (word == BOUNDARY), token
    return at + 1


class _Owners(NamedTuple):
    """For each token: the best span over it, with its member and its lead; and the lead of the token alone."""

    spans: np.ndarray
    rows: np.ndarray
    leads: np.ndarray
    own_leads: np.ndarray


@helper
def _find_owners(
    tokens: Tokens,
    found: Readings,
    likelihoods: np.ndarray,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
    kept: Clusters,
    owners: _Owners,
) -> int:
    """Returns how many words their guesses may add."""
    (spans, readings), room = found, 0
    for is_wide in range(2):
        for span in range(len(spans)):
            first, last, form, _ = spans[span]
            if (first < last) != is_wide or form == PAIR:
                continue
            row, lead = _guess(readings, int64(span), tokens, first, last, likelihoods, counts, flags, channel, kept)
            if not is_wide:
                owners.spans[first], owners.rows[first], owners.own_leads[first] = span, row, lead
            else:
                for token in range(first, last + 1):
                    lead -= owners.own_leads[token]
                for token in range(first, last + 1):
                    if lead > owners.leads[token]:
                        owners.spans[token], owners.rows[token], owners.leads[token] = span, row, lead
            room += 0 if row == NONE else word_count(readings.words, row)
    return room


@helper
def _write_guesses(
    tokens: Tokens,
    found: Readings,
    known: Clusters,
    evidence: TokenEvidence,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
    kept: Clusters,
    best: _Owners,
    out: Context,
) -> int:
    (spans, readings), owners, rows, size, likelihoods = (
        found,
        best.spans,
        best.rows,
        len(tokens.ids),
        evidence.likelihoods,
    )
    count = token = int64(0)
    while token < size:
        word, span, row, last, clusters = int64(tokens.ids[token]), owners[token], rows[token], token, readings
        if span != NONE:
            last = spans[span, LAST]
            is_whole = spans[span, FIRST] == token
            for other in range(token, last + 1):
                is_whole = is_whole and owners[other] == span
            row, last = (row, last) if is_whole else (int64(NONE), token)
        elif tokens.kinds[token] == PLAIN and not flags[word] & OWN and has_rivals(tokens, token, channel):
            clusters = known
            row, _ = _guess(known, word, tokens, token, token, likelihoods, counts, flags, channel, kept)
        begin, case, foreignness = count, int64(tokens.cases[token]), 1.0 * evidence.foreignness[token]
        if row == NONE:
            # Only a disguise that an exact edge undid leaves an odd token with the id of a writable word.
            is_unmasked = tokens.kinds[token] == ODD and flags[word] & WRITABLE != 0
            count = _put(out, count, word, case, int64(DISGUISED if is_unmasked else AS_WRITTEN), foreignness, token)
        else:
            words = word_count(clusters.words, row)
            is_trick = words > 2 or (
                clusters.details[row, TRICKS] != 0 and max(channel.log_disguise, channel.log_scan) > NEVER
            )
            state, case = int64(DISGUISED if is_trick else GUESSED), max(case, LOWER)
            for column in range(words):
                guess = int64(clusters.words[row, column])
                count = _put(out, count, guess, case, state, foreignness if last == token else 0.0, token)
                case = int64(LOWER)
        for other in range(token, last + 1):
            out.places[other, 0], out.places[other, 1] = begin, count - 1
        token = last + 1
    return count


@kernel
def read_context(
    tokens: Tokens,
    found: Readings,
    known: Clusters,
    evidence: TokenEvidence,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
) -> Context:
    """Of spans that overlap, the one that gains most over the guesses for its single tokens is taken, if any."""
    size = len(tokens.ids)
    kept = Clusters(known.starts[:0], np.empty((1, MAX_READING_WORDS), np.int32), np.empty((1, DETAILS), np.int8))
    owners = _Owners(np.full(size, NONE, np.int64), np.full(size, NONE, np.int64), np.zeros(size), np.zeros(size))
    room = 2 * size + _find_owners(tokens, found, evidence.likelihoods, counts, flags, channel, kept, owners)
    out = Context(
        np.empty(room, np.int64),
        np.empty(room, np.int8),
        np.empty(room, np.int8),
        np.empty(room, np.float32),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.int32),
        np.empty((size, 2), np.int64),
    )
    count = _write_guesses(tokens, found, known, evidence, counts, flags, channel, kept, owners, out)
    return Context(
        out.ids[:count],
        out.cases[:count],
        out.states[:count],
        out.foreignness[:count],
        out.shapes[:count],
        out.lines[:count],
        out.tokens[:count],
        out.places,
    )
