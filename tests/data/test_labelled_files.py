import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hf_firo.data.labelled_files import TAGGED_COLUMNS, Example, LabelledRows, class_columns

CLASSES = {0: "NEGATIVE", 1: "POSITIVE"}
EXAMPLES = [Example(('Fine, "really"; so\nfine',), 1), Example(("naïve",), 0)]
CSV = 'text,label\n"Fine, ""really""; so\nfine",1\nnaïve,0\n'
JSON_LINES = '{"text": "Fine, \\"really\\"; so\\nfine", "label": 1}\n{"text": "naïve", "label": "negative"}\n'


def read(tmp_path, name, content, classes=CLASSES, encoding="utf-8", **columns):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return LabelledRows.read(tmp_path / name, class_columns(**columns), encoding).examples(classes)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.CSV", "\ufeff" + CSV.replace("1\n", "1\r\n").replace("l\n", "l\r\n")),
        (
            "a.csv",
            'My "reviews", 2026;;\n;;\n Label ;id;TEXT\nPositive;7;"Fine, ""really""; so\nfine"\n\n;;\n0.0;8;naïve;',
        ),
        ("a.tsv", CSV.replace(",l", "\tl").replace(",1", "\t1").replace(",0", "\t0")),
        ("a.csv", 'label, "text"\n1, "Fine, ""really""; so\nfine"\n0, naïve'),
        ("a.csv", CSV.replace("label", 'label,"Price\n(EUR)"')),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.jsonl", JSON_LINES),
        ("a.txt", JSON_LINES.replace(": 1}", ': "1.0"}')),
        ("a.JSONL", "\ufeff\r\n" + JSON_LINES.replace("}\n", "}\r\n\r\n").replace('"text"', '"Text"')),
    ],
)
def test_files_as_users_save_them_read_alike(tmp_path, name, content):
    assert read(tmp_path, name, content) == EXAMPLES


def test_parquet(tmp_path):
    pq.write_table(pa.table({"Text": [one.texts[0] for one in EXAMPLES], "label": [1, 0]}), tmp_path / "a.parquet")
    assert LabelledRows.read(tmp_path / "a.parquet", class_columns()).examples(CLASSES) == EXAMPLES


def test_pairs_other_columns_and_encodings(tmp_path):
    assert read(tmp_path, "a.csv", "premise,hypothesis,label\na,b,1") == [Example(("a", "b"), 1)]
    options = {"text_columns": ["Q", "A"], "label_column": "Gold", "encoding": "utf-16"}
    assert read(tmp_path, "a.csv", "a,q,gold\né,b,1".encode("utf-16"), **options) == [Example(("b", "é"), 1)]


def test_a_class_named_by_a_number_is_not_taken_for_its_place(tmp_path):
    stars = {0: "1", 1: "2", 2: "3"}
    assert read(tmp_path, "a.csv", "text,label\na,1\nb,3", stars) == [Example(("a",), 0), Example(("b",), 2)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "got none"),
        ("a.csv", "text,label\n", "got none"),
        ("a.csv", "review,stars\nfine,1", "--text-column"),
        ("a.csv", "text,text,label\na,b,1", "one column 'text'"),
        ("a.csv", "text,label\nfine,1\nwell, fine,1", "2 fields on line 3"),
        ("a.csv", 'text,label\n"fine,1\nbad,0', "Expected a CSV row on line 2"),
        ("a.csv", "text,label\n\n,1", "a text for 'text' on line 3"),
        ("a.csv", "text,label\nfine,2", "a label of the classifier.* on line 2"),
        ("a.csv", "text,label\nnaïve,1".encode("cp1252"), "--encoding"),
        ("a.jsonl", '{"text": "a", "label": 1}\n[1]', "JSON object on line 2"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "a"}', "a label of the classifier.* on line 2"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    "texts", [['"great', "so so", 'a 12"'], ['"Great" it is', 'a "b" c', "d"], ['"open', "b", "c"]]
)
@pytest.mark.parametrize("row", ["{text}\t{label}\n", "{label}\t{text}\r\n"])
def test_a_stray_quote_in_a_tsv_is_text(tmp_path, texts, row):
    content = "".join(
        row.format(text=text, label=label) for text, label in [("text", "label"), *zip(texts, "101", strict=True)]
    )
    assert read(tmp_path, "a.tsv", content) == [
        Example((text,), label) for text, label in zip(texts, (1, 0, 1), strict=True)
    ]


def test_a_spreadsheets_quotes_in_a_tsv_are_not_text(tmp_path):
    assert read(tmp_path, "a.tsv", 'text\tlabel\n"a ""b"""\t1') == [Example(('a "b"',), 1)]
    assert read(tmp_path, "a.tsv", 'text\tlabel\n"if a:\n\tb"\t1') == [Example(("if a:\n\tb",), 1)]


def test_a_whole_float_is_a_label_of_classes_named_by_numbers(tmp_path):
    assert read(tmp_path, "a.csv", "text,label\na,1.0", {0: "0", 1: "1"}) == [Example(("a",), 1)]


@pytest.mark.parametrize("tags", [["B-PER"], [1, 0], "1 0", None])
def test_each_word_needs_a_tag_by_name(tags):
    rows = [(1, {"tokens": ["Ada", "left"], "ner_tags": ["B-PER", "O"]}), (2, {"tokens": "Bo came", "ner_tags": tags})]
    assert LabelledRows(rows[:1], "here", [TAGGED_COLUMNS]).examples() == [Example(("Ada left",), ("B-PER", "O"))]
    with pytest.raises(ValueError, match="2 tags on line 2"):
        LabelledRows(rows, "here", [TAGGED_COLUMNS]).examples()
