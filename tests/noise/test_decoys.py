import re
from random import Random

import pytest

from hf_firo.noise.decoys import with_decoys

LINE = "The garden looks lovely in spring, and visitors don't mind the long walk. Come early."


@pytest.fixture(scope="module")
def lines():
    random = Random(0)
    return [with_decoys(LINE, random) for _ in range(5000)]


def test_the_line_changes_but_keeps_its_letters_in_order(lines):
    for line in lines:
        assert line != LINE and line == " ".join(line.split())
        letters = iter(line)
        assert all(letter in letters for letter in LINE.replace(" ", ""))


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"long-walk", r"\w/\w", r"e\.g\.", r"A B C", r"[A-Z]\d[A-Z]\d", r"\d(mg|kg|ml)", r"\$\d", r"[@#]garden"),
        *(r"[a-z]_[a-z]", r"[a-z][A-Z][a-z]", r"\w\(\)", r"--\w", r"\*\*\w+\*\*", r"`\w+`", r"\w\(s\)", r"\[\w\]\w"),
        *(r"spring,and", r"walk\.Come", r":-?\)", r"[\U0001f300-\U0001f6ff]", r" [A-Z]{3} "),
    ],
)
def test_variety(lines, pattern):
    assert any(re.search(pattern, line) for line in lines)


@pytest.mark.parametrize("line", ["", "  ", "12 + 34", "https://example.com/a"])
def test_a_line_without_words_stays(line):
    assert with_decoys(line, Random(0)) == line


def test_braces_in_the_line_are_text():
    random = Random(0)
    assert all("{nothing}" in with_decoys("a {nothing}", random) for _ in range(300))
