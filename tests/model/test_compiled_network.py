import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, pipeline

from hf_firo import FiroConfig, FiroForTextDenoising
from hf_firo.model.compiled_network import compiled_scorer
from hf_firo.model.network import as_arrays
from hf_firo.model.scoring import candidate_logits

TEXTS = ["Teh poeple of the wrold wuold nto beleive ofthe good peo ple.", "le garcon achete du fromaje", "freinds"]


@pytest.mark.parametrize("noise", ["human", "attack"])
def test_the_built_in_network_is_that_of_torch(denoise, noise):
    analysis = denoise.tokenizer.analyse(TEXTS * 20, noise=noise)
    assert denoise.light.model.score(analysis) == pytest.approx(candidate_logits(denoise.model, analysis), abs=1e-4)


@pytest.mark.parametrize(("width", "hidden", "scorer", "window"), [(7, 5, 70, 1), (33, 100, 3, 8)])
def test_any_sizes_give_the_logits_of_torch(french_model, width, hidden, scorer, window):
    tokenizer = AutoTokenizer.from_pretrained(french_model)
    sizes = {"embedding_size": width, "hidden_size": hidden, "scorer_size": scorer, "context_window": window}
    torch.manual_seed(0)
    model = FiroForTextDenoising(FiroConfig(vocab_size=tokenizer.vocab_size, **sizes))
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    analysis = tokenizer.analyse(TEXTS * 20)
    score = compiled_scorer(model.config.to_dict(), as_arrays(model.state_dict()))
    assert score(analysis) == pytest.approx(candidate_logits(model, analysis), abs=1e-4)


def test_a_logit_is_the_same_to_the_last_bit_in_any_batch(denoise):
    score, analyse = denoise.light.model.score, denoise.tokenizer.analyse
    assert np.array_equal(score(analyse(TEXTS * 9)), np.concatenate([score(analyse([text])) for text in TEXTS * 9]))


def test_a_pipeline_follows_changes_to_its_weights(french_model):
    denoise = pipeline("text-denoising", model=str(french_model))
    assert denoise("Le boulangre")[0]["corrections"]
    with torch.no_grad():
        denoise.model.scorer.candidate.weight[:] = torch.randn_like(denoise.model.scorer.candidate.weight)
    analysis = denoise.tokenizer.analyse(["Le boulangre"])
    assert denoise.engine().score(analysis) == pytest.approx(candidate_logits(denoise.model, analysis), abs=1e-3)
