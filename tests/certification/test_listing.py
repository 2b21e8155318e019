"""The listing against brute force: every combination of edits, through the real pipeline."""

from itertools import combinations, product
from random import Random
from unittest.mock import patch

import pytest
from transformers import pipeline

from hf_firo import TextDenoisingPipeline
from hf_firo.certification.listing import Listing, denoised
from hf_firo.certification.locality import Locality, Reading, is_local
from hf_firo.engine.settings import NOISES

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def with_options(denoise, **options):
    return TextDenoisingPipeline(denoise.model, denoise.tokenizer, **{"noise_rate": 0.3} | options)


def repaired(denoise, texts):
    return denoised(denoise, texts)


def check(denoise, text, alphabet, words):
    """Returns the share of brute force's texts that were denoised. No spot check hides a fault of the grouping."""
    listing, total = Listing(denoise, text, alphabet), 0
    for places in (places for count in words for places in combinations(listing.places, count)):
        texts = [
            listing.text(dict(zip(places, edits, strict=True))) for edits in product(*map(listing.variants, places))
        ]
        with patch("hf_firo.certification.listing._SPOT_CHECKS", 0):
            listed = dict(listing.outputs(places))
        assert listed.keys() == set(repaired(denoise, texts)), (text, places)
        assert repaired(denoise, list(map(listing.text, listed.values()))) == list(listed)
        total += len(texts)
    return listing.denoised_texts / max(total, 1)


def test_the_edits_are_all_four_kinds_at_every_place_of_every_word(denoise):
    listing = Listing(denoise, '"a-b", 12 I', "x")
    quoted, letter = listing.places
    assert {piece[1:-2] for piece in listing.variants(quoted)} == {
        *("x-b", "axb", "a-x", "-b", "ab", "a-", "xa-b", "ax-b", "a-xb", "a-bx", "-ab", "ab-")
    }
    assert set(listing.variants(letter)) == {"x", "xI", "Ix", ""}


def test_two_edits_with_many_letters(denoise):
    check(with_options(denoise), "so on", LETTERS, [2])
    assert check(with_options(denoise), "wonderful , performance", "aeio", [2]) < 1 / 2


def test_an_edit_that_lengthens_a_gap(denoise):
    """Moved to the word's end, the invisible character makes the gap long enough to be a boundary."""
    check(with_options(denoise), "bigge\u200br" + " " * 100 + "then", "a", [1, 2])


def test_a_spot_check_that_fails_brings_brute_force(denoise):
    attacked, text = with_options(denoise), "then bigger then"
    listing = Listing(attacked, text, "aet")
    expected = dict(listing.outputs([0, 2])).keys()
    with patch.object(Locality, "read", lambda _, pieces: [Reading(0, "0", "0")] * len(pieces)):
        with pytest.raises(AssertionError):
            check(attacked, text, "aet", [2])
        assert dict(Listing(attacked, text, "aet").outputs([0, 2])).keys() >= expected


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("it is so , , we do , , go on", {}),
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
        ("we call of duty so", {"vocabulary": ["Call of Duty"]}),
        ("go t othe shop sto day", {"noise": "query"}),
        ("'a so we don't go", {}),
        ("a b-c ould pre- sent it", {}),
        ("it is bad to eat", {"ignore": r"(?<=\bat ).*"}),
    ],
)
def test_two_edits_where_words_sway_each_other(denoise, text, options):
    check(with_options(denoise, **options), text, "aet", [2])


def test_three_edits(denoise):
    check(with_options(denoise), "it is not so", "ot", [3])


PLAIN = """a I to in at on no not be the get her any way Bad OK Will is n't 's it's don't dont' 'so ' , . - ( x.y 4 die
    der teh then ofthe othe café don;t h2o a-b (q)uit"""
ODD = "` `a` <b> ~~ pre- i\u200bt \u200b \u3164 g\u043e f.r $o \ufb01t so\xad"


def odd_text(random, is_plain):
    pieces = (PLAIN if is_plain else f"{PLAIN} {ODD} {ODD}").split()
    gaps = [" "] * 12 + ["", "\n", "  "] + ([] if is_plain else [" " * 50, " " * 100, "\xa0", "\x1c", "-\n"])
    return "".join(random.choice(pieces) + random.choice(gaps) for _ in range(random.randint(3, 8)))[:-1]


@pytest.mark.parametrize("seed", range(12))
def test_two_edits_of_odd_texts(denoise, seed):
    random = Random(seed)
    options = {"noise": random.choice(["human", "query"]), "noise_rate": random.choice([0.04, 0.2, 0.3])}
    text = odd_text(random, is_plain=seed % 3)
    check(with_options(denoise, **options), text, "".join(random.sample("aenost1B", 2)), [2])


def test_the_window_holds_all_that_sways_a_word(denoise):
    """Logits are compared, because they show a slight influence far more often than the repair does."""
    attacked, random, compared = with_options(denoise), Random(0), 0
    locality, engine = Locality(attacked), attacked.engine()

    def logits(left, right):
        analysis = engine.analyse([f"{left}wrud{right}"])
        return engine.score(analysis.only(analysis.tokens.starts[analysis.spans[:, 0]] == len(left)))

    for _ in range(200):
        left, right = (" ".join(random.choices(PLAIN.split(), k=9)) for _ in range(2))
        text = Listing(attacked, f"{left} wrud {right} .", "a")
        place = text.pieces.index("wrud")
        if is_local(attacked, text, {}):
            whole = logits(f"{left} ", f" {right} .")
            assert logits(*locality.window(text.pieces, place)) == pytest.approx(whole, abs=1e-4), text.original
            compared += 1
    assert compared > 150


@pytest.mark.parametrize("noise", NOISES)
def test_the_list_is_that_of_single_calls_under_every_noise(french_model, noise):
    denoise = pipeline("text-denoising", model=str(french_model), noise=noise)
    for text in ("la cr ème", "d u l'é"):
        listing = Listing(denoise, text, "e")
        for places in (listing.places[-1:], listing.places[-2:]):
            edits = [dict(zip(places, pieces, strict=True)) for pieces in product(*map(listing.variants, places))]
            expected = {denoise(listing.text(own))[0]["denoised_text"] for own in edits}
            assert dict(listing.outputs(places)).keys() == expected
    check(denoise, "le pois son , d u fro-mage", "e", [2])


def test_an_apostrophe_at_the_end_is_read_as_in_a_single_call(denoise):
    listing = Listing(denoise, "we don't", "a")
    expected = {denoise(listing.text({2: piece}))[0]["denoised_text"] for piece in listing.variants(2)}
    assert dict(listing.outputs([2])).keys() == expected


@pytest.mark.parametrize("alphabet", ["-.", " \n", "`'", "<\u200b"])
def test_any_characters_may_be_inserted(denoise, alphabet):
    check(with_options(denoise), "so bad> it", alphabet, [1, 2])


@pytest.mark.parametrize(
    "model",
    [{"context_window": 5}, {"context": "global_attention"}, {"token_encoder": "letters", "context": "weighted"}],
)
def test_other_architectures(train_french, model):
    folder = train_french(model={"embedding_size": 8, "hidden_size": 8} | model, epochs=1)
    check(pipeline("text-denoising", model=str(folder), noise_rate=0.3), "Le frère , a , la , , du , de", "eu", [2])
