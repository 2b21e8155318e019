import json
import runpy
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_each_field_set_is_scored_by_its_own_measure(tmp_path, monkeypatch, capsys):
    files = {
        "disguised/swaps": [("Teh cat isn't here.", "The cat isn't here.", "ten cats isnt here")],
        "disguised/_correct": [("A dog.", "A dog.", "a dog")],
        "evasions/one": [("Free m0ney!", "free money"), ("xq zzkq", "buy now")],
        "queries/one": [("teh news", "the news", "tea news"), ("Good news", "good news?", "good news")],
        "scans/pages": [("a well-\nknown cat", "a well-known hat")],
        "medical/one": [("It hurts.", "it hurts."), ("Teh leg.", "The leg.")],
    }
    for name, rows in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        lines = (json.dumps(dict(zip(("noisy", "clean", "peer"), row, strict=False))) for row in rows)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--noise", "human"])
    runpy.run_path(str(BENCHMARKS / "field.py"), run_name="__main__")
    table = [[cell.strip() for cell in line.split("|")] for line in capsys.readouterr().out.splitlines()[2:]]
    assert {cells[1]: cells[4:7] for cells in table} == {
        "disguised/_correct": ["100.0", "100.0", "100.0"],
        "disguised/swaps": ["75.0", "100.0", "50.0"],
        "disguised/mean of the single kinds": ["75.0", "100.0", "50.0"],
        "evasions/one": ["0.0", "50.0", ""],
        "queries/one": ["50.0", "100.0", "50.0"],
        "scans/pages": ["66.7", "66.7", ""],
        "medical/one": ["0.0", "50.0", ""],
    }
