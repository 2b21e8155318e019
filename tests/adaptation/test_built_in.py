"""The built-in model, adapted once to a catalogue of short titles."""

import pytest

import hf_firo
from hf_firo.hub import model_card

TITLES = [
    "Red Bull Energy Drink 250ml",
    "Smooth peanut butter 340g",
    "Zorbix Quenlo Bars",
    "Oat Milk Barista Edition",
    "ORGANIC GLIMBERRY JAM",
    "Case for the SkyDrax",
    "Note Book Stand",
    "We recieve fresh stock daily",
]


@pytest.fixture(scope="module")
def shop(adapt):
    return adapt(TITLES * 3, model=hf_firo.DEFAULT_MODEL)


@pytest.mark.parametrize("noise", ["human", "query"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("peanutbutter", "peanut butter"),
        ("redbull", "red bull"),
        ("zorbixquenlo", "zorbix quenlo"),
        ("glimbery jam", "glimberry jam"),
        ("case for the skydarx", "case for the SkyDrax"),
        ("my notebook", "my notebook"),
        ("we recieve stock", "we receive stock"),
    ],
)
def test_queries_are_repaired(shop, query, expected, noise):
    assert shop(query, noise=noise)[0]["denoised_text"] == expected


def test_it_guards_and_certifies(shop, sentiment):
    classify = hf_firo.guard(sentiment, shop)
    assert classify("wonderfull glimbery jam")[0]["label"] == "POSITIVE"
    assert hf_firo.certify(classify, "wonderful, wonderful jam").verdict in ("certified", "broken")


def test_the_card_keeps_the_licence_and_drops_the_old_figures(shop):
    card = model_card(shop, "someone/shop")
    assert card.data.license == "cc-by-sa-4.0"
    assert "adapted with `firo adapt` to 93 words" in card.text
    assert not card.data.eval_results
