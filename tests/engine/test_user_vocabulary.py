import pytest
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
