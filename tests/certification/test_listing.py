"""The listing against brute force: every combination of edits, through the real pipeline."""

from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from hf_firo import TextDenoisingPipeline
from hf_firo.certification.listing import Listing

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def with_options(denoise, **options):
    return TextDenoisingPipeline(denoise.model, denoise.tokenizer, **{"noise_rate": 0.3} | options)


def repaired(denoise, texts):
    return [result["denoised_text"] for result in denoise(texts)]


def check(denoise, text, alphabet, words):
    """Returns the number of texts that the listing denoised, and that brute force did."""
    listing, total = Listing(denoise, text, alphabet), 0
    for places in (places for count in words for places in combinations(listing.places, count)):
        texts = [
            listing.text(dict(zip(places, edits, strict=True))) for edits in product(*map(listing.variants, places))
        ]
        listed = dict(listing.outputs(places))
        assert listed.keys() == set(repaired(denoise, texts)), (text, places)
        assert repaired(denoise, list(map(listing.text, listed.values()))) == list(listed)
        total += len(texts)
    return listing.denoised_texts, total


def test_the_edits_are_all_four_kinds_at_every_place_of_every_word(denoise):
    listing = Listing(denoise, '"a-b", 12 I', "x")
    quoted, letter = listing.places
    assert {piece[1:-2] for piece in listing.variants(quoted)} == {
        *("x-b", "axb", "a-x", "-b", "ab", "a-", "xa-b", "ax-b", "a-xb", "a-bx", "-ab", "ab-")
    }
    assert set(listing.variants(letter)) == {"x", "xI", "Ix", ""}


@pytest.mark.parametrize("noise_rate", [0.04, 0.3])
def test_one_edit_with_all_letters(denoise, noise_rate):
    text = "It is n't a well-made film, but Jo's café (see x.org) was some thing to see at the very end."
    check(with_options(denoise, noise_rate=noise_rate), text, LETTERS, [1])


def test_two_edits_with_all_letters(denoise):
    listed, brute_force = check(with_options(denoise), "very dull", LETTERS, [2])
    assert listed < brute_force / 2


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("the plot is thin but we all did love it so", {}),
        ("any one can not see it", {"noise_rate": 0.04}),
        ("to get her a lot inthe end", {}),
        ("he does a n't , it 's ok", {}),
        ("A Bill a Will. The End", {}),
        ("My Fine Dog", {"noise_rate": 0.15}),
        ("see a.b or c/d at h2o", {}),
        ("see a.b or c/d", {"protect": False}),
        ("to ` `` bad a b c d `` fine", {}),
        ("run `a bd` or a`b cut`", {}),
        ("so <a bad> <kb>day", {}),
        ("a ~~~\nthe bd", {}),
        ("bad\x1ca.b day", {}),
        ("so bad\r\n\tit  is", {}),
        ("it \u200b is g\u043e\u043ed \u3164 too", {}),
        ("we zorb ulate it", {"vocabulary": ["zorbulate", "Zorb"]}),
        ("it is bad to eat", {"ignore": r"(?<=\bat ).*"}),
    ],
)
def test_two_edits_where_words_sway_each_other(denoise, text, options):
    check(with_options(denoise, **options), text, "aet", [1, 2])


def test_three_edits(denoise):
    check(with_options(denoise), "it is not so", "ot", [3])


PIECES = [
    "a",
    "I",
    "to",
    "in",
    "at",
    "on",
    "no",
    "not",
    "be",
    "the",
    "get",
    "her",
    "any",
    "way",
    "Bad",
    "OK",
    "is",
    "n't",
    "'s",
    "it's",
    ",",
    ".",
    "-",
    "(",
    "`",
    "x.y",
    "4",
    "die",
    "der",
    "teh",
]


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" "] * 6 + ["", "\n"])), min_size=3, max_size=8),
    st.sets(st.sampled_from("aenost1B"), min_size=2, max_size=2),
    st.sampled_from([0.04, 0.2, 0.3]),
)
def test_two_edits_of_any_text(denoise, pieces, alphabet, noise_rate):
    text = "".join(piece + gap for piece, gap in pieces)
    check(with_options(denoise, noise_rate=noise_rate), text, "".join(sorted(alphabet)), [1, 2])


@pytest.mark.parametrize(
    "model",
    [{"context_window": 5}, {"context": "global_attention"}, {"token_encoder": "letters", "context": "weighted"}],
)
def test_other_architectures(train_french, model):
    folder = train_french(model={"embedding_size": 8, "hidden_size": 8} | model, epochs=1)
    check(pipeline("text-denoising", model=str(folder), noise_rate=0.3), "Le frère , a , la , , du , de", "eu", [1, 2])
