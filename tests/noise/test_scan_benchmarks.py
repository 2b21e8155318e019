import importlib
import json
import sys
from pathlib import Path

import pytest

pytest.importorskip("PIL")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


@pytest.mark.parametrize(
    ("meant", "written", "pieces"),
    [
        ("modern", "modem", [("rn", "m")]),
        ("which", "whicli", [("h", "li")]),
        ("will", "wil", [("ll", "l")]),
        ("I", "|", [("I", "|")]),
        ("voted", "‘voted", []),
        ("user", "User", []),
        ("plays", "from", []),
    ],
)
def test_misread_pieces(script, meant, written, pieces):
    assert list(script("learn_shapes").misread_pieces(meant, written)) == pieces


def test_a_page_is_read_once_and_its_errors_are_counted_by_words(script, tmp_path, monkeypatch, capsys):
    readings = ["‘THE governnent will meet in the spring,\nsaid Nina\n"]
    monkeypatch.setattr(script("pages"), "render_page", lambda *_: None)
    monkeypatch.setattr(script("pages"), "read_page", lambda _: readings.pop())
    (tmp_path / "news.txt").write_text("The government will meet in the spring,\nsaid Tina.\n")
    files = ["--cache", str(tmp_path / "cache"), "--pairs", str(tmp_path / "pairs.jsonl")]
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), *files])
    for _ in range(2):
        script("scans").main()
        assert capsys.readouterr().out.splitlines()[-1] == "| All | 1 | 9 | 2 | 1 | 50.0% |"
    assert json.loads((tmp_path / "pairs.jsonl").read_text())["truth"].endswith("spring, said Tina.")
