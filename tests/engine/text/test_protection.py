import pytest

from hf_firo.engine.text.characters import character_table, code_points
from hf_firo.engine.text.protection import protected_characters

CHARACTERS = character_table("abcdefghijklmnopqrstuvwxyz", ())


def prose(*texts):
    joined = "\n".join(texts)
    mask = protected_characters(texts, joined, code_points(joined), CHARACTERS)
    return " ".join("".join(" " if hidden else sign for sign, hidden in zip(joined, mask, strict=True)).split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use `a b`, then `c()` or `d`", "use , then or"),
        ("a stray ` and ``quoted'' words", "a stray ` and ``quoted'' words"),
        ("<b>bold</b> but 1 < 2 and 3 > 2", "bold but 1 < 2 and 3 > 2"),
        ("see [the guide](docs/a.md) now", "see [the now"),
        ("well...then, a well-known word--yes - no", "well...then, a well-known word--yes - no"),
        ("run -rf and --force on .config", "run and on"),
        ("*stress* and **more** but a*b", "*stress* and **more** but"),
        ("before\n```py\ncode\n```\nafter", "before after"),
        ("before\r\n  ````\r\n```\r\ncode\r\n  ````\r\nafter", "before after"),
        ("before\n```\nnever closed\nstill code", "before"),
        ("```one line``` after\nnext", "after next"),
        ("<PRE>\ncode\n</pre>\nafter", "after"),
    ],
)
def test_what_counts_as_prose(text, expected):
    assert prose(text) == expected


def test_an_open_block_ends_with_its_text():
    assert prose("```\ncode", "prose") == "prose"
