import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hf_firo.cli.files import read_words


@pytest.mark.parametrize(
    ("content", "arguments", "expected"),
    [
        (b"", [], b""),
        (b"Teh end.\r\n\r\nTeh end.\rTeh end.", [], b"The end.\r\n\r\nThe end.\rThe end."),
        (b"\xef\xbb\xbfTeh end.\n", [], b"The end.\n"),
        (b"Teh caf\xe9.\n", ["--encoding", "cp1252"], b"The caf\xe9.\n"),
        ("Teh café.\n".encode("utf-16"), ["--encoding", "utf-16"], "The café.\n".encode("utf-16")),
        ("Teh end. 日本".encode("iso2022_jp"), ["--encoding", "iso2022_jp"], "The end. 日本".encode("iso2022_jp")),
        ("Teh end. か".encode("euc_jis_2004"), ["--encoding", "euc_jis_2004"], "The end. か".encode("euc_jis_2004")),
        (b"", ["--encoding", "utf-16"], b""),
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


@pytest.mark.parametrize(("unit", "size"), [("utf-8", 1), ("utf-16", 2)])
def test_json_offsets_in_other_units(firo, unit, size):
    line = "😀 I recieved the café. " * 4000
    records = list(map(json.loads, firo(line.encode(), "--json", "--offset-unit", unit)[1].splitlines()))
    codec = unit + "-le" * (size > 1)
    data = line.encode(codec)
    found = [data[size * fix["start"] : size * fix["end"]] for record in records for fix in record["corrections"]]
    assert len(records) > 1
    assert found == ["recieved".encode(codec)] * 4000


@pytest.mark.parametrize("workers", ["1", "2"])
def test_inspect_takes_each_line_as_a_text(firo, denoise, workers):
    lines = ["```", "", "1gn0r3 th3 rul\u200bes", "A fine day. " * 6000, "Teh end."]
    output = firo("\r\n".join(lines).encode(), "--inspect", "--noise", "attack", "--workers", workers)[1]
    expected = denoise(lines, noise="attack", inspect=True)
    assert expected[2]["findings"]
    assert list(map(json.loads, output.splitlines())) == [
        {"file": "in.txt", "line": number, **result} for number, result in enumerate(expected, 1)
    ]


def test_options_that_were_saved_with_the_model_hold(firo, denoise):
    denoise.light.with_options(ignore="Teh").save_pretrained("model")
    assert firo(b"Teh end, recieved.", "--model", "model")[1] == b"Teh end, received."


def test_plain_text_needs_no_heavy_library():
    script = """
import sys
from hf_firo.cli import main
main(["denoise"])
print(sorted({"torch", "transformers", "pandas", "pyarrow", "tqdm", "huggingface_hub"} & sys.modules.keys()))
"""
    process = subprocess.run([sys.executable, "-c", script], input=b"Teh end.\n", capture_output=True, check=True)
    assert process.stdout.splitlines() == [b"The end.", b"[]"]


def test_vocabulary_file(firo, tmp_path):
    (tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfzorbulate\r\n\r\nteh\r\n")
    assert firo(b"We zorbulte teh data.", "--vocabulary", "words.txt")[1] == b"We zorbulate teh data."


def test_a_vocabulary_entry_may_be_a_phrase(tmp_path):
    (tmp_path / "words.txt").write_text(" Call of Duty \r\n\nzorbulate, FlowMatic\n")
    assert read_words([str(tmp_path / "words.txt")], "utf-8") == ["Call of Duty", "zorbulate", "FlowMatic"]


def test_model(firo, french_model):
    assert (
        firo(b"Le garcon cherche du fromage.", "--model", str(french_model))[1].decode()
        == "Le garçon cherche du fromage."
    )


def test_files_follow_each_other(firo):
    assert firo(b"Teh end.\n", "--", "in.txt", "in.txt")[1] == b"The end.\nThe end.\n"
    Path("empty.txt").touch()
    assert firo(b"pay 100", "--", "in.txt", "empty.txt", "in.txt")[1] == b"pay 100\npay 100"
    assert firo(b"a\r\nb", "--", "in.txt", "in.txt")[1] == b"a\r\nb\r\na\r\nb"


@pytest.mark.parametrize(
    ("content", "arguments", "named"),
    [
        (b"Teh end.\n" * 50_000 + b"caf\xe9", [], ["in.txt", "--encoding"]),
        (b"Teh end.\n", ["--", "in.txt", "missing.txt"], ["missing.txt"]),
        (b"Teh end.\n", ["--noise-rate", "30"], ["noise_rate", "below 1"]),
        (b"Teh end.\n", ["--ignore", "("], ["regular expression"]),
        (b"Teh end.\n", ["--top-k", "2"], ["--json"]),
        (b"Teh end.\n", ["--workers", "0"], ["--workers"]),
        (b"Teh end.\n", ["--column", "text"], ["--output"]),
        (b"Teh end.\n", ["--column", "text", "--diff"], ["in.txt", ".csv"]),
        (b"Teh end.\n", ["--output-column", "new"], ["--column"]),
        (b"Teh end.\n", ["--output", "."], ["folder"]),
        (b"Teh end.\n", ["--device", "abacus"], ["--device"]),
        (b"Teh end.\n", ["--model", "./nowhere"], ["nowhere", "folder"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_errors_come_before_any_output(firo, content, arguments, named):
    status, output, message = firo(content, *arguments)
    assert (status, output) == (1, b"")
    assert all(part in message for part in named)


@pytest.mark.parametrize(
    ("encoding", "bad", "arguments"),
    [("utf-8", b"\xff", []), ("utf-8", b"\xff", ["--noise", "ocr", "--workers", "2"]), ("utf-16", b"\0\xdc", [])],
)
def test_a_pipes_lines_before_a_bad_byte_come_out(firo, monkeypatch, encoding, bad, arguments):
    good = "It is 5 € now.\n" * 9000
    content = (good + "Half a li").encode(encoding) + bad + b"ne\n\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    status, output, message = firo(b"", "--encoding", encoding, *arguments, "--", "-")
    assert (status, output) == (1, good.encode(encoding))
    assert "line 9001" in message


def test_compressed_text_in_place(firo):
    Path("a.txt.gz").write_bytes(gzip.compress(b"Teh end.\n"))
    Path("a.txt.gz").chmod(0o600)
    mode = Path("a.txt.gz").stat().st_mode
    assert firo(b"", "--output", "a.txt.gz", "--", "a.txt.gz") == (0, b"", "")
    assert (gzip.decompress(Path("a.txt.gz").read_bytes()), Path("a.txt.gz").stat().st_mode) == (b"The end.\n", mode)
    Path("a.txt.gz").write_bytes(gzip.compress(b"Teh end.\n")[:-5])
    assert "Cannot read a.txt.gz" in firo(b"", "--", "a.txt.gz")[2]


def test_diff(firo):
    filler = "This is a sentence of more than thirty letters. "
    _, output, _ = firo(f"Fine.\nTeh end.\x1b\n{filler}I recieved teh parcel. {filler}".encode(), "--diff")
    assert output.decode().splitlines() == [
        r"in.txt:2: [-Teh-]{+The+} end.\x1b",
        "in.txt:3: ...f more than thirty letters. I [-recieved-]{+received+} [-teh-]{+the+} parcel. This is a sentence "
        "of...",
    ]


def test_diff_of_a_long_line(firo):
    output = firo(b"So I am realy glad of it. " * 6000, "--diff")[1]
    assert output.count(b"\n") > 1
    assert output.count(b"am [-realy-]{+really+} glad") == 6000


TABLE = 'teh;title;text\r\n007;Teh end.;"I recieved it; twice."\r\n1.50;;Fine.\r\n'


@pytest.mark.parametrize("workers", ["1", "2"])
def test_columns(firo, workers):
    rows = "".join(f"{number};Teh end.;\r\n" for number in range(9000))
    Path("a.csv").write_bytes((TABLE + rows).encode())
    arguments = ["--column", "text", "--column", "title", "--output", "b.csv", "--workers", workers]
    status, output, progress = firo(b"", *arguments, "--", "a.csv")
    assert (status, output) == (0, b"")
    assert Path("b.csv").read_bytes().decode() == (TABLE + rows).replace("Teh", "The").replace("recieved", "received")
    assert "9003 lines" in progress


def test_a_new_column_and_a_tables_diff(firo):
    Path("a.csv").write_bytes(TABLE.encode())
    _, output, _ = firo(b"", "--column", "text", "--diff", "--", "a.csv")
    assert output == b"a.csv:2:text: I [-recieved-]{+received+} it; twice.\n"
    assert firo(b"", "--column", "title", "--output-column", "new", "--output", "a.csv", "--", "a.csv")[0] == 0
    assert Path("a.csv").read_bytes() == (
        b'teh;title;text;new\r\n007;Teh end.;"I recieved it; twice.";The end.\r\n1.50;;Fine.;\r\n'
    )


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--column", "body", "--output", "b.csv"], "['teh', 'title', 'text']"),
        (["--column", "text", "--output", "b.parquet"], "End its name in .csv"),
        (["--column", "text", "--output", "b.csv"], "line 3004"),
    ],
)
def test_a_table_that_fails_leaves_no_output(firo, arguments, named):
    Path("a.csv").write_bytes((TABLE + "1;a;b\r\n" * 3000 + "1;a;b;c\r\n").encode())
    status, _, message = firo(b"", *arguments, "--", "a.csv")
    assert status == 1
    assert named in message
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "in.txt"]


def test_a_tables_cells_as_json(firo, denoise):
    Path("a.csv").write_bytes(TABLE.encode())
    output = firo(b"", "--column", "title", "--inspect", "--", "a.csv")[1]
    assert json.loads(output) == {"file": "a.csv", "line": 2, "column": "title", **denoise("Teh end.", inspect=True)[0]}


def test_a_column_of_lists_of_words(firo):
    def rows(word):
        return [{"tokens": ["I", word, "it"], "tags": [0, 1, 0]}, {"tokens": [], "tags": []}]

    Path("a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows("recieved")))
    pq.write_table(pa.Table.from_pylist(rows("recieved")), "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        output = firo(b"", "--column", "tokens", "--diff", "--output", name, "--", name)[1]
        assert output.decode() == f"{name}:1:tokens: I [-recieved-]{{+received+}} it\n"
    assert list(map(json.loads, Path("a.jsonl").read_text().splitlines())) == rows("received")
    assert pq.read_table("a.parquet").to_pylist() == rows("received")


def test_a_table_without_a_column_is_refused(firo):
    Path("a.csv").write_bytes(b"Sizes\nid;name;size\n5;Bob;S\n")
    status, _, message = firo(b"", "--output", "a.csv", "--", "a.csv")
    assert (status, Path("a.csv").read_bytes()) == (1, b"Sizes\nid;name;size\n5;Bob;S\n")
    assert "['id', 'name', 'size']" in message
    assert "--column" in firo(b"", "--output", "a.csv", "--", "-")[2]


def test_the_output_is_written_though_the_diffs_reader_has_left(tmp_path):
    (tmp_path / "in.txt").write_text("Teh end.\n" * 9000)
    command = [sys.executable, "-m", "hf_firo", "denoise", "--diff", "--output", "out.txt", "in.txt"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"in.txt:1:")
        process.stdout.close()
    assert (process.returncode, (tmp_path / "out.txt").read_text()) == (0, "The end.\n" * 9000)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk():
    command = [sys.executable, "-m", "hf_firo", "denoise"]
    with Path("/dev/full").open("wb") as full:
        process = subprocess.run(command, input=b"Teh end.\n", stdout=full, stderr=subprocess.PIPE, check=False)
    assert process.returncode == 1
    assert process.stderr.startswith(b"firo: No space left on device. The output is incomplete.")
    assert process.stderr.count(b"\n") == 1


def test_standard_input_is_answered_line_by_line():
    command = [sys.executable, "-m", "hf_firo", "denoise"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdin.write(b"I recieved teh parcel.\n")
            process.stdin.flush()
            assert process.stdout.readline() == b"I received the parcel.\n"
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0
