from collections import Counter
from random import Random

import pytest
import wordfreq
from transformers import pipeline

from hf_firo.cli import main
from hf_firo.hub import model_card
from hf_firo.noise.keyboards import key_neighbours
from hf_firo.noise.language_slips import LanguageSlips
from hf_firo.training.languages import unfolded, with_language
from hf_firo.training.recipe import load_recipe
from hf_firo.training.sources import read_lists

PARTS = [
    ["Der Bäcker", "Die Lehrerin", "Unser Nachbar", "Ein Mädchen", "Mein Großvater", "Die Ärztin"],
    ["kauft", "sucht", "trägt", "öffnet", "verkauft", "prüft"],
    ["die Tür", "das Gemüse", "einen Schlüssel", "die Zeitung", "den Kühlschrank", "ein Fahrrad"],
    ["auf der Straße", "für die Kinder", "nach dem Frühstück", "schon wieder", "am Bahnhof", "im Garten"],
]


@pytest.fixture(autouse=True)
def short_lists(monkeypatch):
    """The commonest words alone, which is far quicker."""
    whole = wordfreq.get_frequency_dict
    monkeypatch.setattr(
        wordfreq, "get_frequency_dict", lambda code, _: dict(Counter(whole(code, "small")).most_common(12_000))
    )


def prepared(language, lines):
    recipe = load_recipe(language=language, corpus=["unread"], foreign_frequencies=[])
    return with_language(recipe, read_lists(recipe), lines)


def test_german_needs_only_a_corpus(tmp_path):
    random = Random(0)
    lines = (" ".join(map(random.choice, PARTS)) + ".\n" for _ in range(1500))
    (tmp_path / "de.txt").write_text("".join(lines), encoding="utf-8")
    arguments = ["--language", "de", str(tmp_path / "de.txt"), "--output", str(tmp_path / "model"), "--cpu"]
    assert main(["train", *arguments, "--set", "model={embedding_size=16, hidden_size=32}"]) == 0
    denoise = pipeline("text-denoising", model=str(tmp_path / "model"))
    noisy = ["Der Baecker sucht die Zeitnug fur die Kinder.", "Die Ärztin kauft ein Fahrad auf der Strasse."]
    clean = ["Der Bäcker sucht die Zeitung für die Kinder.", "Die Ärztin kauft ein Fahrrad auf der Straße."]
    assert [result["denoised_text"] for result in denoise(noisy + clean)] == clean * 2
    assert model_card(denoise, "someone/german").data.language == ["de"]


def test_a_form_without_accents_is_a_word_only_if_it_is_common():
    _, lists = prepared("es", ["Esta casa también está aquí."] * 3)
    assert {"esta", "está", "también"} <= lists.words
    assert "tambien" not in lists.words | lists.frequencies.keys()
    assert {("tambien", "también"), ("esta", "está")} <= {habit[:2] for habit in lists.habits}


def test_both_russian_spellings_are_right():
    _, lists = prepared("ru", ["Это ещё не всё."] * 3)
    assert {"ещё", "еще"} <= lists.words & lists.regional


def test_a_language_without_a_recipe_gets_the_letters_of_its_script():
    recipe, _ = prepared("uk", ["Це не Linux, а її новий будинок."] * 3)
    assert set("їієабв") <= set(recipe.alphabet)
    assert not any(map(str.isascii, recipe.alphabet))


def test_folded_letters_are_restored_as_the_corpus_has_them():
    frequencies = {"strasse": 4, "hauptstrasse": 1, "wasser": 3, "masse": 2}
    counts = Counter({"straße": 5, "wasser": 5, "masse": 1, "maße": 1})
    restored = unfolded(frequencies, counts, "ß")
    assert restored["straße"] > 5 * restored["strasse"]
    assert restored["hauptstraße"] > restored["hauptstrasse"] > 0
    assert {"maße", "masse", "wasser"} <= restored.keys()
    assert "waßer" not in restored
    assert sum(restored.values()) == pytest.approx(10)


def test_a_usual_slip_that_the_list_has_is_a_misspelling():
    recipe = load_recipe(language="de", corpus=["unread"], foreign_frequencies=[])
    lists = read_lists(recipe)
    lists.frequencies["vieleicht"] = lists.frequencies["vielleicht"] / 200
    _, lists = with_language(recipe, lists, ["Das ist vielleicht gut."] * 3)
    assert ("vieleicht", "vielleicht") in lists.misspellings[-1]
    assert "vieleicht" not in lists.words


def test_made_up_slips_follow_the_keyboard_and_the_accents():
    recipe, random = load_recipe(language="de-AT", corpus=["unread"]), Random(0)
    slips = LanguageSlips(recipe.alphabet, key_neighbours(recipe.keyboard), recipe.slips)
    made = Counter(slips.misspell("zäh", random) for _ in range(3000))
    assert min(made["zah"], made["zeh"], made["täh"]) > 5 * made["mäh"]


def test_given_settings_win():
    recipe = load_recipe(language="de", corpus=["unread"], alphabet="abc", model={"hidden_size": 8})
    assert (recipe.alphabet, recipe.model) == ("abc", {"num_embeddings": 16384, "hidden_size": 8})
    assert "wordfreq:de" not in recipe.foreign_frequencies


@pytest.mark.parametrize("language", ["german", "zh", 7])
def test_an_unknown_language_is_refused(language):
    with pytest.raises(ValueError, match=r"one of ar, .*de"):
        load_recipe(language=language, corpus=["unread"])


def test_a_corpus_of_another_language_is_refused():
    with pytest.raises(ValueError, match="Check --language"):
        prepared("de", ["Это совсем другой язык."] * 3)
