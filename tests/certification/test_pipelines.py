import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_firo.certification.pipelines import PipelineScores

SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXTS = [("so good",), ("so bad",), ("",), ("a much longer text than the others",)]


def classifier(tiny_backbone, kind, **options):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    if kind == "fnet":
        tokenizer.model_input_names = ["input_ids", "token_type_ids"]
    config = AutoConfig.for_model(kind, **SIZES, vocab_size=len(tokenizer), initializer_range=0.5)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    return pipeline("text-classification", model=model, tokenizer=tokenizer, **options)


# FNet and ConvBERT read the padding, and GPT-2 refuses a batch.
@pytest.mark.parametrize("kind", ["bert", "fnet", "convbert", "gpt2"])
@pytest.mark.parametrize("options", [{}, {"padding": True}, {"truncation": True, "max_length": 6}])
def test_the_logits_are_those_of_the_pipeline_on_each_text_alone(tiny_backbone, kind, options):
    own = classifier(tiny_backbone, kind, **options)
    for examples in (TEXTS, [("so", "good"), ("so bad", ""), ("", "so bad")]):
        inputs = [dict(zip(("text", "text_pair"), texts, strict=False)) for texts in examples]
        rows = own(inputs, top_k=None, function_to_apply="none")
        expected = [[one["score"] for one in sorted(row, key=lambda one: one["label"])] for row in rows]
        np.testing.assert_allclose(PipelineScores(own)(examples), expected, atol=1e-3)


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
