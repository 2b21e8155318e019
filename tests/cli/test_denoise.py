import json
import subprocess
import sys

import pytest

from hf_firo.cli import main


@pytest.fixture
def firo(denoise, tmp_path, monkeypatch, capsysbinary):
    """Runs `firo denoise` on a file, and gives its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(content, *arguments):
        (tmp_path / "in.txt").write_bytes(content)
        status = main(["denoise", *arguments, "in.txt"] if "--" not in arguments else ["denoise", *arguments])
        output, messages = capsysbinary.readouterr()
        return status, output, messages.decode()

    return run


@pytest.mark.parametrize(
    ("content", "arguments", "expected"),
    [
        (b"", [], b""),
        (b"Teh end.\r\n\r\nTeh end.\rTeh end.", [], b"The end.\r\n\r\nThe end.\rThe end."),
        (b"\xef\xbb\xbfTeh end.\n", [], b"The end.\n"),
        (b"Teh caf\xe9.\n", ["--encoding", "cp1252"], b"The caf\xe9.\n"),
        ("Teh café.\n".encode("utf-16"), ["--encoding", "utf-16"], "The café.\n".encode("utf-16")),
        (b"Teh code:\n```\nteh end\n```\nTeh end.\n", [], b"The code:\n```\nteh end\n```\nThe end.\n"),
        (b"> Teh end.\nTeh end.\n", ["--ignore", "^>.*"], b"> Teh end.\nThe end.\n"),
        (b"I `recieved` it.\n", ["--no-protect"], b"I `received` it.\n"),
        (b"Teh end.\n", ["--threshold", "1"], b"Teh end.\n"),
        (
            b"I got a leter form my sister.",
            ["--rescorer", "distilbert/distilbert-base-uncased"],
            b"I got a letter from my sister.",
        ),
    ],
)
def test_text(firo, content, arguments, expected):
    assert firo(content, *arguments)[:2] == (0, expected)


def test_json_has_the_pipelines_result_for_each_line(firo, denoise):
    lines = ["A café, and teh end.", "", "She bought a new cta."]
    _, output, _ = firo("\r\n".join(lines).encode(), "--json", "--top-k", "2", "--noise-rate", "0.3")
    expected = denoise(lines, top_k=2, noise_rate=0.3)
    assert list(map(json.loads, output.splitlines())) == [
        {"file": "in.txt", "line": number, **result} for number, result in enumerate(expected, 1)
    ]


def test_json_offsets_count_from_the_start_of_a_long_line(firo):
    line = "I recieved teh parcel. " * 20_000
    records = list(map(json.loads, firo(line.encode(), "--json")[1].splitlines()))
    corrections = [correction for record in records for correction in record["corrections"]]
    assert len(records) > 1
    assert "".join(record["denoised_text"] for record in records) == "I received the parcel. " * 20_000
    assert [line[fix["start"] : fix["end"]] for fix in corrections] == ["recieved", "teh"] * 20_000


def test_vocabulary_file(firo, tmp_path):
    (tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfzorbulate\r\n\r\nteh\r\n")
    assert firo(b"We zorbulte teh data.", "--vocabulary", "words.txt")[1] == b"We zorbulate teh data."


def test_model(firo, french_model):
    assert (
        firo(b"Le garcon cherche du fromage.", "--model", str(french_model))[1].decode()
        == "Le garçon cherche du fromage."
    )


def test_files_follow_each_other(firo):
    assert firo(b"Teh end.\n", "--", "in.txt", "in.txt")[1] == b"The end.\nThe end.\n"


@pytest.mark.parametrize(
    ("content", "arguments", "named"),
    [
        (b"Teh end.\n" * 50_000 + b"caf\xe9", [], ["in.txt", "--encoding"]),
        (b"Teh end.\n", ["--", "in.txt", "missing.txt"], ["missing.txt"]),
        (b"Teh end.\n", ["--noise-rate", "30"], ["noise_rate", "below 1"]),
        (b"Teh end.\n", ["--ignore", "("], ["regular expression"]),
        (b"Teh end.\n", ["--top-k", "2"], ["--json"]),
        (b"Teh end.\n", ["--device", "abacus"], ["--device"]),
        (b"Teh end.\n", ["--model", "./nowhere"], ["nowhere", "folder"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_errors_come_before_any_output(firo, content, arguments, named):
    status, output, message = firo(content, *arguments)
    assert (status, output) == (1, b"")
    assert all(part in message for part in named)


def test_standard_input_is_answered_line_by_line():
    command = [sys.executable, "-m", "hf_firo", "denoise"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdin.write(b"I recieved teh parcel.\n")
            process.stdin.flush()
            assert process.stdout.readline() == b"I received the parcel.\n"
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0
