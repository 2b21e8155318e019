import tempfile
from collections import Counter
from itertools import pairwise
from random import Random

import pytest

from hf_firo import FiroTokenizer
from hf_firo.adaptation import counting
from hf_firo.adaptation.corpus import MAX_TEXT_LENGTH, Corpus
from hf_firo.adaptation.sources import file_texts
from hf_firo.engine.features.counts import TRIGRAM
from hf_firo.engine.text.words import LOWER, SYMBOL, TITLE


@pytest.fixture(scope="module")
def vocabulary(small_model):
    return FiroTokenizer.from_pretrained(small_model).lexicon().vocabulary


def test_a_full_counter_keeps_the_commonest_and_overstates_none(vocabulary, monkeypatch):
    monkeypatch.setattr(counting, "MAX_SPELLINGS", 50)
    monkeypatch.setattr(counting, "MAX_NGRAMS", 300)
    random, known = Random(0), list(filter(str.isalpha, vocabulary.words))[:40]
    lines = [
        ["of", "the", "zorb", *random.choices(known, k=5), "q" + "".join(random.sample("bcdfgh", 5))]
        for _ in range(800)
    ]
    chunks = [list(map(" ".join, lines[start : start + 20])) for start in range(0, len(lines), 20)]

    unknown, words = counting.count_unknown_words(chunks, vocabulary), Counter(word for line in lines for word in line)
    assert len(unknown) <= 50
    assert unknown["zorb"] == 800
    assert unknown <= words

    ngrams = counting.tally(chunks, vocabulary).ngrams
    assert len(ngrams.keys) <= 300
    bigrams = ngrams.only(ngrams.keys < TRIGRAM)
    rows = zip(*bigrams.ids()[1:], bigrams.counts, strict=True)
    found = Counter({(vocabulary.words[a], vocabulary.words[b]): count for a, b, count in rows if min(a, b) > 3})
    true = Counter(pair for line in lines for pair in set(pairwise(line)))
    assert found <= true
    assert found["of", "the"] == true["of", "the"]


def test_capitals_count_only_where_they_say_something(vocabulary):
    texts = ["Water is good.", "Cold Water For Sale", "COLD WATER", "they drink Water", "they drink water"]
    cases = counting.tally([texts], vocabulary).cases[vocabulary.ids["water"]]
    assert (cases[SYMBOL], cases[TITLE], cases[LOWER], cases.sum()) == (3, 1, 1, 5)


def test_a_long_line_is_one_text_and_a_long_quote_is_none(vocabulary, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_firo.adaptation.corpus._CHUNK_LENGTH", 20_000)
    (tmp_path / "long.txt").write_text(("cold water " * 1500 + "\n") * 5 + "> " + "good water " * 1500)
    with tempfile.TemporaryFile("w+") as file:
        corpus = Corpus(file, progress=False)
        corpus.add_texts(file_texts([tmp_path / "long.txt"], "text", "utf-8"))
        seen = counting.tally(corpus.chunks("", ()), vocabulary)
    ids = [vocabulary.ids[word] for word in ("water", "good")]
    assert (seen.uses[ids].tolist(), seen.texts[ids].tolist(), seen.ngrams.counts.max()) == ([7500, 0], [5, 0], 5)


def test_long_lines_are_cut_between_words(tmp_path):
    words = [f"word{number}" for number in range(5000)]
    (tmp_path / "long.txt").write_text(" ".join(words))
    for texts in (file_texts([tmp_path / "long.txt"], "text", "utf-8"), [" ".join(words)]):
        with tempfile.TemporaryFile("w+") as file:
            corpus = Corpus(file, progress=False)
            corpus.add_texts(texts)
            pieces = [text for chunk in corpus.chunks("", ()) for text in chunk]
        assert " ".join(pieces).split() == words
        assert max(map(len, pieces)) <= MAX_TEXT_LENGTH + 1
