import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.pipeline.split_words import denoise_words, word_result


@pytest.fixture(scope="module")
def by_words(denoise):
    return lambda inputs, **options: denoise_words(lambda texts: denoise(texts, **options), inputs)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("We|drove|form|London|to|Paris|.", "We|drove|from|London|to|Paris|."),
        ("She|lives|inthe|city", "She|lives|in the|city"),
        ("It|was|a|won|derful|day", "It|was|a|won|derful|day"),
        ("We|went|t|othe|park", "We|went|to|the|park"),
        ("I|ca|n't|beleive|it|,|and|he|does|n't", "I|ca|n't|believe|it|,|and|he|does|n't"),
        ("I||recieved|New York|teh|parcel", "I||received|New York|the|parcel"),
    ],
)
def test_each_word_has_one_entry_and_is_repaired_in_its_context(by_words, words, expected):
    [result] = by_words(words.split("|"))
    assert result["denoised_text"] == expected.split("|")


@pytest.mark.parametrize(
    ("words", "replacement", "expected"),
    [
        (["won", "derfull"], "wonderful", ["won", "derful"]),
        (["f", "r", "3", "3"], "free", ["f", "r", "e", "e"]),
        (["f", "-", "r", "-", "e"], "fre", ["f", "-", "r", "-", "e"]),
        (["int", "hecity"], "in the city", ["in t", "he city"]),
        (["\u200b"], "", [""]),
    ],
)
def test_a_repair_of_several_words_is_shared_out(words, replacement, expected):
    whole = {"start": 0, "end": len(" ".join(words)), "replacement": replacement}
    assert word_result(words, {"corrections": [whole]})["denoised_text"] == expected


@given(st.lists(st.text("ab ", max_size=3), min_size=1, max_size=5), st.text("abc ", max_size=6), st.data())
def test_corrections_index_their_words_and_give_the_entries(words, replacement, data):
    start = data.draw(st.integers(0, len(" ".join(words))))
    span = {"start": start, "end": data.draw(st.integers(start, len(" ".join(words))))}
    result = word_result(words, {"corrections": [span | {"replacement": replacement}], "findings": [span]})
    expected = list(words)
    for found in result["corrections"]:
        word = words[found["word"]]
        assert word[found["start"] : found["end"]] == found["original"] != found["replacement"]
        expected[found["word"]] = word[: found["start"]] + found["replacement"] + word[found["end"] :]
    assert result["denoised_text"] == expected
    assert all(0 <= found["start"] <= found["end"] <= len(words[found["word"]]) for found in result["findings"])


@pytest.mark.parametrize("form", [list, iter, pa.array, lambda rows: [np.array(row) for row in rows]])
def test_several_sentences(by_words, form):
    results = by_words(form([["I", "recieved", "it"], [], ["Fine"]]))
    assert [result["denoised_text"] for result in results] == [["I", "received", "it"], [], ["Fine"]]


@pytest.mark.parametrize("inputs", ["a text", [["a"], "b"], [["a", None]], ["a", 1]])
def test_bad_input(by_words, inputs):
    with pytest.raises(TypeError, match="Expected a list of words"):
        by_words(inputs)
