"""Word-level precision, recall and F1 of a denoiser's edits, and its damage to correct text."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from hf_firo.evaluation.counts import damage, f1, precision, recall
from hf_firo.evaluation.modules import check_lengths, text_list

# A word with its marks and the apostrophes inside it, or any other visible character.
_TOKEN = regex.compile(r"\w+(?:['’]\w+)*|\S")
_WORD = re.compile(r"\S+")
# How many old and new tokens one edit may span: a change, a split, a join, a deletion or an insertion.
_EDIT_SHAPES = ((0, 1), (1, 0), (1, 1), (1, 2), (1, 3), (2, 1), (3, 1))
# A changed run with more tokens than this, old and new together, is a rewrite, and is read token for token.
_REWRITE_TOKENS = 24
# difflib's time grows with the square of the length or worse, and a token may be a whole line.
_COMPARED_LETTERS = 100


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: tuple[str, ...]
    rank: int  # among the insertions at one place


def _unlikeness(old: list[str], new: list[str]) -> float:
    """About the number of letters that the two do not share."""
    before, after = "".join(old), "".join(new)
    likeness = SequenceMatcher(None, before[:_COMPARED_LETTERS], after[:_COMPARED_LETTERS]).ratio()
    return (1 - likeness) * (len(before) + len(after))


def _one_by_one(taken: int, given: int) -> list[tuple[int, int]]:
    return [(1, 1)] * min(taken, given) + [(1, 0)] * (taken - given) + [(0, 1)] * (given - taken)


def _shapes(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The cheapest way to read a changed run as a row of edits, so that wrong words side by side count apart."""
    if len(old) + len(new) > _REWRITE_TOKENS:
        yield from _one_by_one(len(old), len(new))
        return
    # From each pair of places: the cost of the rest, and the shape of its first edit.
    best: dict[tuple[int, int], tuple[float, tuple[int, int]]] = {}
    for at, to in product(range(len(old), -1, -1), range(len(new), -1, -1)):
        if at == len(old) or to == len(new):
            best[at, to] = sum(map(len, old[at:] + new[to:])), (len(old) - at, len(new) - to)
        else:
            best[at, to] = min(
                (best[after][0] + _unlikeness(old[at : after[0]], new[to : after[1]]), (taken, given))
                for taken, given in _EDIT_SHAPES
                if (after := (at + taken, to + given)) in best
            )
    at = to = 0
    while at < len(old) and to < len(new):
        yield (shape := best[at, to][1])
        at, to = at + shape[0], to + shape[1]
    yield from _one_by_one(len(old) - at, len(new) - to)


def _changed_runs(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """The start and end, in `old` and in `new`, of each stretch between tokens that a shortest alignment keeps."""
    # With a hint, rapidfuzz searches a band that is only as wide as the edits need.
    operations = Levenshtein.opcodes(old, new, score_hint=1)
    for is_kept, run in groupby(operations, lambda operation: operation.tag == "equal"):
        if not is_kept:
            parts = list(run)
            yield parts[0].src_start, parts[-1].src_end, parts[0].dest_start, parts[-1].dest_end


def _edits(source: str, target: str) -> set[_Edit]:
    old, new = _TOKEN.findall(source), _TOKEN.findall(target)
    edits = set()
    for at, old_end, to, new_end in _changed_runs(old, new):
        rank = 0
        for taken, given in _shapes(old[at:old_end], new[to:new_end]):
            rank = 0 if taken else rank + 1
            if (replacement := new[to : to + given]) != old[at : at + taken]:
                edits.add(_Edit(at, at + taken, tuple(replacement), rank))
            at, to = at + taken, to + given
    return edits


def _plain(text: str) -> str:
    return text.replace("’", "'").casefold()


def _harmed_words(text: str, output: str) -> int:
    """The words that were changed, lost or added, and the gaps that changed between words that were kept."""
    old, new = text.split(), output.split()
    gaps, new_gaps = _WORD.split(text), _WORD.split(output)
    harmed = kept_from = new_kept_from = 0
    for at, end, to, new_end in [*_changed_runs(old, new), (len(old), len(old), len(new), len(new))]:
        harmed += sum(map(str.__ne__, gaps[kept_from + 1 : at], new_gaps[new_kept_from + 1 : to]))
        # A word that is cut in two is one word harmed.
        is_respaced = "".join(old[at:end]) == "".join(new[to:new_end])
        harmed += end - at if is_respaced else max(end - at, new_end - to)
        kept_from, new_kept_from = end, new_end
    return max(harmed, text != output)


def edit_counts(source: str, prediction: str, reference: str) -> tuple[int, int, int, int, int]:
    """The right, made and needed edits of a line; and if it was correct, the words harmed and all its words."""
    predicted, true = (_edits(_plain(source), _plain(text)) for text in (prediction, reference))
    harmful, words = (_harmed_words(source, prediction), len(source.split())) if source == reference else (0, 0)
    return len(predicted & true), len(predicted), len(true), harmful, words


def denoising_scores(
    sources: Iterable[str], predictions: Iterable[str], references: Iterable[str]
) -> dict[str, float | None]:
    """Compare the edits from each source to its prediction with those from the source to its reference.

    `precision`, `recall` and `f1` run from 0 to 1 and ignore letter case. `damage` is the words harmed per 1,000, in
    the sources that equal their references, where case and spacing count; None if there are no such words.
    """
    given = {"sources": sources, "predictions": predictions, "references": references}
    columns = {name: text_list(name, texts) for name, texts in given.items()}
    check_lengths(**columns)
    lines = (edit_counts(*line) for line in zip(*columns.values(), strict=True))
    counts = np.sum(list(lines), axis=0)
    shares: dict[str, float | None] = {
        figure.__name__: float(figure(counts)) / 100 for figure in (precision, recall, f1)
    }
    return shares | {"damage": float(damage(counts)) if counts[-1] else None}
