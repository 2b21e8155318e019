import numpy as np

from hf_firo import FiroTokenizer
from hf_firo.adaptation.analogies import Analogies
from hf_firo.adaptation.slips import count_slips, with_habits
from hf_firo.engine.clusters.spelling import encode
from hf_firo.training.real_typos import changed_runs


def test_pairs_give_changed_and_run_together_words(small_model):
    vocabulary = FiroTokenizer.from_pretrained(small_model).lexicon().vocabulary
    pairs = [("teh end, 4x", "the end, 5x"), ("teh end", "the end")]
    assert count_slips(pairs, vocabulary, ()) == {("teh", "the"): 2}
    assert count_slips([("my redbull", "my Red Bull")] * 2, vocabulary, ()) == {("redbull", "red bull"): 2}
    assert not count_slips(pairs[1:], vocabulary, {"the end"})


def test_a_habit_gets_cheaper_and_no_rule_dearer(small_model):
    lexicon = FiroTokenizer.from_pretrained(small_model).lexicon()
    before, codes = lexicon.space.costs, lexicon.vocabulary.letter_codes
    words = [word for word in lexicon.vocabulary.words if word.isalpha() and word.count("w") == 1][:60]
    after = with_habits(before, [(word.replace("w", "v"), word) for word in words], codes)
    meant, written = before.pieces[0, encode("wv", codes)]
    assert after.costs[meant, written] < before.costs[meant, written]
    assert np.all(after.costs <= before.costs)


def test_a_change_that_makes_other_words_has_a_high_share():
    stems = ["fibr", "necr", "sten", "thromb", "scler"]
    analogies = Analogies(stem + ending for stem in stems for ending in ("osis", "oses"))
    assert analogies.share("zorbosis", "zorboses") > 0.5 > 0.01 > analogies.share("zorbosis", "zorbosus")


def test_the_longest_pairs_of_repeated_words_are_aligned():
    assert list(changed_runs(["a", "b"] * 1000, ["a", "c"] * 1000)) == [(i, i + 1) * 2 for i in range(1, 2000, 2)]
