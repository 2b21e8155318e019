from hf_firo.cli.diff import diff_line
from hf_firo.cli.passages import LinePassages
from hf_firo.engine.streaming import LinePart


def test_a_word_that_is_joined_across_a_line_end():
    head = {"start": 6, "end": 12, "original": "impor-", "replacement": "important"}
    rest = {"start": 0, "end": 4, "original": "tant", "replacement": ""}
    parts = [LinePart(1, "It is important", [head], ""), LinePart(2, " to us.", [rest], "\n")]
    assert list(map(diff_line, LinePassages("a", "character")(parts))) == [
        "a:1: It is [-impor--]{+important+}\n",
        "a:2: [-tant-]{++} to us.\n",
    ]
