"""The cluster of each span: what the search found for its plain form, and what the decoder reads."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.members import (
    ABUSE,
    DETAILS,
    DISTANCE,
    HUMAN_COST,
    LISTED,
    LOOK_ALIKE,
    MARKS,
    MAX_READING_WORDS,
    NONE,
    SCANNED,
    TRICK_COST,
    TRICKS,
    UNIFORM_COST,
    Clusters,
    copy_member,
    same_words,
    start_member,
    word_count,
)
from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.features.unknown_words import ATTESTED, ATTESTED_ABROAD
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
from hf_firo.engine.spans.finding import BROKEN, PLAIN_WORD, WINDOW, Spans
from hf_firo.engine.spans.numbers import holds_number, least_leet_prior
from hf_firo.engine.spans.plain import is_compound
from hf_firo.engine.spans.stars import cost_of_stars, match_stars
from hf_firo.engine.text.characters import APOSTROPHE, CAPITAL, LETTER
from hf_firo.engine.text.words import LOWER, ODD, SYMBOL, TITLE, Tokens

_READINGS, _MARGIN = 6, 9.0
# Of one span: without edits and with them, and two for its stars.
_SEARCHES = 4
# In nats: of leaving out a first space, for a person and for the others, and what each further one adds for a person.
_HUMAN_JOIN_COST, _TRICK_COST, _HUMAN_BREAK_COST = 3.0, 1.5, 1.5
_MIN_JOINED_LENGTH, _MIN_EDITED_LENGTH, _LETTERS_PER_EDIT = 5, 8, 12
# An unknown word with a candidate of this score is not cut into words.
_GOOD_SCORE, _GOOD_SCORE_PER_LETTER = -18.0, -1.8


class Searched(NamedTuple):
    """What the search for misspelt words has found, and which of those words each span is or hides."""

    known: Clusters  # by id
    unknown: Clusters  # by place
    features: np.ndarray  # by place
    places: np.ndarray  # by span, or NONE
    costs: np.ndarray  # by span: of reading it as that word
    tricks: np.ndarray


@helper
def _steps(nats: float) -> int:
    return int64(min(nats * STEPS_PER_NAT + 0.5, NO_RULE))


@helper
def _add_searched(searched: Searched, span: int, is_scan: bool, out: Clusters, row: int) -> int:
    place, tricks, extra = searched.places[span], searched.tricks[span], _steps(1.0 * searched.costs[span])
    for member in range(searched.unknown.starts[place], searched.unknown.starts[place + 1]):
        copy_member(searched.unknown, int64(member), out, row)
        details = out.details[row]
        if tricks:
            least = min(details[HUMAN_COST], details[UNIFORM_COST], NO_RULE if is_scan else details[TRICK_COST])
            details[TRICK_COST], details[TRICKS] = least, details[TRICKS] | tricks | SCANNED * is_scan
            for column in (HUMAN_COST, UNIFORM_COST, TRICK_COST):
                details[column] = min(details[column] + extra, NO_RULE)
        row += 1
    return row


@helper
def _score(decoder: Decoder, out: Clusters, row: int) -> float:
    """The sum of a member's log priors, less its least cost."""
    details, total = out.details[row], 0.0
    for column in range(word_count(out.words, row)):
        total += decoder.log_priors[out.words[row, column]]
    trick = details[TRICK_COST] if len(decoder.rules.costs) else NO_RULE
    return total - min(details[HUMAN_COST], details[UNIFORM_COST], trick) / STEPS_PER_NAT


@helper
def _has_good_member(decoder: Decoder, out: Clusters, first_row: int, end: int, length: int) -> bool:
    """Whether a span needs no search with edits, which takes ten times as long."""
    for row in range(first_row, end):
        is_near_word = out.words[row, 1] == NONE and out.details[row, DISTANCE] < 2
        if is_near_word or _score(decoder, out, int64(row)) > _GOOD_SCORE / 2 + _GOOD_SCORE_PER_LETTER * length:
            return True
    return False


@helper
def _may_be_joined(
    tokens: Tokens,
    token: int,
    points: np.ndarray,
    decoder: Decoder,
    features: np.ndarray,
    out: Clusters,
    span: int,
    end: int,
) -> bool:
    """Whether an unknown word is worth the decoder's time."""
    is_hostile, start = len(decoder.rules.costs) > 0, tokens.starts[token]
    if is_hostile:
        for at in range(start + 1, tokens.ends[token]):
            entry = decoder.characters[points[at]]
            if entry & APOSTROPHE or (entry & CAPITAL and not decoder.characters[points[at - 1]] & CAPITAL):
                return True
    elif tokens.cases[token] != LOWER and (tokens.cases[token] != TITLE or tokens.cases[token - 1] != SYMBOL):
        return False
    if tokens.ends[token] - start < _MIN_JOINED_LENGTH or features[ATTESTED] > 0 or features[ATTESTED_ABROAD] > 0:
        return False
    for row in range(out.starts[span], end):
        is_typo = not is_hostile and (out.details[row, DISTANCE] < 2 or out.details[row, MARKS] & LISTED != 0)
        if is_typo or _score(decoder, out, int64(row)) > _GOOD_SCORE:
            return False
    return True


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
    details[TRICK_COST], details[TRICKS] = _steps(cost + _TRICK_COST), tricks | SCANNED * decoder.is_scan
    if not tricks:
        details[HUMAN_COST] = _steps(cost + _HUMAN_JOIN_COST + _HUMAN_BREAK_COST * max(breaks - BREAK_COST, 0))


@helper
def _add_decoded(
    beam: Beam, at: int, decoder: Decoder, flags: np.ndarray, out: Clusters, first_row: int, row: int, is_searched: bool
) -> int:
    """The best readings in a beam. One that the search has found too gets the lower costs of the two."""
    ceiling = np.inf
    for _ in range(_READINGS):
        best, least = int64(NONE), ceiling
        for state in range(beam.sizes[at]):
            word, is_alone = (
                int64(decoder.trie.words[beam.states[at, state, NODE]]),
                beam.states[at, state, PAST] == NONE,
            )
            if word == NONE or beam.costs[at, state] - decoder.log_priors[word] >= least:
                continue
            is_new = beam.states[at, state, USED_TRICKS] and not (is_searched and beam.states[at, state, EDITS])
            if is_new if is_alone else may_join(decoder, word):
                best, least = int64(state), beam.costs[at, state] - decoder.log_priors[word]
        if best == NONE:
            break
        _write_reading(beam, at, best, decoder, flags, out, row)
        ceiling, beam.costs[at, best], twin = min(ceiling, least + _MARGIN), np.inf, first_row
        while not same_words(out.words, twin, row):
            twin += 1
        if twin == row:
            row += 1
        elif out.details[row, TRICK_COST] < out.details[twin, TRICK_COST] or decoder.is_scan:
            for column in (TRICK_COST, TRICKS):
                out.details[twin, column] = out.details[row, column]
            out.details[twin, DISTANCE] = min(out.details[twin, DISTANCE], out.details[row, DISTANCE])
    return row


@helper
def _without_echoes(tokens: Tokens, first: int, last: int, out: Clusters, first_row: int, end: int) -> int:
    """Drop the readings that are the span's own words, less the signs between them."""
    row = first_row
    for member in range(first_row, end):
        size, column, is_echo = word_count(out.words, member), 0, True
        for token in range(first, last + 1):
            if tokens.cases[token] != SYMBOL:
                is_echo = is_echo and column < size and out.words[member, column] == tokens.ids[token]
                column += 1
        if not (is_echo and column == size):
            row = copy_member(out, member, out, row)
    return row


@helper
def _plain_leet(decoder: Decoder, least_prior: float, out: Clusters, first_row: int, end: int) -> int:
    """Keep only the readings that take every character for a letter, and give a word that is common enough."""
    row = first_row
    for member in range(first_row, end):
        if out.details[member, TRICKS] == LOOK_ALIKE and decoder.log_priors[out.words[member, 0]] > least_prior:
            row = copy_member(out, member, out, row)
    return row


@kernel
def read_spans(
    tokens: Tokens,
    points: np.ndarray,
    spans: Spans,
    searched: Searched,
    decoder: Decoder,
    flags: np.ndarray,
) -> Clusters:
    """With an empty trie, as in format 1, nothing is decoded."""
    beam = new_beam(decoder.width)
    decodes, known, room = len(decoder.trie.codes) > 1, searched.known, 1
    for span in range(len(spans.forms)):
        place, word = searched.places[span], tokens.ids[spans.tokens[span, 0]]
        clusters, cluster = (known, word) if place == NONE else (searched.unknown, place)
        room += clusters.starts[cluster + 1] - clusters.starts[cluster] + _SEARCHES * _READINGS * decodes
    out = Clusters(
        np.zeros(len(spans.forms) + 1, np.int32),
        np.empty((room, MAX_READING_WORDS if decodes else 2), np.int32),
        np.empty((room, DETAILS), np.int8),
    )
    for span in range(len(spans.forms)):
        first, last, form, place = (
            spans.tokens[span, 0],
            spans.tokens[span, 1],
            spans.forms[span],
            searched.places[span],
        )
        start, end, first_row = int64(tokens.starts[first]), int64(tokens.ends[last]), int64(out.starts[span])
        row, word = first_row, tokens.ids[first]
        if place != NONE:
            row = _add_searched(searched, span, decoder.is_scan, out, row)
        elif form == PLAIN_WORD:
            for member in range(known.starts[word], known.starts[word + 1]):
                row = copy_member(known, int64(member), out, row)
        is_worth = decodes and end - start < len(beam.sizes)
        if is_worth and form == PLAIN_WORD and not decoder.is_scan:
            is_worth = tokens.kinds[first] != ODD and _may_be_joined(
                tokens, first, points, decoder, searched.features[place], out, span, row
            )
        if is_worth:
            is_known = form == PLAIN_WORD and place == NONE
            is_numeric = form != PLAIN_WORD and holds_number(points, decoder.characters, start, end)
            is_one_word = (
                is_known or is_numeric or form in (WINDOW, BROKEN) or is_compound(tokens, first, last, decoder)
            )
            is_lettered = decoder.characters[points[start]] & decoder.characters[points[end - 1]] & LETTER != 0
            may_edit = end - start >= _MIN_EDITED_LENGTH and is_lettered and not (is_one_word or decoder.is_scan)
            max_words, edits, size = int64(1 if is_one_word else MAX_READING_WORDS), int64(0), end - start
            while True:
                decode(beam, decoder, points, start, end, max_words, edits)
                row = _add_decoded(beam, size, decoder, flags, out, first_row, row, place != NONE)
                if edits or not may_edit or _has_good_member(decoder, out, first_row, row, size):
                    break
                edits = int64(1 + (size >= _LETTERS_PER_EDIT and len(decoder.rules.costs) > 0))
            cost = cost_of_stars(decoder, points, start, end)
            if cost < np.inf:
                # Abuse is usually starred, so there the stars cost nothing, and no commoner word crowds it out.
                for wanted in (int64(0), int64(OFFENSIVE)):
                    match_stars(beam, decoder, points, start, end, 0.0 if wanted else cost, flags, wanted)
                    row = _add_decoded(beam, size, decoder, flags, out, first_row, row, place != NONE)
            row = _without_echoes(tokens, first, last, out, first_row, row)
            if is_numeric:
                row = _plain_leet(
                    decoder, least_leet_prior(points, decoder.characters, start, end), out, first_row, row
                )
        out.starts[span + 1] = row
    return out
