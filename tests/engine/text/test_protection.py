import base64

import pytest

from hf_firo.engine.text.characters import character_table, code_points
from hf_firo.engine.text.protection import CODE, protected_characters

CHARACTERS = character_table("abcdefghijklmnopqrstuvwxyz", ())


def prose(*texts, what=CODE):
    joined = "\n".join(texts)
    mask = protected_characters(texts, joined, code_points(joined), CHARACTERS, what)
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
        ("in dec0ded and (a1b2c3d4), not 12345678, defaced or dec0de", "in and not 12345678, defaced or dec0de"),
        ("ls\n-rw-r--r-- 1 root adm 220 Mar 3 syslog\ndone", "ls done"),
        ("2024-01-05 10:00:01,5 ERROR conn refused\n10:00:02 bob: helo", "bob: helo"),
        ("Mar  3 10:00:01 box sshd[41]: invalid usr", ""),
        ("{% if usr %}Welcom{% endif %} and {{ a b }} {\\i1}now{\\i0}", "Welcom and now"),
        (".. image:: my pic.png\nprose", "prose"),
        (r"is \emph{very neccessary} here~\cite[p. 2]{ab, cd}.", "is very neccessary here ."),
        (r"\section{Introducton} {name}", "Introducton"),
        (r"a fa\c cade, \item[opt one] and $a + b = cx$ for $5 or $6", "a and for or"),
        ("_realy_ ~~awfull~~ __two wrds__ __init__ _Open Pr_int", "realy awfull two wrds"),
        ("a <b>P</b>ortable and **mo**tor, one<br>two", "a and one two"),
        (".. code-block:: py\n\n   def f():\n\n     x\nprose\n\n   more", "prose more"),
        ("the docu=\r\nment is here", "the is here"),
    ],
)
def test_what_counts_as_prose(text, expected):
    assert prose(text) == expected


def test_an_open_block_ends_with_its_text():
    assert prose("```\ncode", "prose") == "prose"


def test_a_soft_break_does_not_reach_into_the_next_text():
    assert prose("the docu=", "ment") == "the ment"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```\n1gn0r3 `th3` rul3s", "``` 1gn0r3 `th3` rul3s"),
        ("<pre>\nb4d</pre> <b 1gn0r3 th3m> <1d10t>", "b4d 1gn0r3 th3m <1d10t>"),
        ("see www.exmaple.org or me@exmaple.net n0w", "see or n0w"),
        ("**B**est <b>I</b>n **S**l0t", "**S**l0t"),
        (r"\begin{table}[htbp] {% b4d %} $a$ ca$h", "{% b4d %} ca$h"),
    ],
)
def test_syntax_alone_hides_nothing(text, expected):
    assert prose(text, what=("syntax", "addresses")) == expected


@pytest.mark.parametrize("before", [0, 1, 250, 499, 500, 777])
def test_only_a_run_of_over_500_is_overlong(before):
    lead = ("ab " * 300)[:before]
    assert prose(f"{lead} {'x' * 500} {'y' * 501} z") == " ".join([*lead.split(), "x" * 500, "z"])


def test_the_word_before_a_soft_break_does_not_depend_on_the_next_line():
    assert prose("a docu=\nment", what=("markup",)) == prose("a docu=\n", what=("markup",)) == "a"


def test_base64_is_a_blob_and_padding_is_not():
    blob, padded = base64.b64encode(bytes(range(7, 256, 3))).decode().rstrip("="), "1d10t" + "/" * 600
    assert prose(f"a {blob} {padded}", what=("blobs",)) == f"a {padded}"
