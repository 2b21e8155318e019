import pytest
import torch
from transformers import AutoTokenizer, pipeline

from hf_firo import FiroConfig, FiroForTextDenoising
from hf_firo.model.architecture import CONTEXTS, TOKEN_ENCODERS
from hf_firo.model.layers import MAX_GLOBAL_TOKENS


@pytest.fixture(scope="module")
def tokenizer(french_model):
    return AutoTokenizer.from_pretrained(french_model)


def untrained(tokenizer, **settings):
    torch.manual_seed(0)
    return FiroForTextDenoising(FiroConfig(vocab_size=tokenizer.vocab_size, embedding_size=8, **settings)).eval()


def inputs_of(tokenizer, *texts):
    return {name: torch.from_numpy(array) for name, array in tokenizer.analyse(texts, letters=True).inputs.items()}


@pytest.mark.parametrize("token_encoder", TOKEN_ENCODERS)
@pytest.mark.parametrize(
    ("context", "reach"),
    [("none", 0), ("weighted", 1), ("local_attention", 1), ("window", 1), ("global_attention", 3)],
)
def test_each_context_sees_as_far_as_it_should(tokenizer, token_encoder, context, reach):
    model = untrained(tokenizer, token_encoder=token_encoder, context=context, context_window=1, use_features=False)
    words = ["fromaje", "chaque", "matin", "derrière"]

    def scores(words):
        return model(**inputs_of(tokenizer, " ".join(words), "poisson")).logits[0, 1]

    changed = [not torch.equal(scores([*words[:i], "boulanger", *words[i + 1 :]]), scores(words)) for i in (1, 2, 3)]
    assert changed == [distance <= reach for distance in (1, 2, 3)]


@pytest.mark.parametrize("context", CONTEXTS)
def test_round_trip_and_loss(tokenizer, tmp_path, context):
    model = untrained(tokenizer, context=context, token_encoder="letters")
    model.save_pretrained(tmp_path)
    inputs = inputs_of(tokenizer, "Le garcon achete du fromaje.")
    output = model(**inputs)
    assert output.loss is None
    assert torch.equal(FiroForTextDenoising.from_pretrained(tmp_path)(**inputs).logits, output.logits)
    loss = model(**inputs, labels=torch.ones(len(output.logits), dtype=torch.long)).loss
    assert loss.item() == pytest.approx(-output.logits.log_softmax(1)[:, 1].mean().item(), rel=1e-5)


@pytest.mark.parametrize("token_encoder", TOKEN_ENCODERS)
def test_no_operation_is_one_that_apples_gpus_lack(tokenizer, token_encoder):
    model, inputs = untrained(tokenizer, token_encoder=token_encoder), inputs_of(tokenizer, "du fromaje")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        model(**inputs)
    names = {event.key for event in profile.key_averages()}
    assert "aten::embedding" in names and not [name for name in names if "embedding_bag" in name]
    assert torch.float64 not in {tensor.dtype for tensor in inputs.values()}


def test_letter_encoder_ignores_the_order_of_inner_letters_only(tokenizer):
    encoder = untrained(tokenizer, token_encoder="letters").encoder
    word, shuffled, other_end = encoder(torch.tensor([[4, 5, 6, 7, 0], [4, 6, 5, 7, 0], [4, 5, 7, 6, 0]]))
    assert torch.allclose(word, shuffled)
    assert not torch.allclose(word, other_end)


def test_global_attention_refuses_an_overlong_line(tokenizer):
    denoise = pipeline("text-denoising", model=untrained(tokenizer, context="global_attention"), tokenizer=tokenizer)
    with pytest.raises(ValueError, match=f"at most {MAX_GLOBAL_TOKENS} tokens"):
        denoise("fromaje " * (MAX_GLOBAL_TOKENS + 1))


def test_unknown_context_is_refused():
    with pytest.raises(ValueError, match="context to be one of"):
        FiroConfig(context="lstm")
