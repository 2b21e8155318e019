import pickle

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer, pipeline

from hf_firo import TextDenoisingPipeline
from hf_firo.model.rescoring import _Question, load_rescorer

RESCORER = "distilbert/distilbert-base-uncased"


def test_rescorer_uses_context_beyond_the_window(denoise):
    def odds_of_cat(opening, **options):
        text = f"{opening}, so I could finally get my old cae back."
        fix = denoise(text, noise="attack", top_k=5, **options)[0]["corrections"][-1]
        scores = {one["replacement"]: one["score"] for one in [fix, *fix["alternatives"]]}
        return scores["cat"] / scores["car"]

    garage, vet = "The mechanic repaired the engine", "The vet cured the meowing kitten"
    alone = odds_of_cat(garage)
    assert odds_of_cat(vet) == pytest.approx(alone, rel=1e-3)
    assert odds_of_cat(garage, rescorer=RESCORER) < alone / 1.5
    assert odds_of_cat(vet, rescorer=RESCORER) > alone * 1.5


def test_a_fill_mask_pipeline_or_a_model_serves_too(repair):
    fill_mask, text = pipeline("fill-mask", model=RESCORER), "\ud800 I got a leter form my sister."
    for rescorer in (fill_mask, fill_mask.model):
        assert repair(text, rescorer=rescorer) == "\ud800 I got a letter from my sister."


def test_a_users_model_is_left_as_it_is(denoise, monkeypatch):
    model, text = AutoModelForMaskedLM.from_pretrained(RESCORER).train(), "I got a leter form my sister."
    model.vocab_transform.eval()
    monkeypatch.setattr(model, "to", None)
    assert denoise(text, rescorer=model) == denoise(text, rescorer=RESCORER)
    assert model.training
    assert not model.vocab_transform.training


def test_the_rescorer_is_fetched_as_the_model_was(french_model, tmp_path, monkeypatch):
    loaded, seen = load_rescorer(RESCORER), []

    def answering(answer):
        return lambda name, **options: seen.append(options) or answer

    hub = {"token": "not-a-real-token", "cache_dir": str(tmp_path), "local_files_only": True}
    options = {"token": hub["token"], "local_files_only": True, "model_kwargs": {"cache_dir": hub["cache_dir"]}}
    denoise = pipeline("text-denoising", model=str(french_model), **options)
    monkeypatch.setattr(AutoModelForMaskedLM, "from_pretrained", answering((loaded._model, {"missing_keys": []})))
    monkeypatch.setattr(AutoTokenizer, "from_pretrained", answering(loaded._tokenizer))
    denoise("", rescorer="private/one")
    TextDenoisingPipeline(denoise.model, denoise.tokenizer, rescorer="private/other")
    assert [options.items() >= hub.items() for options in seen] == [True] * 4
    assert hub["token"].encode() not in pickle.dumps(denoise.model)


def test_certain_text_never_reaches_the_language_model(repair, monkeypatch):
    monkeypatch.setattr("hf_firo.model.rescoring.Rescorer._predict", None)
    assert repair("Thank you very much.", rescorer=RESCORER) == "Thank you very much."


def test_answers_follow_the_chain_rule():
    rescorer = load_rescorer(RESCORER)
    tokenizer, model = rescorer._tokenizer, rescorer._model
    left, (first, second), right = (
        tuple(tokenizer.encode(text, add_special_tokens=False)) for text in ("a", "snowboard", ".")
    )

    def log_probability(middle, place, piece):
        ids = torch.tensor([[tokenizer.cls_token_id, *left, *middle, *right, tokenizer.sep_token_id]])
        return model(ids).logits[0, place].log_softmax(0)[piece].item()

    mask = tokenizer.mask_token_id
    expected = log_probability([mask, mask], 2, first) + log_probability([first, mask], 3, second)
    with torch.inference_mode():
        np.testing.assert_allclose(rescorer._answers([_Question(left, (first, second), right)]), expected, atol=1e-3)


def test_a_classifier_is_refused(denoise):
    with pytest.raises(ValueError, match="lacks its head"):
        denoise("text", rescorer="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
