from random import Random

import pytest
from rapidfuzz.distance import OSA

from hf_firo import FiroTokenizer
from hf_firo.noise.corruption import Corrupter
from hf_firo.noise.edits import random_edit
from hf_firo.noise.known_slips import KnownSlips
from hf_firo.noise.rules import SpellingRules


def test_random_edit_reaches_every_place_and_makes_one_edit():
    made = {random_edit("abc", "x", Random(seed)) for seed in range(300)}
    assert made == {"xbc", "axc", "abx", "bc", "ac", "ab", "xabc", "axbc", "abxc", "abcx", "bac", "acb"}


def test_rules_carry_over_to_other_words():
    rules = SpellingRules([("foto", "photo", 1.0), ("graf", "graph", 1.0)])
    assert rules.misspell("dolphin", Random(0)) == "dolfin"
    assert rules.misspell("cat", Random(0)) is None


@pytest.mark.parametrize("attack", [0.0, 1.0])
def test_slips_undo_the_noise_and_come_at_about_the_rate(french_model, french_corpus, attack):
    lexicon, lines = FiroTokenizer.from_pretrained(french_model)._lexicon, french_corpus.read_text("utf-8").splitlines()
    known = KnownSlips(lexicon.vocabulary, lexicon.space.log_priors, [], [], [], {})
    text, slips = Corrupter(lexicon, SpellingRules([]), known).corrupt(lines, 0.2, attack, Random(0))
    assert 0.08 < len(slips) / len(text.split()) < 0.25
    assert sum(OSA.distance(text[start:end].lower(), right) == 1 for start, end, right in slips) > 0.7 * len(slips)
    for start, end, right in reversed(slips):
        text = text[:start] + right + text[end:]
    assert text.lower() == "\n".join(lines).lower()


def test_uneven_noise_leaves_more_lines_clean_at_the_same_rate(french_model, french_corpus):
    lexicon, lines = FiroTokenizer.from_pretrained(french_model)._lexicon, french_corpus.read_text("utf-8").splitlines()
    corrupter = Corrupter(
        lexicon, SpellingRules([]), KnownSlips(lexicon.vocabulary, lexicon.space.log_priors, *[[]] * 3, {})
    )
    even, uneven = (corrupter.corrupt(lines, 0.15, 0, Random(0), uneven=is_uneven) for is_uneven in (False, True))
    assert len(uneven[1]) == pytest.approx(len(even[1]), rel=0.12)
    even_clean, uneven_clean = (sum(map(str.__eq__, text.split("\n"), lines)) for text, _ in (even, uneven))
    assert uneven_clean > 1.1 * even_clean
