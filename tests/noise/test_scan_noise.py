import re
from pathlib import Path
from random import Random

import pytest

import hf_firo
from hf_firo.noise.scans import ScanNoise

SHAPES = Path(hf_firo.__file__).parent / "training/recipes/english/shapes.tsv"
LINE = "I think the modern office is an important part of it, and so will you when the summer comes."


@pytest.fixture(scope="module")
def shapes():
    rows = (line.split("\t") for line in SHAPES.read_text("utf-8").splitlines())
    return [(meant, written, float(rate)) for meant, written, rate in rows]


def noisy(shapes, rate, lines=1500):
    text = "\n".join([LINE] * lines)
    words = [match.span() for match in re.finditer(r"\w+", text)]
    return text, words, ScanNoise(shapes).changes(text, words, Random(0), rate)


def test_the_table_is_well_formed(shapes):
    assert len({row[:2] for row in shapes}) == len(shapes)
    for meant, written, rate in shapes:
        assert meant.isalpha() and len(meant) <= 3 and re.fullmatch(r"\S{1,3}", written)
        assert meant != written and 0 < rate < 1


@pytest.mark.parametrize("rate", [0.0, 0.05, 0.3])
def test_changes_cover_whole_words_at_about_the_rate(shapes, rate):
    text, words, changes = noisy(shapes, rate, 500)
    assert changes == noisy(shapes, rate, 500)[2]
    starts, ends = map(set, zip(*words, strict=True))
    previous = 0
    for start, end, wrong in changes:
        assert previous <= start and start in starts and end in ends
        assert wrong and wrong != text[start:end] and not wrong.startswith(" ") and not wrong.endswith(" ")
        assert re.fullmatch(r"[\w ]+", text[start:end])
        previous = end
    changed = sum(len(text[start:end].split()) for start, end, _ in changes)
    assert changed / len(words) == pytest.approx(rate, rel=0.2)


def test_every_kind_of_fault_is_made():
    made = {wrong for *_, wrong in noisy([("rn", "m", 0.1), ("I", "|", 0.1)], 0.3)[2]}
    assert made >= {"modem", "|", "impor-\ntant", "impor- tant", "impor-tant", "thesummer", "sum mer", "su mer"}
    assert made >= {"oﬃce", "of fi ce", "o ce", "oce", "o\ufffdce", "o/uniFB03ce"}


def test_without_a_table_no_letter_is_misread():
    text, _, changes = noisy([], 0.3, 100)
    assert changes
    assert all(set(filter(str.isalpha, wrong)) <= set(text[a:b]) for a, b, wrong in changes if "ffi" not in text[a:b])
