"""The built-in model, adapted once to a catalogue of short titles."""

import pytest

import hf_firo
from hf_firo.engine.features.counts import LOG_PRIOR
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


def test_more_uses_of_a_phrase_do_not_hide_its_typos(adapt):
    denoise = adapt(TITLES * 100, model=hf_firo.DEFAULT_MODEL)
    repaired = [one["denoised_text"] for one in denoise(["organic glimberyr jam", "case for the skydarx"])]
    assert repaired == ["organic glimberry jam", "case for the SkyDrax"]


def test_it_guards_and_certifies(shop, sentiment):
    classify = hf_firo.guard(sentiment, shop)
    assert classify("wonderfull glimbery jam")[0]["label"] == "POSITIVE"
    assert hf_firo.certify(classify, "wonderful, wonderful jam").verdict in ("certified", "refuted")


def test_the_card_keeps_the_licence_and_drops_the_old_figures(shop):
    card = model_card(shop, "someone/shop")
    assert card.data.license == "cc-by-sa-4.0"
    assert "adapted with `firo adapt` to 93 words" in card.text
    assert not card.data.eval_results


def test_a_rare_form_of_a_learned_word_is_no_typo(adapt):
    texts = [f"The zorbulator was seen in ward {number}." for number in range(300)]
    denoise = adapt([*texts, *["The zorbulators was seen in ward 1."] * 3], model=hf_firo.DEFAULT_MODEL)
    assert "zorbulators" in denoise.tokenizer.get_vocab()


def test_a_typo_of_a_seldom_used_name_is_repaired_and_its_plural_stays(adapt):
    names = ["Vortelan", "Dremmick", "Quillaby"]
    texts = [f"{verb} {name} now." for name in names for verb in ("Ask", "Call", "Thank")]
    adapted = adapt(texts, model=hf_firo.DEFAULT_MODEL)
    written = ["Vortlean", "Dremmik", "Quillzaby", "the Vortelans"]
    results = adapted([f"It was signed by {name} last week." for name in written])
    assert [one["denoised_text"] for one in results] == [
        f"It was signed by {name} last week." for name in [*names, written[3]]
    ]


def test_a_word_lifts_the_others_of_its_stem(shop, denoise):
    before, after = (one.tokenizer.lexicon() for one in (denoise, shop))
    ids = [before.vocabulary.ids[word] for word in ("barista", "baristas", "barrister")]
    used, relative, other = after.counts.words[ids, LOG_PRIOR] - before.counts.words[ids, LOG_PRIOR]
    assert used > 0
    assert relative > 0
    assert other == 0
