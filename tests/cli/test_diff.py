from hf_firo.cli.diff import TextDiff
from hf_firo.engine.streaming import LinePart


def test_a_word_that_is_joined_across_a_line_end():
    head = {"start": 6, "end": 12, "original": "impor-", "replacement": "important"}
    rest = {"start": 0, "end": 4, "original": "tant", "replacement": ""}
    parts = [LinePart(1, "It is important", [head], ""), LinePart(2, " to us.", [rest], "\n")]
    assert list(map(TextDiff("a").line, parts)) == [
        "a:1: It is [-impor--]{+important+}\n",
        "a:2: [-tant-]{++} to us.\n",
    ]
