import json
import subprocess
import sys

import pytest

from hf_firo.cli import requests

PIPE = ["--format", "jsonl", "--column", "text"]


def test_each_record_is_answered_at_once_and_on_its_own():
    command = [sys.executable, "-m", "hf_firo", "denoise", *PIPE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for request in [
            b'{"text": "```"}\n',
            b'{"id":12345678901234567890, "price":1.50,"text":"Teh end.\\rTeh end.","teh":["teh"]}\n',
            b'{"text": null}\n',
            b'{"text": ["Teh", "end"]}\n',
        ]:
            process.stdin.write(request)
            process.stdin.flush()
            assert process.stdout.readline() == request.replace(b"Teh", b"The")
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"", "JSON object"),
        (b'{"text": "a\rb"}', "JSON object"),
        (b'{"text": "caf\xe9"}', "UTF-8"),
        (b'{"body": "a"}', "['body']"),
        (b'{"text": 7}', "Expected a text"),
        (b'{"text": "a", "corrections": 1}', "'corrections'"),
        (b"[" * 900, "JSON object"),
        (b'{"text": "' + b"a" * 5000 + b'"}', "at most"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_record_gets_an_error_in_its_place(firo, monkeypatch, record, cause):
    monkeypatch.setattr(requests, "MAX_ROW_LENGTH", 1000)
    status, output, _ = firo(record + b'\n\xef\xbb\xbf{"text":\r"Teh end."}\r\n', *PIPE, "--json")
    error, reply = map(json.loads, output.splitlines())
    assert (status, error["line"], reply["text"]) == (0, 1, "The end.")
    assert cause in error["error"]


@pytest.mark.parametrize(("unit", "start"), [("character", 4), ("utf-16", 5), ("utf-8", 8)])
def test_corrections_in_each_unit(firo, unit, start):
    reply = json.loads(firo('{"text": "😀 é Teh end."}'.encode(), *PIPE, "--json", "--offset-unit", unit)[1])
    assert [(fix["start"], fix["end"]) for fix in reply["corrections"]] == [(start, start + 3)]


def test_several_columns_and_new_ones(firo):
    arguments = ["--column", "title", "--output-column", "new", "--output-column", "title", "--json"]
    reply = json.loads(firo(b'{"text": "Teh end.", "title": "Fine."}', *PIPE, *arguments)[1])
    assert (reply["text"], reply["new"], reply["title_corrections"]) == ("Teh end.", "The end.", [])
    assert reply["text_corrections"][0]["original"] == "Teh"


@pytest.mark.parametrize("arguments", [["--format", "jsonl"], [*PIPE, "--output", "in.txt"]])
def test_flags_that_do_not_fit(firo, arguments):
    status, _, message = firo(b"", *arguments)
    assert status == 1
    assert "--format jsonl" in message
