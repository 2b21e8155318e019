import pytest
from transformers import pipeline

from hf_firo import register_clusters
from hf_firo.training.recipe import Recipe


def anagrams(vocabulary):
    return lambda word: [known for known in vocabulary if sorted(known) == sorted(word)]


def test_a_model_trains_and_loads_with_other_clusters(train_french):
    register_clusters("anagrams", anagrams)
    folder = train_french(clusters="anagrams", noise="paper", epochs=0.5, model={"use_features": False})
    [result] = pipeline("text-denoising", model=str(folder))("Le regnaluob cherche du fromaje.")
    assert result["denoised_text"] == "Le boulanger cherche du fromaje."


def test_unregistered_clusters_are_named():
    with pytest.raises(ValueError, match=r"register_clusters\('phonemes'"):
        Recipe(corpus=["text"], clusters="phonemes")
