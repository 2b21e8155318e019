import pickle
import shutil

import datasets
import numpy as np
import pandas
import pyarrow as pa
import pytest
from datasets.fingerprint import Hasher

from hf_firo import DEFAULT_MODEL, ColumnDenoiser
from hf_firo.pipeline import portable

# The first batches say nothing of the types.
NOISY = [None, None, "Fine.", "", "I recieved it.", None]
CLEAN = [None, None, "Fine.", "", "I received it.", None]
IDS = [2**60 + 1, None, 3, 4, 5, 6]


@pytest.fixture(scope="module")
def expected(denoise):
    found = denoise(NOISY[4])[0]["corrections"]
    return {"id": IDS, "text": NOISY, "new": CLEAN, "fixes": [[], [], [], [], found, []]}


@pytest.fixture(scope="module")
def adding():
    return ColumnDenoiser("text", output_column="new", corrections_column="fixes")


@pytest.mark.parametrize("form", [None, "arrow", "numpy"])
def test_datasets(adding, expected, form):
    dataset = datasets.Dataset.from_dict({"id": IDS, "text": NOISY}).with_format(form)
    assert dataset.map(adding, batched=True, batch_size=2).to_dict() == expected
    assert dataset.map(ColumnDenoiser("text"), batched=True, batch_size=2).to_dict() == {"id": IDS, "text": CLEAN}


def test_datasets_in_processes_and_as_a_stream(adding, expected):
    dataset = datasets.Dataset.from_dict({"id": IDS, "text": NOISY})
    assert dataset.map(adding, batched=True, batch_size=2, num_proc=2).to_dict() == expected
    assert dataset.map(adding, batched=True, remove_columns="id").column_names == ["text", "new", "fixes"]
    rows = dataset.to_iterable_dataset().map(adding, batched=True, batch_size=2)
    assert list(rows) == pa.table(expected).to_pylist()


def test_datasets_in_the_pandas_format(adding, expected):
    dataset = datasets.Dataset.from_dict({"text": NOISY[2:]}).with_format("pandas")
    mapped = dataset.map(adding, batched=True, batch_size=2)
    assert mapped.to_dict() == {name: expected[name][2:] for name in ("text", "new", "fixes")}
    assert list(mapped[:3]["new"]) == CLEAN[2:5]


def test_a_stream_in_the_numpy_format_has_plain_values(adding, expected):
    stream = datasets.Dataset.from_dict({"text": NOISY[2:5]}).to_iterable_dataset().with_format("numpy")
    assert [list(row["fixes"]) for row in stream.map(adding, batched=True, batch_size=2)] == expected["fixes"][2:5]


def test_an_ordered_category_keeps_its_order():
    def frame(word):
        categories = [f"Not {word}.", "Unused.", f"I {word} it."]
        return pandas.DataFrame({"text": pandas.Categorical.from_codes([2, -1, 0], categories, ordered=True)})

    repair = ColumnDenoiser("text")
    for repaired in (repair(frame("recieved")), repair(pa.table(frame("recieved"))).to_pandas()):
        pandas.testing.assert_frame_equal(repaired, frame("received"))


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_pandas(adding, expected, kind, tmp_path):
    frame = pandas.DataFrame({"text": pandas.Series(NOISY, dtype=kind)}).set_axis([9, 9, 7, 6, 5, 4])
    before = frame.copy()
    pandas.testing.assert_frame_equal(
        frame.pipe(ColumnDenoiser("text")), frame.assign(text=pandas.Series(CLEAN, frame.index, kind))
    )
    frame.pipe(adding).to_parquet(tmp_path / "a.parquet")
    assert pa.array(pandas.read_parquet(tmp_path / "a.parquet")["fixes"]).to_pylist() == expected["fixes"]
    pandas.testing.assert_frame_equal(frame, before)


def test_arrow_and_numpy_batches_have_one_schema(adding, expected):
    table = pa.table({"id": IDS, "text": NOISY})
    assert adding(table).to_pydict() == adding(table.to_batches()[0]).to_pydict() == expected
    assert adding(table[:0]).schema == adding(table[:2]).schema == adding(table).schema
    arrays = adding({"id": np.arange(2), "text": np.array(["Fine.", np.nan], dtype=object)})
    assert list(arrays) == list(expected)
    assert pa.array(arrays["fixes"]).type == adding(table)["fixes"].type


def in_every_form(denoiser, **columns):
    table = pa.table(columns)
    yield denoiser(table)
    yield pa.table(denoiser(table.to_pydict()))
    yield pa.table(denoiser(table.to_pandas()))
    yield pa.table(denoiser({name: table[name].to_numpy() for name in columns}))
    for form in (None, "pandas"):
        yield datasets.Dataset(table).with_format(form).map(denoiser, batched=True, batch_size=2).data.table


def test_lists_of_words_keep_one_entry_for_each(denoise):
    words = ["😀", "I", "recieved", "alot", "of", "it"]
    [result] = denoise(words, is_split_into_words=True)
    denoiser = ColumnDenoiser("tokens", corrections_column="fixes")
    for table in in_every_form(denoiser, tokens=[None, ["Fine"], [], words]):
        assert table["tokens"].to_pylist() == [None, ["Fine"], [], ["😀", "I", "received", "a lot", "of", "it"]]
        assert table["fixes"].to_pylist() == [[], [], [], result["corrections"]]


def test_inspect_adds_findings_and_suspicion(denoise):
    texts = [None, "Fine.", "Get fr33 m0\u200bney n0w", "Fine."]
    results = denoise([text or "" for text in texts], noise="attack", inspect=True)
    assert results[2]["findings"]
    for table in in_every_form(ColumnDenoiser("text", noise="attack", inspect=True), text=texts):
        assert table["suspicion"].to_pylist() == [result["suspicion"] for result in results]
        for findings, result in zip(table["findings"].to_pylist(), results, strict=True):
            assert [{"decoded": None} | one for one in findings] == [
                {"decoded": None} | one for one in result["findings"]
            ]


def test_offsets_in_another_unit():
    [[fix]] = ColumnDenoiser("a", corrections_column="b", offset_unit="utf-16")({"a": ["😀 Teh end."]})["b"]
    assert (fix["start"], fix["end"]) == (3, 6)


def test_alternatives(denoise):
    table = ColumnDenoiser("a", corrections_column="b", top_k=2)(pa.table({"a": ["So teh end."]}))
    [[fix]] = table["b"].to_pylist()
    assert fix["alternatives"] == denoise("So teh end.", top_k=2)[0]["corrections"][0]["alternatives"] != []


def test_it_is_cheap_to_pickle_and_loads_once():
    denoiser = ColumnDenoiser("text", noise="query", vocabulary={"zorbulate"})
    saved = pickle.dumps(denoiser)
    denoiser({"text": ["a"]})
    loads = portable._load.cache_info().misses
    assert pickle.loads(saved)({"text": ["We zorbulte it."]}) == {"text": ["We zorbulate it."]}
    assert portable._load.cache_info().misses == loads
    assert len(pickle.dumps(denoiser)) == len(saved) < 1000


def test_the_fingerprint_follows_the_options_and_the_models_files(tmp_path):
    def fingerprint(**options):
        return Hasher.hash(ColumnDenoiser("text", **options))

    shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    own = fingerprint(model=tmp_path / "model")
    assert fingerprint(model=str(tmp_path / "model")) == own
    assert fingerprint(noise="query", ignore="a") == fingerprint(ignore=["a"], noise="query") != fingerprint(ignore="a")
    with (tmp_path / "model" / "config.json").open("a") as file:
        file.write("\n")
    assert fingerprint(model=tmp_path / "model") != own


def test_datasets_reuses_its_cache(adding, tmp_path):
    datasets.Dataset.from_dict({"text": NOISY}).save_to_disk(tmp_path)
    again = ColumnDenoiser("text", output_column="new", corrections_column="fixes")
    first, second = (datasets.load_from_disk(tmp_path).map(one, batched=True) for one in (adding, again))
    assert first.cache_files == second.cache_files != []


def test_bad_input(adding):
    for call, message in [
        (lambda: adding({"id": [1], "body": ["a"]}), r"\['id', 'body'\]"),
        (lambda: adding({"text": ["a"], "new": ["b"]}), "has 'new'"),
        (lambda: adding({"text": ["a", 7]}), "got 7"),
        (lambda: adding(pa.table({"text": [7]})), "int64"),
        (lambda: adding({"text": "a"}), "batched=True"),
        (lambda: adding(pandas.Series(["a"])), "pipe"),
        (lambda: ColumnDenoiser("text", noise="loud"), "noise"),
        (lambda: ColumnDenoiser("text", nose="ocr"), "Unknown options"),
        (lambda: ColumnDenoiser("text", corrections_column="text"), "of its own"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
