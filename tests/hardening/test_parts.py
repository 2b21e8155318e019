from random import Random

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, FNetConfig, GPT2Config

import hf_firo
from hf_firo.hardening import loop
from hf_firo.hardening.blending import usual_blend
from hf_firo.hardening.encoding import Encoder, fitted_tokenizer
from hf_firo.hardening.feeding import feed
from hf_firo.hardening.hard_edits import HardEdits
from hf_firo.hardening.lessons import Lessons
from hf_firo.hardening.pieces import Pieces
from hf_firo.hardening.settings import chosen_attacks
from hf_firo.hardening.sway import Sway, keys_of

TEXTS = [
    ("a",),
    ("the whole story is told well",),
    ("it is",),
    ("so is this",),
    ("it was",),
    ("the story is told well",),
]


@pytest.mark.parametrize("kind", ["bert", "reads its padding", "has no padding"])
def test_batches_give_each_text_the_logits_that_it_has_alone(tiny_backbone, kind):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    if kind == "bert":
        model = AutoModelForSequenceClassification.from_pretrained(tiny_backbone)
    else:
        fnet = FNetConfig(hidden_size=8, intermediate_size=8, num_hidden_layers=1)
        config = fnet if kind == "reads its padding" else GPT2Config(n_embd=8, n_layer=1, n_head=1)
        model, tokenizer.model_input_names = AutoModelForSequenceClassification.from_config(config), ["input_ids"]
    encoder, rows = Encoder(model.eval(), tokenizer), [5, 0, 1, 2, 4, 3]
    alone = torch.cat([model(**tokenizer(*TEXTS[row], return_tensors="pt")).logits for row in rows])
    torch.testing.assert_close(encoder.logits(model, encoder(TEXTS), rows), alone)


def test_hard_edits_are_few_and_hold_those_that_make_other_words(tmp_path):
    found = HardEdits(hf_firo.Denoiser(noise="attack"), "abcdefghijklmnopqrstuvwxyz", tmp_path / "store")
    edits = found.of(["wonderful", "not"])
    assert len(edits["wonderful"]) < 30
    assert {"now", "hot", "no"} <= set(edits["not"])
    assert HardEdits(None, "", tmp_path / "store").of(["not"]) == {"not": edits["not"]}


def test_long_texts_are_cut_into_pieces_that_cover_them_and_pairs_stay_whole():
    words = [f"word{number}" for number in range(40)]
    pieces = [text for _, (text,) in Pieces([(" ".join(words),)]).draw(3000, Random(0))]
    assert {len(piece.split()) for piece in pieces} == {*range(4, 15), 40}
    assert {word for piece in pieces if len(piece) < 100 for word in piece.split()} == set(words)
    pair = " ".join(words), "and a second text"
    assert set(Pieces([pair]).draw(300, Random(0))) == {(0, pair)}


@pytest.mark.parametrize(("attacks", "most_words"), [(["disguises", "several"], 8), (["disguises"], 1)])
def test_crowded_lessons_disguise_many_words_only_where_several_may_change(tiny_backbone, attacks, most_words):
    pieces, tokenizer = Pieces([("the whole story is told well " * 9,)]), AutoTokenizer.from_pretrained(tiny_backbone)
    encoder = Encoder(AutoModelForSequenceClassification.from_pretrained(tiny_backbone), tokenizer)
    batch = Lessons(pieces, None, None, None, None, encoder, chosen_attacks(attacks), 200, 0, crowded=1.0)[0]
    assert {lesson.edited_words for lesson in batch.lessons} == {most_words}
    assert max(len({edit.word for edit in lesson.edits}) for lesson in batch.lessons) >= 8


def test_a_new_batch_is_followed_by_repeats_of_earlier_ones():
    assert list(feed(range(100), range(1, 9, 2), 1, 0)) == [1, 3, 5, 7]
    fed = list(feed(range(100), range(20), 3, 0))
    assert fed[::3] == list(range(20))
    assert len(fed) == 60 and all(batch <= step // 3 for step, batch in enumerate(fed))
    assert fed != sorted(fed)


def test_tries_go_to_the_words_that_have_hurt():
    sway, keys = Sway(0), keys_of([("it is so good",), ("it is to good",), ("it is no good",), ("it is do good",)], 1)
    for _ in range(20):
        for own, harm in zip(keys, (0.01, 1, 0.01), strict=True):
            sway.note(own, harm)
    assert sway.likeliest(keys_of([("go on",), ("do on",), ("to on",), ("no on",)], 1), 1) == [2]


def test_the_schedule_and_the_end_follow_the_clock_across_an_interruption(tmp_path, monkeypatch):
    model, clock, weights = torch.nn.Linear(1, 1, bias=False), [0.0], []
    monkeypatch.setattr(loop, "monotonic", lambda: clock[0])

    def loss(_):
        clock[0] += 50
        weights.append(model.weight.item())
        return model.weight.sum()

    plan = loop.Plan(0.001, steps=10**6, seconds=1010)
    with pytest.raises(StopIteration):
        loop.fine_tune(model, loss, lambda _: range(10), plan, tmp_path / "checkpoint")
    assert loop.fine_tune(model, loss, lambda step: range(step, 10**6), plan, tmp_path / "checkpoint") == (20, 1000)
    assert weights[-2] - weights[-1] < 0.2 * (weights[2] - weights[3])


def test_only_a_short_run_is_blended_with_the_original():
    assert [usual_blend(steps) for steps in (1, 250, 500, 9000)] == [0.5, 0.75, 1, 1]


@pytest.mark.parametrize(("kind", "has_types"), [("distilbert", False), ("bert", True)])
def test_a_saved_tokenizer_gives_token_types_only_to_a_model_that_reads_them(tiny_backbone, tmp_path, kind, has_types):
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    config = AutoConfig.for_model(kind, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, vocab_size=8)
    fitted_tokenizer(tokenizer, AutoModelForSequenceClassification.from_config(config)).save_pretrained(tmp_path)
    assert ("token_type_ids" in AutoTokenizer.from_pretrained(tmp_path)("good")) == has_types
    assert "token_type_ids" in tokenizer("good")
