"""Read a few characters as vocabulary words: a beam search through the trie, one character at a time.

A reading's score is the sum of its words' log priors, less the costs of the rules, edits and word breaks it needs.
"""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.members import INTRUDER, NONE, WILDCARD
from hf_firo.engine.clusters.spelling import APOSTROPHE_CODE, OTHER
from hf_firo.engine.spans.rules import ANY_CODE, MAX_MEANT, Rules, first_rule, matched_length, starts_with, trick_of
from hf_firo.engine.spans.trie import ROOT, Trie, child
from hf_firo.engine.text.characters import DIGIT, FOLDED, INVISIBLE, LETTER, SPACE

MAX_SPAN_LENGTH = 128
_MARGIN, _BREAK_MARGIN = 12.0, 4.0
# A step is a look at a node of the trie. Putting a state into the beam takes about as long as so many.
_STEPS_PER_PUSH = 6
# Columns of a state, and of a word that has ended. PAST points to the word before, or is NONE.
NODE, PAST, USED_TRICKS, EDITS = range(4)
WORD, EARLIER, WORDS_SO_FAR = range(3)

# Costs, in nats.
BREAK_COST = 1.0
_OMITTED, _SWAPPED, _INSERTED, _REPLACED = 6.0, 6.0, 8.0, 8.5
_INVISIBLE_COST, _UNREADABLE_COST, _GARBLED_COST = 0.5, 6.0, 7.0
# Whoever has used a sign once will use it again.
REPEAT_SHARE = 0.3
# By its length, how common a word must be to be one of several.
_LEAST_LOG_PRIORS = (0.0, -6.0, -10.0, -12.5, -14.5, -16.5)


class Decoder(NamedTuple):
    trie: Trie
    rules: Rules
    is_scan: bool
    width: int  # of the beam
    characters: np.ndarray
    letter_codes: np.ndarray
    log_priors: np.ndarray
    lengths: np.ndarray


class Beam(NamedTuple):
    """A row of states for each place between two characters."""

    sizes: np.ndarray
    states: np.ndarray
    costs: np.ndarray  # so far, with the words that have ended
    outlooks: np.ndarray  # the cost, if the word in hand turns out to be the likeliest that it can
    ceilings: np.ndarray  # the highest outlook that is still kept
    ended: np.ndarray
    steps: np.ndarray  # one number: how many it may still take


@kernel
def new_beam(width: int) -> Beam:
    places = MAX_SPAN_LENGTH + 1
    costs, outlooks = np.empty((places, width), np.float64), np.empty((places, width), np.float64)
    states, ended = np.empty((places, width, 4), np.int32), np.empty((places * width, 3), np.int32)
    return Beam(
        np.empty(places, np.int64), states, costs, outlooks, np.empty(places, np.float64), ended, np.zeros(1, np.int64)
    )


@hot_helper
def _push(beam: Beam, trie: Trie, at: int, node: int, past: int, tricks: int, edits: int, cost: float) -> None:
    if node == NONE:
        return
    outlook = cost - trie.best_priors[node]
    if outlook > beam.ceilings[at]:
        return
    size = slot = beam.sizes[at]
    beam.steps[0] -= _STEPS_PER_PUSH
    for i in range(size):
        if beam.states[at, i, NODE] == node and beam.states[at, i, PAST] == past:
            slot = i
            break
        if size == beam.costs.shape[1] and (slot == size or beam.outlooks[at, i] > beam.outlooks[at, slot]):
            slot = i
    if slot < size and outlook >= beam.outlooks[at, slot]:
        return
    beam.sizes[at] = max(size, slot + 1)
    beam.states[at, slot, NODE], beam.states[at, slot, PAST] = node, past
    beam.states[at, slot, USED_TRICKS], beam.states[at, slot, EDITS] = tricks, edits
    beam.costs[at, slot], beam.outlooks[at, slot] = cost, outlook
    beam.ceilings[at] = min(beam.ceilings[at], outlook + _MARGIN)
    if beam.sizes[at] == beam.costs.shape[1]:
        # A full beam takes nothing that is worse than all it has.
        for i in range(beam.sizes[at]):
            outlook = max(outlook, beam.outlooks[at, i])
        beam.ceilings[at] = min(beam.ceilings[at], outlook)


@helper
def _advance(beam: Beam, trie: Trie, at: int, to: int, codes: int, trick: int, cost: float, max_edits: int) -> None:
    """Move all states from `at` to `to` along up to three letters, a byte each. With `max_edits`, that is an edit."""
    for i in range(beam.sizes[at]):
        node, past = int64(beam.states[at, i, NODE]), int64(beam.states[at, i, PAST])
        tricks, edits = int64(beam.states[at, i, USED_TRICKS] | trick), int64(beam.states[at, i, EDITS])
        outlook, total = beam.outlooks[at, i], beam.costs[at, i] + cost
        if outlook > beam.ceilings[at] or outlook + cost > beam.ceilings[to] or 0 < max_edits <= edits:
            continue
        edits += max_edits > 0
        beam.steps[0] -= 1
        if codes == ANY_CODE:
            beam.steps[0] -= trie.children[node + 1] - trie.children[node]
            for below in range(trie.children[node], trie.children[node + 1]):
                _push(beam, trie, to, int64(below), past, tricks, edits, total)
            continue
        rest = codes
        while rest and node != NONE:
            node, rest = child(trie, node, rest & 0xFF), rest >> 8
        _push(beam, trie, to, node, past, tricks, edits, total)


@helper
def _packed(rules: Rules, rule: int) -> int:
    codes = 0
    for i in range(MAX_MEANT):
        codes |= int64(rules.meant[rule, i]) << 8 * i
    return int64(codes)


@hot_helper
def may_join(decoder: Decoder, word: int) -> bool:
    """Whether a word is common enough to be one of several."""
    return bool(decoder.log_priors[word] > _LEAST_LOG_PRIORS[min(decoder.lengths[word], len(_LEAST_LOG_PRIORS) - 1)])


@helper
def _end_words(beam: Beam, decoder: Decoder, at: int, max_words: int) -> None:
    """Start a new word after the likeliest of those that end here."""
    least = np.inf
    for is_pushing in range(2):
        for i in range(beam.sizes[at]):
            word, past = int64(decoder.trie.words[beam.states[at, i, NODE]]), beam.states[at, i, PAST]
            count = 1 if past == NONE else beam.ended[past, WORDS_SO_FAR] + 1
            if word == NONE or count >= max_words or not may_join(decoder, word):
                continue
            cost = beam.costs[at, i] + BREAK_COST - decoder.log_priors[word]
            least = min(least, cost)
            if is_pushing and cost < least + _BREAK_MARGIN:
                row = int64(at * beam.costs.shape[1] + i)
                beam.ended[row, WORD], beam.ended[row, EARLIER], beam.ended[row, WORDS_SO_FAR] = word, past, count
                tricks, edits = int64(beam.states[at, i, USED_TRICKS]), int64(beam.states[at, i, EDITS])
                _push(beam, decoder.trie, at, int64(ROOT), row, tricks, edits, cost)


@hot_helper
def letter_code(decoder: Decoder, point: int) -> int:
    codes = decoder.letter_codes
    code = codes[min(decoder.characters[point] & FOLDED, len(codes) - 1)]
    return int64(code if code >= APOSTROPHE_CODE else OTHER)


@helper
def _read_other(beam: Beam, decoder: Decoder, points: np.ndarray, start: int, end: int, at: int, code: int) -> None:
    """All the ways to read the character at `at` but as itself."""
    trie, rules, point, none = decoder.trie, decoder.rules, int64(points[start + at]), int64(0)
    entry, share, anything = decoder.characters[point], 1.0, int64(ANY_CODE)
    for earlier in range(start, start + at):
        share = REPEAT_SHARE if points[earlier] == point and not (decoder.is_scan and entry & LETTER) else share
    rule = first_rule(rules, point)
    while starts_with(rules, rule, point):
        length = matched_length(rules, rule, points, start + at, end)
        # A sign at the edge is a letter, or else punctuation that the span must not swallow.
        is_edge = not entry & LETTER and (at == 0 or start + at + length == end)
        if length != NONE and (rules.meant[rule, 0] or not is_edge):
            cost = share * rules.costs[rule]
            _advance(beam, trie, at, at + length, _packed(rules, rule), trick_of(rules, rule), cost, none)
        rule += 1
    if entry & INVISIBLE or (entry & SPACE and at and not decoder.characters[points[start + at - 1]] & LETTER):
        _advance(beam, trie, at, at + 1, none, int64(INTRUDER), _INVISIBLE_COST, none)
    elif code == OTHER and entry & LETTER:
        _advance(beam, trie, at, at + 1, anything, int64(WILDCARD), _UNREADABLE_COST, none)
    if decoder.is_scan and not entry & SPACE:
        # A broken letter is read as a sign, or as two characters of which one is.
        is_sign = not entry & (LETTER | DIGIT) and point != ord("-")
        if is_sign:
            _advance(beam, trie, at, at + 1, anything, int64(WILDCARD), _UNREADABLE_COST, none)
        after = decoder.characters[points[start + at + 1]] if start + at + 1 < end else SPACE
        if not after & SPACE and (is_sign or not after & (LETTER | DIGIT)):
            _advance(beam, trie, at, at + 2, anything, int64(WILDCARD), _GARBLED_COST, none)


@helper
def _keep_best(beam: Beam, at: int) -> None:
    best = 0
    for state in range(beam.sizes[at]):
        best = state if beam.outlooks[at, state] < beam.outlooks[at, best] else best
    for column in range(beam.states.shape[2]):
        beam.states[at, 0, column] = beam.states[at, best, column]
    beam.sizes[at], beam.costs[at, 0], beam.outlooks[at, 0] = 1, beam.costs[at, best], beam.outlooks[at, best]


@helper
def decode(
    beam: Beam, decoder: Decoder, points: np.ndarray, start: int, end: int, max_words: int, max_edits: int
) -> None:
    """Leave in row `end - start` of the beam the states that have read `points[start:end]`.

    Once the beam's steps are spent, only its best state goes on, to the end of its word.
    """
    trie, rules, size, none, anything = decoder.trie, decoder.rules, end - start, int64(0), int64(ANY_CODE)
    for at in range(size + 1):
        beam.sizes[at], beam.ceilings[at] = 0, np.inf
    _push(beam, trie, none, int64(ROOT), int64(NONE), none, none, 0.0)
    for place in range(size + 1):
        at = int64(place)
        if not beam.sizes[at]:
            continue
        if beam.steps[0] < 0 and at < size:
            _keep_best(beam, at)
            max_words, max_edits = int64(min(max_words, 1)), none
        rule = none
        while starts_with(rules, rule, int64(NONE)):
            _advance(beam, trie, at, at, _packed(rules, rule), trick_of(rules, rule), 1.0 * rules.costs[rule], none)
            rule += 1
        if max_edits and at:
            _advance(beam, trie, at, at, anything, none, _OMITTED, max_edits)
        if at == size:
            return
        if max_words > 1:
            _end_words(beam, decoder, at, max_words)
        code = letter_code(decoder, int64(points[start + at]))
        if code != OTHER:
            _advance(beam, trie, at, at + 1, code, none, 0.0, none)
        if len(rules.costs) and (code <= APOSTROPHE_CODE or decoder.is_scan):
            _read_other(beam, decoder, points, start, end, at, code)
        if max_edits and code != OTHER:
            _advance(beam, trie, at, at + 1, none, none, _INSERTED, max_edits)
            _advance(beam, trie, at, at + 1, anything, none, _REPLACED, max_edits)
            after = letter_code(decoder, int64(points[start + at + 1])) if at + 1 < size else int64(OTHER)
            if after != OTHER:
                _advance(beam, trie, at, at + 2, after | code << 8, none, _SWAPPED, max_edits)
