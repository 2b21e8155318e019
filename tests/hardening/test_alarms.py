import json
from dataclasses import replace
from random import Random

import pytest
import torch
from transformers import pipeline

import hf_firo
from hf_firo.hardening.alarms import Alarms
from hf_firo.hardening.encoding import Encoder
from hf_firo.hardening.hardening import harden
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


@pytest.fixture(scope="module")
def mostly_kind(reviews):
    rows = enumerate(zip(*reviews, strict=True))
    return [(text,) for number, (text, label) in rows if label == POSITIVE or number < 20]


def test_rare_classes_and_each_of_several_labels_are_alarms(model_and_lessons, mostly_kind):
    model, lessons = model_and_lessons
    assert Alarms.of(model, lessons, False).classes == []
    assert Alarms.of(model, replace(lessons, pieces=Pieces(mostly_kind)), False).classes == [NEGATIVE]
    assert Alarms.of(model, lessons, True).classes == [NEGATIVE, POSITIVE]


def loss_of_edit(model_and_lessons, before, after, alarms, multi_label=False, label=None):
    """Of the original, so the clean text adds nothing."""
    model, lessons = model_and_lessons
    texts, read = (f"the film was {before}",), (f"the film was {after}",)
    first, *_, last = find_words(texts)[3:]
    edit = Edit(first._replace(text=texts[0][first.start : last.end]), after)
    batch = Batch(
        [Lesson(texts, label, [texts, read], [edit], 1)], lessons.encoder([texts]), lessons.encoder([texts, read])
    )
    with torch.no_grad():
        return Objective(model, model, lessons, multi_label, None, alarms)(batch).item()


def test_an_edit_may_raise_an_alarm_but_not_silence_one(model_and_lessons):
    kind, harsh = "good and fine", "bad and dull"
    assert loss_of_edit(model_and_lessons, kind, harsh, []) > 1
    assert loss_of_edit(model_and_lessons, kind, harsh, [NEGATIVE]) == pytest.approx(0, abs=1e-3)
    assert loss_of_edit(model_and_lessons, harsh, kind, [NEGATIVE]) > 1


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_false_alarm_that_a_label_denies_is_not_kept_for_the_edit(model_and_lessons, multi_label):
    lesson = {"multi_label": multi_label, "label": frozenset([POSITIVE])}
    plain, detecting = (
        loss_of_edit(model_and_lessons, "bad and dull", "dull and bad", alarms, **lesson) for alarms in ([], [NEGATIVE])
    )
    assert detecting == pytest.approx(plain) and plain > 1


def test_of_several_labels_only_the_lost_one_counts(model_and_lessons):
    both, lost = (
        loss_of_edit(model_and_lessons, "good and fine", "bad and dull", alarms, multi_label=True)
        for alarms in ([], [NEGATIVE, POSITIVE])
    )
    assert 0.2 * both < lost < 0.8 * both


def test_the_few_alarming_pieces_are_found_and_drawn_often(model_and_lessons, mostly_kind, reviews):
    model, lessons = model_and_lessons
    harsh = {(text,) for text, label in zip(*reviews, strict=True) if label == NEGATIVE} & set(mostly_kind)
    found = Alarms([NEGATIVE], False).pieces(model, replace(lessons, pieces=Pieces(mostly_kind)), 60)
    assert {texts for _, texts in found} <= harsh and len(found) > 0.7 * len(harsh)
    drawn = [texts in harsh for _, texts in Pieces(mostly_kind, found).draw(3000, Random(0))]
    assert len(harsh) / len(mostly_kind) < 0.1 < 0.35 < sum(drawn) / len(drawn)


def test_a_detector_gets_no_mask_that_hides_its_alarms(model_and_lessons):
    class Spotter(Alarms):
        def _raised(self, words, _, examples):
            return [any(word in text for word in words) for (text,) in examples]

    lessons = replace(model_and_lessons[1], denoiser=hf_firo.Denoiser(noise="attack"), mask="[MASK]")
    alarms, pieces = Spotter([NEGATIVE], False), [(0, (f"part {number} was dull and bad",)) for number in range(200)]
    assert alarms.are_hidden_by_mask(["dull"], lessons, pieces)
    assert not alarms.are_hidden_by_mask(["dull", "[MASK]"], lessons, pieces)
    # With nothing to try it on, only a model that detects nothing gets the mask.
    assert alarms.are_hidden_by_mask([], lessons, [])
    assert not Spotter([], False).are_hidden_by_mask([], lessons, [])


def test_the_card_says_when_a_detector_has_lost_its_alarms(brittle, reviews, mostly_kind, tmp_path):
    texts = [text for (text,) in mostly_kind]
    harsh = [text for text, label in zip(*reviews, strict=True) if label == NEGATIVE and text not in texts][:8]
    options = {"epochs": 5, "learning_rate": 0.01, "batch_words": 40, "attacks": "invisible", "mask": False}
    options |= {"blend": 1}
    harden(brittle, texts, tmp_path, labels=[POSITIVE] * len(texts), held_out=[*harsh, *texts[:2]], **options)
    clean = json.loads((tmp_path / "hardening.json").read_text())["alarms"]["measures"]["clean"]
    assert (clean["scores"]["Before"]["value"], clean["scores"]["After"]["value"]) == (100, 0)
    assert "misses more of what the original detects" in (tmp_path / "README.md").read_text(encoding="utf-8")
