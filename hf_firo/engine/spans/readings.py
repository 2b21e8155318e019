"""Spans with what each may stand for, and how the readings of several readers become one list."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.members import (
    DETAILS,
    DISTANCE,
    MAX_READING_WORDS,
    SCANNED,
    TRICK_COST,
    TRICKS,
    Clusters,
    copy_member,
    same_words,
    word_count,
)
from hf_firo.engine.text.words import SYMBOL, Tokens

# Columns of a span. PLACE is that of its letters among the searched words, or NONE.
FIRST, LAST, FORM, PLACE = range(4)
# Forms of span: a word of the alphabet; one with other characters; a run without blanks; single characters with a
# blank between each two; a few pieces with blanks between; two pieces with a hyphen and a blank or a line end; two
# words of the alphabet.
PLAIN_WORD, ODD_WORD, RUN, SPACED, WINDOW, BROKEN, PAIR = range(7)


class Readings(NamedTuple):
    spans: np.ndarray  # [spans, 4], in the order of their first and then their last tokens
    clusters: Clusters  # one for each span


@kernel
def new_clusters(count: int, members: int) -> Clusters:
    """Empty clusters, with room for so many members."""
    words = np.empty((members, MAX_READING_WORDS), np.int32)
    return Clusters(np.zeros(count + 1, np.int32), words, np.empty((members, DETAILS), np.int8))


@helper
def keep_once(out: Clusters, first_row: int, row: int) -> int:
    """Keep the member in `row`, unless an earlier one has its words: that gets the better trick. Returns the end."""
    twin = first_row
    while not same_words(out.words, twin, row):
        twin += 1
    if twin == row:
        return row + 1
    if out.details[row, TRICK_COST] < out.details[twin, TRICK_COST] or out.details[row, TRICKS] & SCANNED:
        for column in (TRICK_COST, TRICKS):
            out.details[twin, column] = out.details[row, column]
        out.details[twin, DISTANCE] = min(out.details[twin, DISTANCE], out.details[row, DISTANCE])
    return row


@hot_helper
def _is_echo(tokens: Tokens, span: np.ndarray, words: np.ndarray, row: int) -> bool:
    """Whether a reading is the span's own words, less the signs between them."""
    size, column = word_count(words, row), 0
    for token in range(span[FIRST], span[LAST] + 1):
        if tokens.cases[token] != SYMBOL:
            if column == size or words[row, column] != tokens.ids[token]:
                return False
            column += 1
    return column == size


@kernel
def merged(tokens: Tokens, old: Readings, new: Readings) -> Readings:
    spans = np.empty((len(old.spans) + len(new.spans), 4), np.int64)
    out = new_clusters(len(spans), int64(old.clusters.starts[-1] + new.clusters.starts[-1]))
    one = other = count = row = int64(0)
    while one < len(old.spans) or other < len(new.spans):
        takes_old, takes_new, first_row = one < len(old.spans), other < len(new.spans), row
        if takes_old and takes_new:
            order = old.spans[one, FIRST] - new.spans[other, FIRST] or old.spans[one, LAST] - new.spans[other, LAST]
            takes_old = order <= 0
            takes_new = order > 0 or (order == 0 and old.spans[one, FORM] == new.spans[other, FORM])
        for column in range(4):
            spans[count, column] = old.spans[one, column] if takes_old else new.spans[other, column]
        if takes_old:
            for member in range(old.clusters.starts[one], old.clusters.starts[one + 1]):
                row = copy_member(old.clusters, int64(member), out, row)
            one += 1
        if takes_new:
            for member in range(new.clusters.starts[other], new.clusters.starts[other + 1]):
                if not _is_echo(tokens, spans[count], new.clusters.words, int64(member)):
                    copy_member(new.clusters, int64(member), out, row)
                    row = keep_once(out, first_row, row)
            other += 1
        count += 1
        out.starts[count] = row
    return Readings(spans[:count], Clusters(out.starts[: count + 1], out.words, out.details))
