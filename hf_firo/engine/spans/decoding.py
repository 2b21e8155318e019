"""Run the decoder over spans, and turn its best paths into readings."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.members import (
    ABUSE,
    DISTANCE,
    HUMAN_COST,
    LOOK_ALIKE,
    MARKS,
    NONE,
    SCANNED,
    TRICK_COST,
    TRICKS,
    UNIFORM_COST,
    Clusters,
    copy_member,
    start_member,
    word_count,
)
from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.spans.decoder import (
    BREAK_COST,
    EARLIER,
    EDITS,
    NODE,
    PAST,
    USED_TRICKS,
    WORD,
    WORDS_SO_FAR,
    Beam,
    Decoder,
    decode,
    may_join,
    new_beam,
)
from hf_firo.engine.spans.readings import keep_once, new_clusters
from hf_firo.engine.text.characters import LETTER

MAX_READINGS, MARGIN = 6, 9.0
# In nats: of leaving out a first space, for a person and for the others, and what each further one adds for a person.
_HUMAN_JOIN_COST, DISGUISE_COST, _HUMAN_BREAK_COST = 3.0, 1.5, 1.5
_MIN_EDITED_LENGTH, _LETTERS_PER_EDIT = 8, 12
# A character has this many steps, times the square of the beam's width, for its token, and as many for all the wider
# spans over it. That bounds the cost of any text.
_STEPS = 6
_GOOD_SCORE, _GOOD_SCORE_PER_LETTER = -9.0, -1.8


class Jobs(NamedTuple):
    """What to ask the decoder about each span."""

    bounds: np.ndarray  # [spans, 2]: characters
    max_words: np.ndarray  # 0 to pass over the span
    max_edits: np.ndarray  # for a second search, if the first finds nothing good
    is_searched: np.ndarray  # whether the index has found the single words that need an edit
    is_shared: np.ndarray  # whether it has several tokens
    least_priors: np.ndarray  # if finite: only a commoner word, with each character read as a letter


@kernel
def new_jobs(count: int) -> Jobs:
    return Jobs(
        np.zeros((count, 2), np.int64),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
        np.zeros(count, np.bool_),
        np.zeros(count, np.bool_),
        np.full(count, -np.inf),
    )


@helper
def steps(nats: float) -> int:
    return int64(min(nats * STEPS_PER_NAT + 0.5, NO_RULE))


@hot_helper
def member_score(decoder: Decoder, clusters: Clusters, row: int) -> float:
    """The sum of a member's log priors, less its least cost."""
    details, total = clusters.details[row], 0.0
    for column in range(word_count(clusters.words, row)):
        total += decoder.log_priors[clusters.words[row, column]]
    trick = details[TRICK_COST] if len(decoder.rules.costs) else NO_RULE
    return total - min(details[HUMAN_COST], details[UNIFORM_COST], trick) / STEPS_PER_NAT


@helper
def _has_good_member(decoder: Decoder, clusters: Clusters, first_row: int, end: int, length: int) -> bool:
    for row in range(first_row, end):
        is_near_word = clusters.words[row, 1] == NONE and clusters.details[row, DISTANCE] < 2
        if is_near_word or member_score(decoder, clusters, int64(row)) > _GOOD_SCORE + _GOOD_SCORE_PER_LETTER * length:
            return True
    return False


@helper
def edits_worth(decoder: Decoder, points: np.ndarray, start: int, end: int, so_far: Clusters, span: int) -> int:
    """How many edits to allow a span. A search with edits takes ten times as long, so a good reading spares it."""
    size, is_lettered = end - start, decoder.characters[points[start]] & decoder.characters[points[end - 1]] & LETTER
    if size < _MIN_EDITED_LENGTH or not is_lettered or decoder.is_scan:
        return int64(0)
    if _has_good_member(decoder, so_far, int64(so_far.starts[span]), int64(so_far.starts[span + 1]), size):
        return int64(0)
    return int64(1 + (size >= _LETTERS_PER_EDIT and len(decoder.rules.costs) > 0))


@helper
def _write_reading(
    beam: Beam, at: int, state: int, decoder: Decoder, flags: np.ndarray, out: Clusters, row: int
) -> None:
    word, past = int64(decoder.trie.words[beam.states[at, state, NODE]]), beam.states[at, state, PAST]
    tricks, cost = beam.states[at, state, USED_TRICKS], beam.costs[at, state]
    start_member(out, row, word, int64(NO_RULE))
    breaks, offensive = 0 if past == NONE else beam.ended[past, WORDS_SO_FAR], flags[word] & OFFENSIVE
    out.words[row, breaks] = word
    while past != NONE:
        word = int64(beam.ended[past, WORD])
        out.words[row, beam.ended[past, WORDS_SO_FAR] - 1] = word
        cost, offensive = cost + decoder.log_priors[word], offensive | flags[word] & OFFENSIVE
        past = beam.ended[past, EARLIER]
    details = out.details[row]
    details[DISTANCE], details[MARKS] = beam.states[at, state, EDITS], ABUSE if offensive else 0
    details[TRICK_COST], details[TRICKS] = steps(cost + DISGUISE_COST), tricks | SCANNED * decoder.is_scan
    if not tricks:
        details[HUMAN_COST] = steps(cost + _HUMAN_JOIN_COST + _HUMAN_BREAK_COST * max(breaks - BREAK_COST, 0))


@helper
def _add_decoded(
    beam: Beam, at: int, decoder: Decoder, flags: np.ndarray, out: Clusters, first_row: int, row: int, is_searched: bool
) -> int:
    """The best readings in a beam."""
    ceiling = np.inf
    for _ in range(MAX_READINGS):
        best, least = int64(NONE), ceiling
        for state in range(beam.sizes[at]):
            word = int64(decoder.trie.words[beam.states[at, state, NODE]])
            if word == NONE or beam.costs[at, state] - decoder.log_priors[word] >= least:
                continue
            is_new = beam.states[at, state, USED_TRICKS] and not (is_searched and beam.states[at, state, EDITS])
            if is_new if beam.states[at, state, PAST] == NONE else may_join(decoder, word):
                best, least = int64(state), beam.costs[at, state] - decoder.log_priors[word]
        if best == NONE:
            break
        _write_reading(beam, at, best, decoder, flags, out, row)
        ceiling, beam.costs[at, best], row = min(ceiling, least + MARGIN), np.inf, keep_once(out, first_row, row)
    return row


@kernel
def decode_spans(points: np.ndarray, jobs: Jobs, decoder: Decoder, flags: np.ndarray) -> Clusters:
    beam, wanted, row = new_beam(decoder.width), 0, int64(0)
    sharers = np.zeros(len(points), np.int32)
    for span in range(len(jobs.bounds)):
        wanted += jobs.max_words[span] > 0
        for at in range(
            jobs.bounds[span, 0], jobs.bounds[span, 1] if jobs.max_words[span] and jobs.is_shared[span] else 0
        ):
            sharers[at] += 1
    out = new_clusters(len(jobs.bounds), int64(2 * MAX_READINGS * wanted + 1))
    for span in range(len(jobs.bounds)):
        start, end, first_row, edits = jobs.bounds[span, 0], jobs.bounds[span, 1], row, int64(0)
        beam.steps[0] = 0
        for at in range(start, end if jobs.max_words[span] else 0):
            beam.steps[0] += _STEPS * decoder.width**2 // (sharers[at] if jobs.is_shared[span] else 1)
        while jobs.max_words[span] and end - start < len(beam.sizes):
            decode(beam, decoder, points, start, end, jobs.max_words[span], edits)
            row = _add_decoded(beam, end - start, decoder, flags, out, first_row, row, jobs.is_searched[span])
            is_last = edits == jobs.max_edits[span] or beam.steps[0] < 0
            if is_last or _has_good_member(decoder, out, first_row, row, end - start):
                break
            edits = jobs.max_edits[span]
        if jobs.least_priors[span] > -np.inf:
            found, row = row, first_row
            for member in range(first_row, found):
                is_common = decoder.log_priors[out.words[member, 0]] > jobs.least_priors[span]
                if is_common and out.details[member, TRICKS] == LOOK_ALIKE:
                    row = copy_member(out, int64(member), out, row)
        out.starts[span + 1] = row
    return out
