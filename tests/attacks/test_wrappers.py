import copy

import pytest

pytest.importorskip("textattack")

import torch
from textattack.attack_recipes import DeepWordBugGao2018
from textattack.attack_results import FailedAttackResult, SuccessfulAttackResult
from textattack.models.wrappers import HuggingFaceModelWrapper
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_firo.attacks import DefendedModelWrapper, EntityF1, EntityModelWrapper, FiroBlackBox, FiroNER
from hf_firo.attacks.entities import tagged_entities


@pytest.fixture(scope="module")
def stock(classifier_name):
    classifier = pipeline("text-classification", model=classifier_name)
    return HuggingFaceModelWrapper(classifier.model, classifier.tokenizer)


@pytest.fixture(scope="module")
def tagger():
    return EntityModelWrapper(pipeline("ner", model="dslim/bert-base-NER"))


def test_the_model_gets_each_denoised_text_once_and_unpadded(stock, denoise):
    shapes, defended = [], copy.copy(DefendedModelWrapper(stock, denoise))
    with stock.model.register_forward_pre_hook(
        lambda model, args, kwargs: shapes.append(kwargs["input_ids"].shape), with_kwargs=True
    ):
        ours = defended(["a wonderfull film", "dull", "a wonderful film"])
        theirs = stock(["a wonderful film"])
    assert shapes == [(2, 5), (1, 512)]
    torch.testing.assert_close(ours[[0, 2]], theirs.expand(2, -1), atol=1e-4, rtol=0)
    assert ours[1].argmax() == 0


@pytest.mark.parametrize("kind", ["fnet", "convbert"])
def test_a_model_that_reads_its_padding_keeps_its_logits(tiny_backbone, kind):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    if kind == "fnet":
        tokenizer.model_input_names = ["input_ids", "token_type_ids"]
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, **sizes, vocab_size=len(tokenizer), initializer_range=0.5)
    stock = HuggingFaceModelWrapper(AutoModelForSequenceClassification.from_config(config).eval(), tokenizer)
    texts = ["dull", "a long and rather wonderful film"]
    torch.testing.assert_close(DefendedModelWrapper(stock, list)(texts), stock(texts), atol=1e-4, rtol=0)


def test_both_texts_of_a_pair_are_denoised(stock, denoise):
    noisy = DefendedModelWrapper(stock, denoise)([("I recieved it", "a wonderfull film")])
    assert torch.equal(noisy, DefendedModelWrapper(stock, list)([("I received it", "a wonderful film")]))


@pytest.mark.parametrize("recipe", [FiroBlackBox, DeepWordBugGao2018])
def test_a_perfect_denoiser_stops_an_attack_that_breaks_the_real_model(stock, recipe):
    text = "a wonderful film"
    assert isinstance(recipe.build(DefendedModelWrapper(stock, list)).attack(text, 1), SuccessfulAttackResult)
    perfect = DefendedModelWrapper(stock, lambda texts: [text] * len(texts))
    assert isinstance(recipe.build(perfect).attack(text, 1), FailedAttackResult)


def test_bio_tags():
    assert tagged_entities("B-PER I-PER B-PER O I-LOC I-ORG") == {
        (0, 1, "PER"),
        (2, 2, "PER"),
        (4, 4, "LOC"),
        (5, 5, "ORG"),
    }


def test_the_ner_attack_maximises_the_mismatch(tagger):
    text, tags = "Toyota left Paris for Berlin", "B-ORG O B-LOC O B-LOC"
    result = FiroNER.build(tagger, beam_width=2).attack(text, tags)
    first_level = FiroNER.build(tagger, max_words=1).attack(text, tags)
    assert isinstance(result, SuccessfulAttackResult)
    assert result.perturbed_result.score > first_level.perturbed_result.score + 1
    figures = EntityF1().calculate([result])
    assert figures["attacked"] < figures["clean"] == 100
    assert "Toyota (ORG), Paris (LOC), Berlin (LOC) -->" in str(result)


def test_entities_keep_their_words_when_the_denoiser_splits_one(tagger):
    defended = DefendedModelWrapper(tagger, lambda texts: [text.replace("alot", "a lot") for text in texts])
    result = FiroNER.build(defended, max_words=0).attack("Alice spent alot in Paris", "B-PER O O O B-LOC")
    assert EntityF1().calculate([result]) == {"clean": 100, "attacked": 100}


def test_bad_input(stock, tagger):
    for call, message in [
        (lambda: FiroNER.build(stock), "EntityModelWrapper"),
        (lambda: FiroBlackBox.build(tagger), "FiroNER"),
        (lambda: FiroNER.build(tagger).attack("two words", "O"), "2 BIO tags"),
        (lambda: FiroNER.build(tagger).attack("two words", "0 3"), "names, not numbers"),
        (lambda: DefendedModelWrapper(stock.model, list), "ModelWrapper"),
        (lambda: DefendedModelWrapper(stock, "a/model"), "a pipeline or a function"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
