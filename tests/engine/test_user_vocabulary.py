import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline


def test_own_words_are_kept(repair):
    text = "We use Recievr and teh for this."
    assert repair(text) != text
    assert repair(text, vocabulary=["recievr", "TEH"]) == text


@pytest.mark.parametrize(
    ("word", "noisy", "clean"),
    [
        ("zorbulate", "We must zorbulte the data.", "We must zorbulate the data."),
        ("zorbulate", "ZORBULTAE THE DATA", "ZORBULATE THE DATA"),
        ("Quenthara", "They flew to Quentara last week.", "They flew to Quenthara last week."),
        ("FlowMatic", "We ship with flowmatc now.", "We ship with FlowMatic now."),
        ("Grünwalder", "Ask Dr. Grünwaldr about it.", "Ask Dr. Grünwalder about it."),
        ("blorp-wrangler", "Install blorrp-wrangler first.", "Install blorp-wrangler first."),
        ("zorbulate", "We z\u043erbulate it.", "We zorbulate it."),
    ],
)
def test_misspellings_become_own_words(repair, word, noisy, clean):
    assert repair(noisy, vocabulary=[word]) == clean


def test_other_words_are_treated_as_before(repair):
    assert repair("I recieved teh crème brûlée.", vocabulary={"zorbulate"}) == "I received the crème brûlée."


def test_own_words_are_saved_with_the_model(denoise, tmp_path):
    built = pipeline("text-denoising", model=denoise.model, tokenizer=denoise.tokenizer, vocabulary=["zorbulate"])
    built.save_pretrained(tmp_path)
    loaded = pipeline("text-denoising", model=str(tmp_path))
    assert loaded("We zorbulte teh data.", vocabulary=["teh"])[0]["denoised_text"] == "We zorbulate teh data."
    assert denoise.tokenizer.user_words == []


PROMISED = ["500µg", "10µm", "250mg", "3x", "v2", "café", "cafe\u0301s", "naïve", "résumés", "Ångström", "μmol", "x86"]
UNITS = ["mcg", "mg", "ml", "mL", "kg", "mEq", "mmol", "cm", "grams"]


@st.composite
def near(draw, words):
    """One of `words` with a character changed, added or taken out."""
    word = draw(st.sampled_from(words))
    place = draw(st.integers(0, len(word)))
    return word[:place] + draw(st.sampled_from(["", *"0esmgé"])) + word[place + draw(st.integers(0, 1)) :]


@settings(max_examples=25)
@given(st.lists(near(PROMISED + UNITS), min_size=1, max_size=30), st.sampled_from([0.04, 0.3]))
def test_no_vocabulary_changes_a_number_a_unit_or_an_accented_word(denoise, entries, rate):
    texts = [f"Take {word} daily." for word in PROMISED] + [f"Take 20 {unit} daily." for unit in UNITS]
    results = denoise(texts, vocabulary=[*entries, "Aspirin 500mg"], noise_rate=rate)
    for text, result, plain in zip(texts, results, denoise(texts, noise_rate=rate), strict=True):
        assert result["denoised_text"].split()[1:-1] in (text.split()[1:-1], plain["denoised_text"].split()[1:-1])


def test_common_words_of_an_entry_are_kept_only_within_it(repair):
    entries = ["Call of Duty", "bigger then life", "Zorbu of Quenthara"]
    assert repair("It is much bigger then the old one.", vocabulary=entries) == "It is much bigger than the old one."
    assert repair("It is much bigger then life.", vocabulary=entries) == "It is much bigger then life."
    assert repair("They flew to Quentara last week.", vocabulary=entries) == "They flew to Quenthara last week."
