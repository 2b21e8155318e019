import csv
import datetime
import decimal
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo._files import open_file, whole_file
from hf_firo.data.rows import read_rows
from hf_firo.data.tables import base, csv_rows, open_table, read_column
from hf_firo.pipeline.cells import repaired_batches


def fixed(text):
    return text.replace("teh", "the").replace("NA", "AN").replace("\u200b", "")


def fix_teh(texts):
    return ({"denoised_text": fixed(text), "corrections": fixed(text) != text} for text in texts)


def rewrite(path, columns=("text",), targets=None, encoding="utf-8"):
    table, output = open_table(path, columns, targets, encoding), path.with_name("out-" + path.name)
    with whole_file(output) as file, table.writer(file, lambda texts: list(map(fixed, texts))) as write:
        for repaired in repaired_batches(table, fix_teh):
            write(repaired.batch, repaired.cells())
    return output


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        with open_file(tmp_path / name, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


# In each, @ stands where "teh" must become "the".
@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        (
            "a.csv",
            'teh,text,price\n007,@ end,1.50\n"teh","a ""@"",\r\nb",""\n3,,\n4,NA,x\n\n5',
            ["@ end", 'a "@",\r\nb'],
        ),
        ("a.csv", '\ufeffid;Text \r\n1,5;@, end\r\n;\r\n2;"@";;\r\n', ["@, end", "@"]),
        ("A.CSV", "teh title,,\n\n# teh, a, comment\nid,text,x\r1,@ end,teh\r", ["@ end"]),
        ("a.csv.gz", "sep=|\nid|text\n1|@, a, b", ["@, a, b"]),
        ("a.csv.xz", 'id, text\n1, "@, end"\n2,  @\n', ["@, end", "@"]),
        ("a.csv.bz2", ',text\n0,@ 5" disk\n', ['@ 5" disk']),
        ("a.csv", "text\n" + "@ " * 70_000 + "\n", ["@ " * 70_000]),
        ("a.csv", "id,text\n", []),
        ("a.csv", '"My\ntext",,\r\nid,"Price\n(EUR)",text\r\n1,2,@\r\n', ["@"]),
        ("a.csv", '"a\nb";' * 40 + "text\n" + "1;" * 40 + "@\n", ["@"]),
        ("a.tsv", 'text\t"Price\n(EUR)"\n@\t2\n', ["@"]),
        ("a.csv", '"A title\nid,text\n1,@\n', ["@"]),
        ("a.tsv", 'text\tx\n"@ one\tteh\n@ two"\tteh\n"@" three\t"\n', ['"@ one', '@ two"', '"@" three']),
        ("a.tsv", '"id"\t"text"\n1\t"@\n\nb ""c"""\n2\t"@\tb"\n3\t"@\n', ['@\n\nb "c"', "@\tb", '"@']),
        (
            "a.jsonl",
            '\ufeff{"n":1.50,"x":{"text":"teh"} , "text" : "@ é","big":1e999}\r\n\n'
            '{"text":null}\n{}\n{"text":"@ \\u00e9"}',
            ["@ é", "@ é"],
        ),
        ("a.jsonl.gz", '{"id": 1}\n{"text": NaN}\n{"text": 7}\n{"text": "@ \\ud83d"}\n', ["@ \ud83d"]),
        ("a.jsonl", "", []),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_nothing_but_the_column_changes(saved, name, content, texts):
    path = saved(name, content.replace("@", "teh"))
    assert list(read_column(path, "text")) == [text.replace("@", "teh") for text in texts]
    with open_file(rewrite(path), "rb") as file:
        assert file.read().decode() == content.replace("@", "the")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            'Title\na,b,c\r\nteh,"teh, x",1\r\n\r\nNA\r\n,teh,2,\r\n',
            'Title\na,b,c,new\r\nthe,"teh, x",1,"the, x"\r\n\r\nNA,,,\r\n,teh,2,the,\r\n',
        ),
        (
            "a.jsonl",
            '{"b":"teh","a":"teh" }\n{"b":null}\n{"a":"x"}\n',
            '{"b":"teh","a":"the", "new": "the" }\n{"b":null, "new": null}\n{"a":"x"}\n',
        ),
    ],
)
def test_a_new_column_comes_last(saved, name, content, expected):
    assert rewrite(saved(name, content), ["a", "b"], ["a", "new"]).read_bytes().decode() == expected


cells = st.lists(st.sampled_from(["teh", " ", '"', ",", ";", "\n", "\r\n", "é", "007"]), max_size=4).map("".join)


@given(st.lists(st.tuples(cells, cells, cells), max_size=4), st.sampled_from(",;\t"), st.sampled_from([0, 1]))
def test_any_table_that_the_csv_module_writes(tmp_path_factory, rows, separator, quoting):
    def written(rows):
        text = io.StringIO(newline="")
        csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
        return text.getvalue().encode()

    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(written([("a", "text", "b"), *rows]))
    expected = [("a", "text", "b", "new"), *((*row, row[1].replace("teh", "the")) for row in rows)]
    assert rewrite(path, ["text"], ["new"]).read_bytes() == written(expected)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'id,text\n1,\u200b"good day\n2,b\n', 'id,text\n1,"""good day"\n2,b\n'),
        ("a.tsv", 'id\ttext\n1\t\u200b"good day\n2\tb\n', 'id\ttext\n1\t"""good day"\n2\tb\n'),
        ("a.tsv", 'id\ttext\n1\t"good"\u200b\n', 'id\ttext\n"1"\t"""good"""\n'),
        ("a.csv", "text\n\u200b\nb\n", 'text\n""\nb\n'),
        ("a.csv", "text\n\u200b=2+2\n\u200b @a\n-teh\n", "text\n'=2+2\n' @a\n-the\n"),
    ],
)
def test_a_repair_opens_no_quote_and_no_formula(saved, name, content, expected):
    assert rewrite(saved(name, content)).read_bytes().decode() == expected


@given(
    st.lists(st.lists(st.text('\u200b"= a', max_size=4), min_size=3, max_size=3), max_size=3),
    st.sampled_from([",", ", ", "\t"]),
    st.sampled_from(["text", "new"]),
)
def test_a_rewritten_cell_reads_back_as_that_one_cell(tmp_path_factory, rows, separator, target):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    path.write_text("".join(separator.join([*row, "x"]) + "\n" for row in [["a", "text", "b"], *rows]), "utf-8")
    try:
        before = [row for _, row in read_rows(path, [["text"]])]
    except ValueError:
        return
    after = [row for _, row in read_rows(rewrite(path, ["text"], [target]), [["text"]])]
    for old, new in zip(before, after, strict=True):
        text = fixed(old["text"] or "")
        is_new_formula = text.lstrip().startswith("=") and not old["text"].startswith(text[: text.index("=") + 1])
        assert {name: value or "" for name, value in new.items()} == {
            name: value or "" for name, value in (old | {target: "'" * is_new_formula + text}).items()
        }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.gz", "text\n" + "a" * 9000),
        ("a.csv.gz", "a" * 9000),
        ("a.csv", "text\n" + '"a\n",' * 9000),
        ("a.jsonl.gz", '{"text": "' + "a" * 9000 + '"}'),
    ],
    ids=lambda value: value[:12],
)
def test_a_huge_row_is_refused(saved, monkeypatch, name, content):
    for module in (base, csv_rows):
        monkeypatch.setattr(module, "MAX_ROW_LENGTH", 1000)
    for read in (rewrite, lambda path: read_rows(path, [["text"]])):
        with pytest.raises(ValueError, match="at most 1,000 characters on line"):
            read(saved(name, content))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(saved, encoding):
    path = saved("a.csv", "id,text\n1,teh café\n".encode(encoding))
    assert rewrite(path, encoding=encoding).read_bytes() == "id,text\n1,the café\n".encode(encoding)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())])
def test_parquet_keeps_types_metadata_and_codec(tmp_path, kind):
    def table(word):
        columns = {
            "id": pa.array([2**60 + 1, None, 3] * 1500),
            "text": pa.array([f"{word} end", None, ""] * 1500, kind),
            "price": [decimal.Decimal("1.50")] * 4500,
            "time": pa.array([1] * 4500, pa.timestamp("ns", "Europe/Paris")),
            "nested": [[{"text": "teh"}]] * 4500,
        }
        return pa.table(columns, metadata={"origin": "shop"})

    pq.write_table(table("teh"), tmp_path / "a.parquet", compression="zstd", row_group_size=1000)
    result = pq.ParquetFile(rewrite(tmp_path / "a.parquet"))
    assert result.schema_arrow.equals(pq.read_schema(tmp_path / "a.parquet"), check_metadata=True)
    assert result.read().drop_columns("time").to_pylist() == table("the").drop_columns("time").to_pylist()
    assert result.read()["time"] == table("the")["time"]
    assert result.metadata.row_group(0).column(0).compression == "ZSTD"
    added = pq.read_table(rewrite(tmp_path / "a.parquet", ["text"], ["new"]))
    assert (added["text"][0].as_py(), added["new"][0].as_py(), added["new"].type) == ("teh end", "the end", kind)


@pytest.mark.parametrize(("time", "unit"), [(datetime.datetime(9999, 12, 31), "us"), (1_000_000_001, "ns")])
def test_sparks_timestamps_keep_their_value(tmp_path, time, unit):
    table = pa.table({"text": ["teh"], "time": pa.array([time], pa.timestamp(unit))})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert pq.read_table(rewrite(tmp_path / "a.parquet"), coerce_int96_timestamp_unit=unit)["time"] == table["time"]


@pytest.mark.parametrize("in_utc", [True, False])
def test_parquet_keeps_its_footer_its_orders_and_its_times(tmp_path, in_utc):
    def ordered(*categories):
        codes = pa.array([3] * 2500 + [None, 2, 0] * 900, pa.int8())
        return pa.DictionaryArray.from_arrays(codes, categories, ordered=True)

    columns = {"text": ordered("z teh", "unused", "m", "a teh"), "size": ordered("S", "M", "L", "XL")}
    table = pa.table(columns | {"time": [datetime.time(9)] * 5200})
    with pq.ParquetWriter(tmp_path / "a.parquet", table.schema, write_time_adjusted_to_utc=in_utc) as writer:
        writer.write_table(table, row_group_size=1000)
        writer.add_key_value_metadata({"origin": "shop"})
    result = pq.ParquetFile(rewrite(tmp_path / "a.parquet"))
    assert result.metadata.metadata[b"origin"] == b"shop"
    assert json.loads(result.schema.column(2).logical_type.to_json())["isAdjustedToUTC"] == in_utc
    frame = result.read().to_pandas()
    assert list(frame["text"].cat.categories) == ["z the", "unused", "m", "a the"]
    assert list(frame["size"].cat.categories) == ["S", "M", "L", "XL"]
    assert frame["text"].cat.ordered
    assert frame["text"].cat.codes.equals(frame["size"].cat.codes)


def test_times_that_cannot_be_kept_are_refused(tmp_path):
    pq.write_table(pa.table({"text": ["a"], "time": pa.array([1], pa.timestamp("us", "UTC"))}), tmp_path / "a.parquet")
    table = open_table(tmp_path / "a.parquet", ["text"])
    # pyarrow cannot write a file that has INT96 beside other timestamps, as Spark does.
    table._old_times = ["other"]
    with pytest.raises(ValueError, match="'time' would lose"), table.writer(io.BytesIO(), list):
        pass


def parquet_bytes(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("texts", [[], ["teh"]])
def test_parquet_inside_gzip(saved, texts):
    output = rewrite(saved("a.parquet.gz", parquet_bytes(text=pa.array(texts, pa.string()))))
    assert pq.read_table(io.BytesIO(gzip.decompress(output.read_bytes()))).to_pydict() == {"text": ["the"] * len(texts)}


def test_rows_are_not_read_far_ahead(saved):
    path = saved("a.jsonl", '{"text": null}\n' * 10_000 + "damaged")
    assert len(next(repaired_batches(open_table(path, ["text"]), fix_teh)).batch.numbers) < 10_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Title\nid;body\n1;text\n", r"'text'.*\['id', 'body'\]"),
        ("a.jsonl", '{"id": 1}\n{"body": "a"}\n', r"\['id', 'body'\]"),
        ("a.parquet", parquet_bytes(id=[1], body=["a"]), r"\['id', 'body'\]"),
        ("a.parquet", parquet_bytes(text=[1]), "got int64"),
        ("a.parquet", parquet_bytes(text=["a"])[:-9], "damaged"),
        ("a.csv", "", "Expected a column"),
        ("a.csv", "text,text\n", "one column"),
        ("a.csv", "id,text\n" + "1,a\n" * 3000 + "2,a, b\n", "2 fields on line 3002"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2"),
        ("a.csv", b"id,text\n1,caf\xe9\n", "--encoding"),
        ("a.csv", "id,text\n".encode("utf-16-le"), "--encoding"),
        ("a.json", json.dumps([{"text": "a"}], indent=1), "one whole object on each line"),
        ("a.jsonl", '{"text": ["a", 1]}', "Expected a text"),
        ("a.xlsx", "", "ends in one of"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_tables_leave_nothing_behind(saved, name, content, message):
    path = saved(name, content)
    with pytest.raises(ValueError, match=message):
        rewrite(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("name", "content"), [("a.csv", "id,text\n"), ("a.jsonl", '{"text": "a", "id": 1}')])
def test_a_new_column_overwrites_no_other(saved, name, content):
    with pytest.raises(ValueError, match="has 'id'"):
        rewrite(saved(name, content), ["text"], ["id"])
