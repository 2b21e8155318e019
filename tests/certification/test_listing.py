from itertools import product

import pytest
from transformers import pipeline

from hf_firo.certification.listing import Listing
from hf_firo.engine.settings import NOISES


def test_the_edits_are_all_four_kinds_at_every_place_of_every_word(denoise):
    listing = Listing(denoise, '"a-b", 12 I', "x")
    quoted, letter = listing.places
    assert {piece[1:-2] for piece in listing.variants(quoted)} == {
        *("x-b", "axb", "a-x", "-b", "ab", "a-", "xa-b", "ax-b", "a-xb", "a-bx", "-ab", "ab-")
    }
    assert set(listing.variants(letter)) == {"x", "xI", "Ix", ""}


@pytest.mark.parametrize("noise", NOISES)
def test_the_list_is_that_of_single_calls_under_every_noise(french_model, noise):
    denoise = pipeline("text-denoising", model=str(french_model), noise=noise)
    for text in ("la cr ème", "d u l'é"):
        listing = Listing(denoise, text, "e")
        for places in (listing.places[-1:], listing.places[-2:]):
            edits = [dict(zip(places, pieces, strict=True)) for pieces in product(*map(listing.variants, places))]
            expected = {denoise(listing.text(own))[0]["denoised_text"] for own in edits}
            assert dict(listing.outputs(places)).keys() == expected


def test_an_apostrophe_at_the_end_is_read_as_in_a_single_call(denoise):
    listing = Listing(denoise, "we don't", "a")
    expected = {denoise(listing.text({2: piece}))[0]["denoised_text"] for piece in listing.variants(2)}
    assert dict(listing.outputs([2])).keys() == expected
