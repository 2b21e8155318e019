import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_firo.certification.pipelines import PipelineScores
from hf_firo.certification.shortcuts import _FIRST_TOKEN_MODELS, first_token_layers

SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXTS = [("so good",), ("so bad",), ("",), ("a much longer text than the others",)]


def classifier(tiny_backbone, kind, **options):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    if kind in ("fnet", "distilbert"):
        tokenizer.model_input_names = ["input_ids", "token_type_ids" if kind == "fnet" else "attention_mask"]
    config = AutoConfig.for_model(kind, **SIZES, vocab_size=len(tokenizer), initializer_range=0.5)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    return pipeline("text-classification", model=model, tokenizer=tokenizer, **options)


# FNet and ConvBERT read the padding, and GPT-2 refuses a batch.
@pytest.mark.parametrize("kind", [*_FIRST_TOKEN_MODELS, "fnet", "convbert", "gpt2"])
@pytest.mark.parametrize("options", [{}, {"padding": True}, {"truncation": True, "max_length": 6}])
def test_the_logits_are_those_of_the_pipeline_on_each_text_alone(tiny_backbone, kind, options):
    own = classifier(tiny_backbone, kind, **options)
    for examples in (TEXTS, [("so", "good"), ("so bad", ""), ("", "so bad")]):
        inputs = [dict(zip(("text", "text_pair"), texts, strict=False)) for texts in examples]
        rows = own(inputs, top_k=None, function_to_apply="none")
        expected = [[one["score"] for one in sorted(row, key=lambda one: one["label"])] for row in rows]
        np.testing.assert_allclose(PipelineScores(own)(examples), expected, atol=1e-3)


@pytest.mark.parametrize("kind", _FIRST_TOKEN_MODELS)
def test_a_stock_encoder_skips_work_in_its_last_layer(tiny_backbone, kind):
    assert len(first_token_layers(classifier(tiny_backbone, kind).model)) == 3


class MeanPooler(torch.nn.Module):
    def forward(self, states):
        return states.mean(1)


@pytest.mark.parametrize(
    "alter",
    [
        lambda bert: setattr(bert, "pooler", MeanPooler()),
        lambda bert: setattr(
            bert, "pooler", torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d((1, 16)), torch.nn.Flatten())
        ),
        lambda bert: setattr(bert.pooler, "forward", MeanPooler().forward),
        lambda bert: bert.pooler.register_forward_pre_hook(lambda _, given: given[0].flip(1)),
        lambda bert: setattr(bert.encoder.layer, "0", bert.encoder.layer[-1]),
    ],
    ids=["module", "torch modules", "method", "hook", "shared layer"],
)
def test_an_altered_encoder_keeps_its_logits(tiny_backbone, alter):
    own = classifier(tiny_backbone, "bert")
    alter(own.model.bert)
    with torch.no_grad():
        expected = [own.model(**own.tokenizer(text, return_tensors="pt")).logits[0] for (text,) in TEXTS]
    np.testing.assert_allclose(PipelineScores(own)(TEXTS), torch.stack(expected), atol=1e-3)


def test_a_subclass_is_called_as_it_is(tiny_backbone):
    own = classifier(tiny_backbone, "bert")

    class Blind(type(own)):
        def preprocess(self, inputs, **options):
            return super().preprocess("same", **options)

    assert len(np.unique(PipelineScores(Blind(model=own.model, tokenizer=own.tokenizer))(TEXTS), axis=0)) == 1


def test_a_model_with_dropout_is_refused(tiny_backbone):
    own = classifier(tiny_backbone, "bert")
    own.model.train()
    with pytest.raises(ValueError, match="eval"):
        PipelineScores(own)
