import csv
import gzip
import json

import pytest
from datasets import Dataset

from hf_firo.cli import main


@pytest.fixture
def firo(small_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: main(["adapt", *arguments, "--model", str(small_model), "--no-progress"])


def test_every_format_gives_the_same_words(firo, tickets, tmp_path, capsys):
    texts = tickets[:150]
    with (tmp_path / "a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([("Id", "Body"), *enumerate(texts)])
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": text}) + "\n" for text in texts))
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress("\r\n".join(texts).encode("utf-16")))
    Dataset.from_dict({"body": texts}).to_parquet(tmp_path / "set" / "train.parquet")
    sources = [[name, "--column", "body"] for name in ("a.csv", "a.jsonl", "set/*.parquet")]
    sources += [["a.txt.gz", "--encoding", "utf-16"], ["--dataset", "set", "--text-column", "body"]]
    for number, source in enumerate(sources):
        assert firo(*source, "--output", f"model{number}") == 0
    assert len({(tmp_path / f"model{number}" / "words.csv").read_bytes() for number in range(len(sources))}) == 1
    assert "quenthrix" in capsys.readouterr().out


def test_it_prints_words_typos_and_figures(firo, tickets, tmp_path, capsys):
    (tmp_path / "tickets.txt").write_text("\n".join(tickets))
    with (tmp_path / "log.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("noisy", "clean"), *((text.replace("glimvane", "gv"), text) for text in tickets)])
    assert firo("tickets.txt", "--pairs", "log.csv", "--output", "model") == 0
    shown = capsys.readouterr().out
    for expected in ("SkyDrax", "zorbulater -> zorbulator", "gv -> glimvane", "before   after", "F1 on the pairs"):
        assert expected in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give FILE arguments"),
        (["missing.txt"], "missing.txt"),
        (["empty.txt"], "got none"),
        (["a.csv", "--column", "title"], "'body'"),
        (["empty.txt", "--column", "body"], "leave out --column"),
        (["--pairs", "a.csv"], "'noisy'"),
        (["wide.txt"], "--encoding"),
    ],
)
def test_errors_name_their_cause(firo, tmp_path, capsys, arguments, cause):
    (tmp_path / "a.csv").write_text("id,body\n1,Some text.\n")
    (tmp_path / "empty.txt").touch()
    (tmp_path / "wide.txt").write_text("Some text.", encoding="utf-16-le")
    assert firo(*arguments, "--output", "model") == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "model").exists()
