from dataclasses import replace

import datasets
import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from hf_firo.baselines import RobEn
from hf_firo.data.labelled_files import Example
from hf_firo.experiments import fine_tuning
from hf_firo.experiments.backbones import Classifier
from hf_firo.experiments.intervals import interval, resampled_sums
from hf_firo.experiments.outcomes import outcomes
from hf_firo.experiments.search import search
from hf_firo.experiments.settings import PRESETS
from hf_firo.experiments.tagger import Tagger
from hf_firo.experiments.task_models import TaskModels
from hf_firo.experiments.tasks import Task, load_task
from hf_firo.hardening import loop

PAIR = Example(("the whole story, it is told well", "nobody really minds"), 1)


def new(kind, folder, **options):
    torch.manual_seed(0)
    return kind(kind.auto_class.from_pretrained(folder, **options), AutoTokenizer.from_pretrained(folder))


def test_the_defaults_are_the_papers():
    paper = PRESETS["paper"]
    assert (paper.backbone, paper.epochs, paper.learning_rate, paper.batch_size) == (
        "google-bert/bert-base-uncased",
        3,
        2e-5,
        8,
    )


def test_each_level_edits_one_more_word_and_a_deep_search_holds_the_shallow_one(tiny_backbone):
    classifier = new(Classifier, tiny_backbone)
    deep, shallow = search(classifier, None, [PAIR, PAIR], [20, 3], 5, 0)
    clean = " ".join(PAIR.texts).split()
    changed = [sum(a != b for a, b in zip(clean, " ".join(texts).split(), strict=True)) for texts in deep]
    assert changed == list(range(9))
    assert shallow == deep[:4]


def test_the_inner_attack_makes_only_edits_that_roben_undoes(tiny_backbone):
    example = Example(("it's a well-made story, and nobody minds", "U.S.A. won"), 1)
    words = ["it", "s", "a", "well", "made", "story", "and", "nobody", "minds", "u", "won"]
    roben, classifier = RobEn.fit(dict.fromkeys(words, 1)), new(Classifier, tiny_backbone)
    [inner], [anywhere] = (search(classifier, None, [example], [20], 5, 0, inner=inner) for inner in (True, False))
    assert len(set(inner)) == 8
    assert set(classifier.inputs(inner, roben)) == {example.texts}
    assert set(classifier.inputs(anywhere, roben)) != {example.texts}


def test_an_example_that_fails_once_stays_failed(sentiment):
    classifier, example = Classifier(sentiment.model, sentiment.tokenizer), Example(("great",), 1)
    table = outcomes(classifier, None, [example] * 2, [[("great",), ("awful",), ("great",)], [("great",)]], 2)
    assert table[..., 0].tolist() == [[1, 0, 0], [1, 1, 1]]


def test_answers_are_cached_by_what_the_model_reads(tiny_backbone, denoise):
    classifier, calls = new(Classifier, tiny_backbone), []
    classifier.model.register_forward_hook(lambda _, __, output: calls.append(len(output.logits)))
    for _ in range(2):
        classifier.logits(classifier.inputs([("I recieved it",), ("I received it",), ("I receivde it",)], denoise))
    assert calls == [1]


def test_tags_stay_with_their_words_through_splits_and_joins(tiny_backbone, denoise):
    [words] = Tagger.inputs([("I saw alot of the govern ment , teh end",)], denoise)
    assert words == ("I", "saw", "a lot", "of", "the", "government", "", ",", "the", "end")
    tagger = new(
        Tagger, tiny_backbone, id2label={0: "O", 1: "B-ORG", 2: "I-ORG"}, label2id={"O": 0, "B-ORG": 1, "I-ORG": 2}
    )
    tagger.model.classifier.bias.data[1] = 100
    [logits] = tagger.logits([words])
    assert logits.argmax(1).tolist() == [1] * 6 + [2] + [1] * 3
    assert tagger.counts(logits, ("O",) * 5 + ("B-ORG", "I-ORG") + ("O",) * 3) == (1, 9, 1)


def test_fine_tuning_resumes_to_the_same_weights(tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    rows = [(f"text {number}",) for number in range(16)], [0, 1] * 8, replace(PRESETS["paper"], learning_rate=0.01)
    whole, broken, resumed = (new(Classifier, tiny_backbone) for _ in range(3))
    fine_tuning.fine_tune(whole, *rows, tmp_path / "whole")
    steps, loss = iter(range(3)), broken.loss
    broken.loss = lambda *batch: (next(steps), loss(*batch))[1]
    with pytest.raises(StopIteration):
        fine_tuning.fine_tune(broken, *rows, tmp_path / "broken")
    fine_tuning.fine_tune(resumed, *rows, tmp_path / "broken")
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_a_backbone_saved_in_bf16_is_fine_tuned_in_full_precision(tiny_backbone, tmp_path):
    half = new(Classifier, tiny_backbone, dtype=torch.bfloat16)
    half.save(tmp_path / "half")
    settings = replace(PRESETS["paper"], backbone=str(tmp_path / "half"), epochs=1)
    rows = [Example((f"text {number}",), number % 2) for number in range(16)]
    tuned = TaskModels(Task("sst2", rows, rows), settings, tmp_path / "cache", torch.device("cpu")).fine_tuned()
    # Near 1, a step of 2e-5 is below what bf16 can hold.
    assert (tuned.model.bert.embeddings.LayerNorm.weight != 1).all()


def test_fine_tuning_that_diverges_is_an_error(tiny_backbone, tmp_path):
    rows = [(f"text {number}",) for number in range(16)], [0, 1] * 8, replace(PRESETS["paper"], learning_rate=4e9)
    with pytest.raises(ValueError, match="diverged"):
        fine_tuning.fine_tune(new(Classifier, tiny_backbone), *rows, tmp_path / "checkpoint")


def test_the_interval_of_a_share_is_the_textbook_one():
    figure, low, high = interval(resampled_sums(np.arange(400) < 320) / 400)
    assert (figure, low, high) == pytest.approx((0.8, 0.8 - 0.0392, 0.8 + 0.0392), abs=0.004)


def test_without_a_folder_the_data_comes_from_the_hub_by_name(monkeypatch):
    tags = datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER"]))
    entities = datasets.Dataset.from_dict({"tokens": [["Ada", "left"], []], "ner_tags": [[1, 0], []]})
    pairs = datasets.Dataset.from_dict({"premise": ["a"], "hypothesis": ["b"], "label": [2]})
    hub = {("eriktks/conll2003", split): entities.cast_column("ner_tags", tags) for split in ("train", "test")}
    hub |= {("nyu-mll/glue", "mnli", split): pairs for split in ("train", "validation_matched")}
    monkeypatch.setattr(datasets, "load_dataset", lambda *names, split, revision=None: hub[*names, split])
    assert load_task("mnli", None).evaluation == [Example(("a", "b"), 2)]
    assert load_task("conll2003", None).evaluation == [Example(("Ada left",), ("B-PER", "O"))]
