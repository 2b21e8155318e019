import gzip

import pytest

from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import read_corpus, read_lists


def lists_from(tmp_path, setting, content):
    (tmp_path / "list").write_bytes(content)
    return read_lists(Recipe(corpus=["unused"], **{setting: [str(tmp_path / "list")]}))


@pytest.mark.parametrize(
    "content",
    [
        b"teh\tthe\nalot\ta lot\n",
        b"\xef\xbb\xbfteh,the\r\n\r\n,\r\nalot,a lot",
        b'"Teh";"The"\n"ALOT";"A LOT"\n',
        b"# a comment\nteh->the\nalot->a lot,\n",
        b"My list of typos\nteh\tthe\nalot\ta lot\n",
        b"Typos\nMisspelling,Correction\nteh,the\nalot,a lot\n",
    ],
)
def test_pairs_as_users_save_them(tmp_path, content):
    assert lists_from(tmp_path, "misspellings", content).misspellings == [[("teh", "the"), ("alot", "a lot")]]


@pytest.mark.parametrize("content", [b"the 3\ncat 1\n", b"Counts\nword;count\nThe;2\nthe;1\ncat;1.0\n"])
def test_frequencies_as_users_save_them(tmp_path, content):
    assert lists_from(tmp_path, "word_frequencies", content).frequencies == {"the": 0.75, "cat": 0.25}


@pytest.mark.parametrize("content", [b"loose\tlose\t0.1\n", b"\xef\xbb\xbfwrong;right;rate\r\nLoose;Lose;0.1\r\n"])
def test_habits_as_users_save_them(tmp_path, content):
    assert lists_from(tmp_path, "word_habits", content).habits == [("loose", "lose", 0.1)]


@pytest.mark.parametrize(
    ("setting", "content", "message"),
    [
        ("word_frequencies", b"the 3\ncat many\n", "a word and its count on line 2"),
        ("misspellings", b"teh\tthe\nalone\n", "a misspelling and its correction on line 2"),
        ("word_habits", b"loose lose 0.1\nthen than 7\n", "a wrong word, the right one and a rate on line 2"),
        ("word_lists", b"caf\xe9\n", "--encoding"),
    ],
)
def test_bad_lists_are_named(tmp_path, setting, content, message):
    with pytest.raises(ValueError, match=message):
        lists_from(tmp_path, setting, content)


def test_a_compressed_corpus_on_one_line_loses_no_word(tmp_path):
    words = [f"word{number}" for number in range(5000)]
    (tmp_path / "corpus.gz").write_bytes(gzip.compress(" ".join(words).encode()))
    lines = read_corpus(Recipe(corpus=[str(tmp_path / "*.gz")]))
    assert len(lines) > 5
    assert " ".join(lines).split() == words
