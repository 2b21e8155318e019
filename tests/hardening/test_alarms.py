from dataclasses import replace

import pytest
import torch
from transformers import pipeline

from hf_firo.hardening.alarms import Alarms
from hf_firo.hardening.encoding import Encoder
from hf_firo.hardening.lessons import Batch, Lesson, Lessons
from hf_firo.hardening.objective import Objective
from hf_firo.hardening.pieces import Pieces
from hf_firo.noise.edited_texts import Edit, find_words

NEGATIVE, POSITIVE = 0, 1


@pytest.fixture(scope="module")
def model_and_lessons(brittle, reviews):
    own = pipeline("text-classification", model=str(brittle))
    pieces = Pieces([(text,) for text in reviews[0]])
    return own.model, Lessons(pieces, None, None, None, None, Encoder(own.model, own.tokenizer), (), 40, 0)


def test_rare_classes_and_each_of_several_labels_are_alarms(model_and_lessons, reviews):
    model, lessons = model_and_lessons
    mostly_kind = [
        (text,) for number, (text, label) in enumerate(zip(*reviews, strict=True)) if label == POSITIVE or number < 20
    ]
    assert Alarms.of(model, lessons, False).classes == []
    assert Alarms.of(model, replace(lessons, pieces=Pieces(mostly_kind)), False).classes == [NEGATIVE]
    assert Alarms.of(model, lessons, True).classes == [NEGATIVE, POSITIVE]


def loss_of_edit(model_and_lessons, before, after, alarms, multi_label=False):
    """Of the original, so the clean text adds nothing."""
    model, lessons = model_and_lessons
    texts, read = (f"the film was {before}",), (f"the film was {after}",)
    first, *_, last = find_words(texts)[3:]
    edit = Edit(first._replace(text=texts[0][first.start : last.end]), after)
    batch = Batch(
        [Lesson(texts, None, [texts, read], [edit], 1)], lessons.encoder([texts]), lessons.encoder([texts, read])
    )
    with torch.no_grad():
        return Objective(model, model, lessons, multi_label, None, alarms)(batch).item()


def test_an_edit_may_raise_an_alarm_but_not_silence_one(model_and_lessons):
    kind, harsh = "good and fine", "bad and dull"
    assert loss_of_edit(model_and_lessons, kind, harsh, []) > 1
    assert loss_of_edit(model_and_lessons, kind, harsh, [NEGATIVE]) == pytest.approx(0, abs=1e-3)
    assert loss_of_edit(model_and_lessons, harsh, kind, [NEGATIVE]) > 1


def test_of_several_labels_only_the_lost_one_counts(model_and_lessons):
    both, lost = (
        loss_of_edit(model_and_lessons, "good and fine", "bad and dull", alarms, multi_label=True)
        for alarms in ([], [NEGATIVE, POSITIVE])
    )
    assert 0.2 * both < lost < 0.8 * both
