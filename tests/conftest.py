from random import Random

import pytest
import torch
from hypothesis import HealthCheck, settings
from transformers import AutoTokenizer, BertConfig, BertModel, pipeline

import hf_firo
from hf_firo.training.recipe import Recipe
from hf_firo.training.trainer import train

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SENTENCE_PARTS = [
    ["Le garçon", "La sœur", "Mon élève", "Notre médecin", "Le boulanger", "La secrétaire", "Ton frère", "L'étudiant"],
    ["préfère", "achète", "prépare", "déteste", "apporte", "goûte", "cherche", "réchauffe"],
    ["le gâteau", "la crème", "les légumes", "une pêche", "le déjeuner", "du fromage", "le poisson", "des fraises"],
    ["à la fenêtre", "près du château", "dans la forêt", "après la leçon", "derrière le théâtre", "chaque matin"],
]


@pytest.fixture(scope="session")
def denoise():
    return pipeline("text-denoising", model=hf_firo.DEFAULT_MODEL)


@pytest.fixture(scope="session")
def repair(denoise):
    return lambda text, **options: denoise(text, **options)[0]["denoised_text"]


@pytest.fixture(scope="session")
def french_corpus(tmp_path_factory):
    random = Random(0)
    path = tmp_path_factory.mktemp("corpus") / "french.txt"
    lines = (" ".join(map(random.choice, SENTENCE_PARTS)) + ".\n" for _ in range(1500))
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def train_french(french_corpus, tmp_path_factory):
    def run(**settings):
        folder = tmp_path_factory.mktemp("model")
        small = {"model": {"embedding_size": 16, "hidden_size": 32}, "epochs": 4, "batches_per_step": 1}
        train(Recipe(**{"corpus": [str(french_corpus)]} | small | settings), folder, cpu=True)
        return folder

    return run


@pytest.fixture(scope="session")
def french_model(train_french):
    return train_french()


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """An untrained BERT without a head, small enough to fine-tune in a moment."""
    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(**sizes, max_position_embeddings=128, initializer_range=0.2)).save_pretrained(folder)
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def sentiment():
    return pipeline("text-classification", model="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
