import csv
from pathlib import Path

import pytest

import hf_firo

TEXT = "Teh end.\nI recieved teh parcel.\nIt is realy godd.\n=1+1 is teh sum;=2+2\n"


def rows(name="review.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def mark(verdicts, separator=","):
    """As a spreadsheet saves it."""
    marked = [row | {"verdict": verdicts.get(row["original"].lower(), "")} for row in rows()]
    with Path("review.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(marked[0])[::-1], delimiter=separator)
        writer.writeheader()
        writer.writerows([*marked, {}])


def test_one_row_for_each_change_and_the_riskiest_first(firo):
    assert firo(TEXT.encode(), "--review", "review.csv")[:2] == (0, b"")
    found = {row["original"].lower(): row for row in rows()}
    assert {name: row["count"] for name, row in found.items()} == {
        "teh": "3",
        "recieved": "1",
        "realy": "1",
        "godd": "1",
    }
    assert [row["score"] for row in rows()] == sorted(row["score"] for row in rows())
    assert (found["recieved"]["example"], found["recieved"]["place"]) == (
        "“I «recieved» teh parcel.”",
        "line 2 of in.txt",
    )


@pytest.mark.parametrize("separator", ",;\t")
def test_a_rejected_change_is_not_made_and_the_others_are(firo, separator):
    before = firo(TEXT.encode())[1]
    firo(TEXT.encode(), "--review", "review.csv")
    mark({"recieved": " Reject", "teh": "ok"}, separator)
    expected = before.replace(b"received", b"recieved")
    assert firo(TEXT.encode(), "--reviewed", "review.csv")[1] == expected
    hf_firo.Denoiser(reviewed="review.csv").save_pretrained("model")
    Path("review.csv").unlink()
    assert firo(TEXT.encode(), "--model", "model")[1] == expected


@pytest.mark.parametrize(
    ("text", "noise"),
    [("It is impor-\r\n  tant to us.\n", "ocr"), ("a go\u200bod day, y0u 1d10t\n", "attack")],
)
def test_rejecting_every_row_leaves_the_text_as_it_was(firo, text, noise):
    firo(text.encode(), "--noise", noise, "--review", "review.csv")
    assert rows()
    mark({row["original"].lower(): "no" for row in rows()})
    assert firo(text.encode(), "--noise", noise, "--reviewed", "review.csv")[1] == text.encode()


def test_the_next_review_keeps_the_verdicts(firo):
    firo(TEXT.encode(), "--review", "review.csv")
    mark({"recieved": "reject"})
    Path("a.csv").write_text("id,text\n1,It is wierd.\n")
    for arguments in (["--review", "next.csv", "--reviewed", "review.csv"], ["--review", "review.csv"]):
        assert firo(b"", "--column", "text", *arguments, "--", "a.csv")[0] == 0
        assert [(row["original"], row["verdict"], row["place"]) for row in rows(arguments[1])] == [
            ("wierd", "", "line 2 of a.csv, text"),
            ("recieved", "reject", ""),
        ]


def test_a_review_replaces_no_other_file(firo):
    Path("a.csv").write_text("id,text\n1,Teh end.\n")
    assert "new review file" in firo(b"", "--column", "text", "--review", "a.csv", "--", "a.csv")[2]
    assert "two files" in firo(b"", "--review", "b.csv", "--output", "b.csv")[2]
