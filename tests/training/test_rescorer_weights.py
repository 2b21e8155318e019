from random import Random

import numpy as np
import pytest
from transformers import pipeline

import hf_firo
from hf_firo.model.rescoring import Rescorer
from hf_firo.model.rescoring_terms import weights_for
from hf_firo.noise.edits import random_edit
from hf_firo.training.rescorer_weights import _likeliest_weights, fit_rescorer

RESCORER = "distilbert/distilbert-base-uncased"
WORDS = ["cat", "dog", "hand", "time", "word", "line", "book", "door", "tree", "fish", "road", "wall"]


def test_the_weights_that_made_the_answers_are_found():
    random, examples = np.random.default_rng(0), []
    for size in random.integers(2, 6, 3000):
        own, language, prior = random.normal(size=(3, size))
        right = (own + 1.5 * language - 0.5 * prior + random.gumbel(size=size)).argmax()
        examples.append((own, {"language": language, "prior": prior}, int(right)))
    assert _likeliest_weights(examples, {}) == pytest.approx({"language": 1.5, "prior": -0.5}, abs=0.1)


def test_a_language_model_that_knows_nothing_loses_its_say(monkeypatch, tmp_path):
    random, noise = Random(0), np.random.default_rng(0)
    monkeypatch.setattr(Rescorer, "_answers", lambda _, questions: noise.normal(-10, 5, len(questions)))
    denoise = pipeline("text-denoising", model=hf_firo.DEFAULT_MODEL, rescorer=RESCORER)
    others, words = weights_for("roberta", denoise.model.config.rescorer_weights), random.choices(WORDS, k=600)
    weights = fit_rescorer(denoise, [(f"a {random_edit(word, 'aeiost', random)} is", f"a {word} is") for word in words])
    assert abs(weights["language"]) < 0.1 < others["language"]

    denoise.model.save_pretrained(tmp_path)
    saved = hf_firo.FiroConfig.from_pretrained(tmp_path).rescorer_weights
    assert (weights_for("distilbert", saved), weights_for("roberta", saved)) == (weights, others)
    for pairs, message in ((["ab"], "pairs of a text"), ([("teh end", "the end")], "at least 100")):
        with pytest.raises((TypeError, ValueError), match=message):
            fit_rescorer(denoise, pairs)


def test_fitting_needs_a_rescorer(denoise):
    with pytest.raises(ValueError, match="with a rescorer"):
        fit_rescorer(denoise, [])
