import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.guarding import alignment
from hf_firo.guarding.offsets import OffsetMap

words = st.text("abc", min_size=1, max_size=4)
phrases = st.lists(words, min_size=1, max_size=3).map(" ".join)


def originals(text, denoised, told):
    """What each word of the denoised text stands for."""
    result = {"denoised_text": denoised}
    if told:
        result["corrections"] = [{"start": 0, "end": len(text), "replacement": denoised}]
    offsets = OffsetMap(text, result)
    return [text[slice(*offsets.span(*word.span()))] for word in re.finditer(r"\S+", denoised)]


@given(st.lists(st.tuples(phrases, phrases), min_size=1, max_size=6))
def test_every_correction_maps_back_and_every_span_stays_in_order(pairs):
    text, denoised = (" ".join(side) for side in zip(*pairs, strict=True))
    spans, corrections, start, new_start = {}, [], 0, 0
    for old, new in pairs:
        spans[new_start, new_start + len(new)] = start, start + len(old)
        if old != new:
            corrections.append({"start": start, "end": start + len(old), "replacement": new})
        start, new_start = start + len(old) + 1, new_start + len(new) + 1
    told = OffsetMap(text, {"denoised_text": denoised, "corrections": corrections})
    inferred = OffsetMap(text, {"denoised_text": denoised})
    assert {span: told.span(*span) for span in spans} == spans
    for offsets in (told, inferred):
        starts, ends = zip(*(offsets.span(at, at + 1) for at in range(len(denoised))), strict=True)
        assert list(starts) == sorted(starts) and list(ends) == sorted(ends)
        assert starts[0] >= 0 and ends[-1] <= len(text)
    for found in reversed(alignment.with_corrections(text, {"denoised_text": denoised})["corrections"]):
        text = text[: found["start"]] + found["replacement"] + text[found["end"] :]
    assert text == denoised


@given(st.lists(st.tuples(words, st.text("abc", min_size=1, max_size=1)), min_size=1, max_size=8))
def test_respelled_words_answer_each_other(pairs):
    old, new = [word for word, _ in pairs], [word[1:] + letter for word, letter in pairs]
    assert originals(" ".join(old), " ".join(new), told=False) == old


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize(
    ("text", "denoised", "expected"),
    [
        ("NewYork is won derful", "New York is wonderful", ["New", "York", "is", "won derful"]),
        ("dependsontehsize", "depends on the size", ["depends", "on", "teh", "size"]),
        ("P a r i s inMAY", "Paris in May", ["P a r i s", "in", "MAY"]),
        ("inn tthe impor-\ntant", "in the important", ["inn", "tthe", "impor-\ntant"]),
    ],
)
def test_several_words_for_several(text, denoised, expected, told):
    assert originals(text, denoised, told) == expected


def test_a_blank_that_was_moved():
    assert originals("t oParis", "to Paris", told=True) == ["t o", "Paris"]


@pytest.mark.parametrize("told", [True, False])
def test_a_long_text_is_aligned_once_and_in_short_stretches(monkeypatch, told):
    opcodes, cells = alignment.Levenshtein.opcodes, []

    def counted(old, new):
        cells.append(len(old) * len(new))
        return opcodes(old, new)

    monkeypatch.setattr(alignment.Levenshtein, "opcodes", counted)
    fixes = {"tha": "the", "the": "the", "caat": "cat", "inthe": "in the", "dg": "dog"}
    old = Random(0).choices(list(fixes), k=20_000)
    expected = [part for word in old for part in (["in", "the"] if word == "inthe" else [word])]
    text = " ".join(old)
    assert originals(text, " ".join(map(fixes.get, old)), told) == expected
    assert 0 < sum(cells) < 10_000 * len(text)
