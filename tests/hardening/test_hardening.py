import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, pipeline

import hf_firo
from hf_firo.auditing.intervals import paired_gain
from hf_firo.cli import main
from hf_firo.hardening import hardening, loop
from hf_firo.hardening.card import _judgement
from hf_firo.hardening.hardening import harden
from hf_firo.hardening.objective import Objective
from hf_firo.hardening.workspace import weights_digest

QUICK = {"epochs": 0.1, "batch_words": 40, "mixed_precision": False, "mask": False, "blend": 1, "report_limit": 0.01}


def saved(folder):
    return json.loads((folder / "hardening.json").read_text())


@pytest.fixture(scope="module")
def run(brittle, reviews, tmp_path_factory):
    folder, classifier = tmp_path_factory.mktemp("run"), pipeline("text-classification", model=str(brittle))
    weights = weights_digest(classifier.model)
    options = {"epochs": 3, "learning_rate": 0.003, "batch_words": 30, "report": folder / "report.html"}
    guarded = harden(classifier, reviews[0], folder / "safe", **options, vocabulary=["zorbulate"], keep_fields=["id"])
    assert weights_digest(classifier.model) == weights
    return folder, guarded


def test_certified_agreement_rises_and_clean_answers_stay(run):
    measures = saved(run[0] / "safe")["figures"]["measures"]
    assert measures["certified"]["texts"] == 36
    assert measures["certified"]["gain"]["value"] > 20
    assert measures["clean"]["scores"]["After"]["value"] == 100
    assert "Hardening helped" in (run[0] / "safe/README.md").read_text(encoding="utf-8")


def test_the_output_is_a_guard_with_its_options_and_a_bare_model(run):
    folder, guarded = run
    assert {path.name for path in folder.iterdir()} == {"safe", "report.html"}
    assert (guarded.denoiser.options().noise, guarded.denoiser.user_words()) == ("attack", ["zorbulate"])
    assert (guarded.mask, [*guarded.keep_fields]) == (saved(folder / "safe")["training"]["mask"], ["id"])
    assert hf_firo.load_guarded(folder / "safe")("the film was supreb and fine")[0]["label"] == "positive"
    bare = pipeline("text-classification", model=str(folder / "safe"))
    assert bare("the film was awful and dull")[0]["label"] == "negative"


def test_the_benchmark_script_fails_a_wrong_answer_under_every_measure(run, monkeypatch):
    monkeypatch.syspath_prepend(benchmarks := Path(__file__).parents[2] / "benchmarks")
    script = runpy.run_path(str(benchmarks / "hardening.py"))
    rows = [(("the film was good and fine",), frozenset([label])) for label in (1, 0)]
    right, wrong = script["outcomes"](script["MEASURES"], float("inf"), (str(run[0] / "safe"), rows))
    assert right["clean"] and wrong == dict.fromkeys(script["MEASURES"], False)
    assert script["survives_disguises"](script["target_of"](str(run[0] / "safe")), *rows[0], ["invisible"])


def test_the_card_and_the_figures_hold_no_text_and_no_path(run, brittle):
    for name in ("README.md", "hardening.json"):
        text = (run[0] / "safe" / name).read_text(encoding="utf-8")
        assert not any(private in text for private in (str(brittle), "seems", "zorbulate"))


def test_a_run_that_changes_nothing_says_that_it_did_not_help(brittle, reviews, tmp_path, capsys):
    options = QUICK | {"learning_rate": 1e-9, "report_limit": 100, "held_out": reviews[0][:3]}
    harden(AutoModelForSequenceClassification.from_pretrained(brittle).train(), reviews[0], tmp_path, **options)
    assert "did not help" in capsys.readouterr().out
    assert saved(tmp_path)["training"]["texts"] == len(reviews[0]) - 3


@pytest.mark.parametrize(
    ("clean", "attacked", "judgement"),
    [
        ((0, 0), (9, 1), "Hardening helped"),
        ((0, 0), (2, 1), "could be chance"),
        ((0, 1), (0, 0), "did not help"),
        ((0, 0), (0, 9), "more harm than good"),
        ((0, 12), (2, 0), "more harm than good"),
    ],
)
def test_the_judgement_claims_no_more_than_the_intervals_show(clean, attacked, judgement):
    def measure(won, lost):
        same = [True] * (30 - won - lost)
        return {"gain": paired_gain([False] * won + [True] * lost + same, [True] * won + [False] * lost + same)}

    measures = {"clean": measure(*clean), "certified": measure(*attacked), "exhaustive": measure(*attacked)}
    assert judgement in _judgement({"measures": measures}, None)


def test_labels_win_over_the_classifiers_own_answers(brittle, reviews, tmp_path):
    texts, labels = reviews
    options = QUICK | {"epochs": 6, "learning_rate": 0.02, "batch_words": 100, "attacks": "invisible"}
    options |= {"held_out": texts[:16], "held_out_labels": labels[:16], "report_limit": 100}
    guarded = harden(brittle, texts, tmp_path, labels=[1 - label for label in labels], **options)
    assert "more harm than good" in (tmp_path / "README.md").read_text(encoding="utf-8")
    answers = guarded(["the film was superb and fine", "the film was awful and dull"])
    assert [answer["label"] for answer in answers] == ["negative", "positive"]


@pytest.mark.parametrize("problem", ["single_label_classification", "multi_label_classification"])
def test_pairs_with_several_classes_or_labels_are_learned(untrained, reviews, tmp_path, problem):
    classifier, is_multi = untrained(num_labels=3, problem_type=problem), problem.startswith("multi")
    pairs = list(zip(reviews[0][:40], reviews[0][40:80], strict=True))
    options = QUICK | {"epochs": 3, "learning_rate": 0.02, "mask": True, "attacks": ["leet", "several"]}
    guarded = harden(classifier, pairs, tmp_path, labels=[[0, 2] if is_multi else 2] * 40, **options)
    scores = guarded({"text": pairs[0][0], "text_pair": pairs[0][1]}, top_k=None)
    assert {one["label"] for one in scores if one["score"] > 0.5} == ({"LABEL_0"} if is_multi else set()) | {"LABEL_2"}
    assert guarded.mask == "[MASK]"


def test_a_run_of_few_steps_keeps_half_of_its_change(brittle, reviews, tmp_path):
    for name, blend in (("whole", 1), ("usual", None)):
        harden(brittle, reviews[0], tmp_path / name, **QUICK | {"learning_rate": 0.01, "blend": blend})
    folders = brittle, tmp_path / "whole", tmp_path / "usual"
    first, whole, usual = (load_file(folder / "model.safetensors")["classifier.weight"] for folder in folders)
    share = saved(tmp_path / "usual")["training"]["blend"]
    assert 0.5 <= share < 0.55 and not torch.allclose(whole, first, atol=1e-3)
    torch.testing.assert_close(usual - first, share * (whole - first))


def test_an_interrupted_run_goes_on_to_the_same_weights(brittle, reviews, tmp_path, monkeypatch):
    options, steps, loss = QUICK | {"tries": 1000, "learning_rate": 0.01}, [], Objective.__call__
    harden(brittle, reviews[0], tmp_path / "whole", **options)

    def counted(*arguments):
        steps.append(None)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(Objective, "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        harden(brittle, reviews[0], tmp_path / "broken", **options)
    with pytest.raises(ValueError, match="unfinished run with another"):
        harden(brittle, reviews[0][1:], tmp_path / "broken", **options)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(hardening, "before_and_after", lambda *_, **__: 1 / 0)
        harden(brittle, reviews[0], tmp_path / "broken", **options)
    assert not (tmp_path / "broken").exists()
    harden(brittle, reviews[0], tmp_path / "broken", **options)
    assert len(steps) == saved(tmp_path / "whole")["training"]["steps"] + 1
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken")))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": ["a text", "A  text", "another"]}, "at least 20 different texts"),
        ({"texts": "one text"}, "a list or one column"),
        ({"held_out": [("a", "pair")]}, "only single texts or only pairs"),
        ({"held_out_labels": [1]}, "held_out to go with"),
        ({"attacks": ["several"]}, "kinds of disguise among the attacks"),
        ({"time_limit": 0}, "for the setting time_limit"),
        ({"time_limt": 9}, "time_limt"),
        ({"report": "model/report.html"}, "outside the model's folder"),
        ({"denoiser": list}, "a denoiser of ours"),
        ({"classifier": len}, "text-classification model or pipeline"),
        ({"learning_rate": 4e9, "epochs": 1}, "diverged"),
    ],
)
def test_bad_runs_are_refused_and_leave_nothing(brittle, reviews, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ValueError, TypeError), match=message):
        harden(**{"classifier": brittle, "texts": reviews[0], "output": "model"} | QUICK | options)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["model", "model.partial"])
def test_a_folder_in_use_is_left_alone(brittle, reviews, tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "thesis.txt").write_text("years of work")
    with pytest.raises(FileExistsError, match=r"[Nn]ame another"):
        harden(brittle, reviews[0], tmp_path / "model")
    assert (tmp_path / name / "thesis.txt").read_text() == "years of work"


@pytest.fixture
def command(brittle, reviews, tmp_path):
    rows = "".join(f"{text};{label}\r\n" for text, label in zip(*reviews, strict=True))
    (tmp_path / "reviews.csv").write_text(f"Review;Label\r\n{rows}", encoding="utf-8-sig", newline="")
    arguments = ["harden", "--classifier", brittle, tmp_path / "reviews.csv", "--column", "review", "--no-mask"]
    return list(map(str, [*arguments, "--output", tmp_path / "safe", "--report-limit", "0.5", "--no-progress"]))


def test_the_command_ends_with_its_time_and_prints_the_figures(command, tmp_path, capsys):
    assert main([*command, "--time-limit", "1", "--set", "epochs=1e6"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("| Certified")
    assert saved(tmp_path / "safe")["training"]["labelled"]


def test_two_processes_share_the_steps(command, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node", "2", "--master_addr", "127.0.0.1"]
    arguments = [*launcher, "-m", "hf_firo", *command, "--set", "epochs=0.5", "--set", "workers=1", "--device", "cpu"]
    subprocess.run(arguments, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    facts = saved(tmp_path / "safe")["training"]
    assert (facts["processes"], facts["steps"]) == (2, 2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_trains_with_its_own_defaults(brittle, reviews, tmp_path):
    guarded = harden(brittle, reviews[0], tmp_path, device="cuda", epochs=6, workers=2, report_limit=1)
    facts = saved(tmp_path)["training"]
    assert (facts["device"], facts["repeats"], guarded.unguarded.device.type) == ("cuda", 3, "cuda")
