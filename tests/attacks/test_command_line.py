import csv
import json
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

pytest.importorskip("textattack")

from textattack.commands import textattack_cli

from hf_firo import guard
from hf_firo.attacks import command_line, read_examples
from hf_firo.cli import main

TAGGER = "dslim/bert-base-NER"


@pytest.fixture
def textattack_file(capsys):
    assert main(["attack", "--print-path"]) == 0
    return capsys.readouterr().out.strip()


@pytest.fixture
def data(tmp_path):
    def write(*rows):
        (tmp_path / "data.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(tmp_path / "data.jsonl")

    return write


def stock_arguments(model, file, recipe, samples):
    files = ["--attack-from-file", f"{file}^{recipe}", "--dataset-from-file", f"{file}^{samples}"]
    return ["attack", "--model-from-huggingface", model, *files, "--num-examples", "1"]


def test_textattacks_own_command_in_a_new_process(textattack_file, classifier_name, textattack_environment, tmp_path):
    arguments = stock_arguments(classifier_name, textattack_file, "black_box", "reviews")
    command = [sys.executable, "-m", "textattack", *arguments]
    done = subprocess.run(command, env=textattack_environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "(surrogate):  UntargetedClassification" in done.stdout and "Accuracy under attack" in done.stdout


@pytest.mark.parametrize(
    ("recipe", "shown"),
    [
        ("white_box", "(surrogate):  None"),
        ("undefended", "WordSwapTypo"),
        ("disguise", "'hidden', 'mixed']"),
        ("disguise_leet", "(kinds):  ['leet']"),
        ("disguise_undefended", "WordSwapDisguise"),
        ("pruthi", "WordSwapQWERTY"),
        ("deepwordbug", "GreedyWordSwapWIR"),
        ("exhaustive", "WordSwapExhaustive"),
        ("ner", "(surrogate):  EntityMismatch"),
        ("ner_undefended", "Marie Curie (PER), Warsaw (LOC), Paris (LOC) -->"),
    ],
)
def test_the_other_recipes_of_that_file(recipe, shown, textattack_file, classifier_name, monkeypatch, capsys):
    model, samples = (TAGGER, "entities") if recipe.startswith("ner") else (classifier_name, "reviews")
    arguments = stock_arguments(model, textattack_file, recipe, samples)
    monkeypatch.setattr(sys, "argv", ["textattack", *arguments, "--query-budget", "3"])
    textattack_cli.main()
    out = capsys.readouterr().out
    assert shown in out and "Attack Results" in out and ("Entity F1" in out) == recipe.startswith("ner")


def test_firo_attack_takes_d_the_seed_and_the_denoiser(classifier_name, data, tmp_path):
    text = "a truly wonderful and moving film"

    def attacked(*flags):
        log = tmp_path / "log.csv"
        common = ["--model-from-huggingface", classifier_name, "--data", data({"sentence": text, "label": 1})]
        assert main(["attack", *common, "--log-to-csv", str(log), "--csv-coloring-style", "plain", *flags]) == 0
        with log.open() as file:
            [row] = csv.DictReader(file)
        return row["perturbed_text"], int(row["num_queries"])

    bare, queries = attacked("-D", "1", "--denoiser", "none")
    assert queries == 1 + 4 and sum(map(str.__ne__, text.split(), bare.split())) == 1
    assert attacked("-D", "1", "--denoiser", "none", "--seed", "1")[0] != bare
    assert attacked("-D", "1", "--noise-rate", "0.4", "--no-protect") == (bare, 1 + 1)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {"noise": "attack"}),
        ("--noise auto --no-protect", {"noise": "auto", "protect": False}),
        ("--recipe firo-disguise --noise human --noise-rate 0.2", {"noise": "human", "noise_rate": 0.2}),
    ],
)
def test_firo_attack_sets_the_denoisers_noise(flags, options, classifier_name):
    with mock.patch.object(command_line, "Denoiser", wraps=command_line.Denoiser) as load:
        assert main(["attack", "--model-from-huggingface", classifier_name, "-n", "1", "-q", "2", *flags.split()]) == 0
    load.assert_called_once_with(None, **options)


@pytest.mark.parametrize(("flags", "read"), [([], "a [MASK] film"), (["--noise", "human"], "a qzxvjkw film")])
def test_firo_attack_meets_a_saved_guard_as_it_was_saved(flags, read, sentiment, data, tmp_path):
    guard(sentiment, noise="attack", mask=True).save_pretrained(tmp_path / "safe")
    given = ["--model-from-huggingface", str(tmp_path / "safe"), "--data", data({"text": "a qzxvjkw film", "label": 1})]
    wrapper = command_line.HuggingFaceModelWrapper
    with mock.patch.object(wrapper, "__call__", autospec=True, side_effect=wrapper.__call__) as call:
        assert main(["attack", *given, "--recipe", "firo-white-box", "-q", "1", *flags]) == 0
    assert call.call_args.args[1] == [read]


def test_firo_attack_takes_the_kinds_of_disguise(classifier_name, data, tmp_path):
    text, log = "a truly wonderful and moving film", tmp_path / "log.csv"
    common = ["--model-from-huggingface", classifier_name, "--data", data({"text": text, "label": 1})]
    flags = ["--recipe", "firo-disguise", "--kinds", "spaces", "lost_spaces", "-D", "2", "--denoiser", "none"]
    assert main(["attack", *common, *flags, "--log-to-csv", str(log), "--csv-coloring-style", "plain"]) == 0
    [row] = csv.DictReader(log.read_text("utf-8").splitlines())
    assert row["perturbed_text"] != text and row["perturbed_text"].replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("recipe", "shown"),
    [("firo-ner", "Entity F1"), ("firo-exhaustive", "ExhaustiveSearch"), ("deepwordbug", "GreedyWordSwapWIR")],
)
def test_firo_attack_needs_no_file(recipe, shown, classifier_name, capsys):
    model = TAGGER if recipe == "firo-ner" else classifier_name
    assert main(["attack", "--recipe", recipe, "--model-from-huggingface", model, "-n", "1", "-q", "3"]) == 0
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Expected a model"),
        (["--model", "any", "--recipe", "typo"], "Expected a recipe out of firo-black-box"),
        (["--model", "any", "--recipe", "pruthi", "-D", "2"], "--max-words"),
        (["--model", "any", "--kinds", "leet"], "--kinds only with --recipe firo-disguise"),
        (["--model", "any", "--recipe", "firo-disguise", "--exhaustive"], "--exhaustive only with"),
        (["--model", "any", "--recipe", "firo-disguise", "--kinds", "rot13"], "Expected kinds"),
        (["--model", "any", "--data", "missing.jsonl"], "missing.jsonl"),
    ],
)
def test_bad_arguments(arguments, message, capsys):
    assert main(["attack", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_examples_from_a_file(data):
    assert read_examples(data({"question": "q", "sentence": "s", "label": 0}))[0] == (
        {"question": "q", "sentence": "s"},
        0,
    )
    assert read_examples(data({"tokens": ["Ada", "left"], "ner_tags": ["B-PER", "O"]}))[0] == (
        {"text": "Ada left"},
        "B-PER O",
    )
    for bad in ({"text": "no label"}, {"text": "a", "label": -1}, ["a", 1], {"label": 1}):
        with pytest.raises(ValueError, match="line 2"):
            read_examples(data({"text": "a", "label": 1}, bad))


def test_firo_attack_reads_a_spreadsheet_and_writes_no_formula(classifier_name, tmp_path):
    texts = ["=1+1 is a wonderful sum", "@me a naïve, dreadful film", "- a fine film", "a fine film"]
    rows = zip(texts, ["Positive", '"0"', "1.0", "1"], strict=True)
    (tmp_path / "a.csv").write_text("Review;Gold\n" + "".join(f"{text};{label}\n" for text, label in rows), "cp1252")
    model = ["--model-from-huggingface", classifier_name, "--denoiser", "none", "-D", "1"]
    data = ["--data", str(tmp_path / "a.csv"), "--encoding", "cp1252"]
    columns = ["--text-column", "review", "--label-column", "gold"]
    log = ["--log-to-csv", str(tmp_path / "log.csv"), "--csv-coloring-style", "plain"]
    assert main(["attack", *model, *data, *columns, *log]) == 0
    logged = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8").splitlines()))
    assert [row["original_text"] for row in logged] == [*(f"'{text}" for text in texts[:3]), texts[3]]
    assert [row["perturbed_text"][0] for row in logged] == [*"'''a"]
    assert [row["ground_truth_output"] for row in logged] == [*"1011"]


def test_a_label_out_of_range_is_refused(classifier_name, data, tmp_path, capsys):
    (tmp_path / "own.py").write_text(
        "from textattack.models.wrappers import ModelWrapper\n"
        "model = type('Own', (ModelWrapper,), {'__call__': lambda self, texts: [[0.1, 0.9]] * len(texts)})()"
    )
    rows = data({"text": "fine", "label": 1}, {"text": "bad", "label": 2})
    for model in (["--model-from-huggingface", classifier_name], ["--model-from-file", str(tmp_path / "own.py")]):
        assert main(["attack", *model, "--data", rows]) == 1
        assert "on line 2" in capsys.readouterr().err


def test_the_benchmark_gives_the_same_figures_from_its_cache(data, tmp_path, monkeypatch, capsys):
    rows = data({"text": "a wonderful film", "label": 1}, {"text": "a dreadful film", "label": 1})
    monkeypatch.setattr(sys, "argv", ["", rows, "--recipes", "black-box", "--cache", str(tmp_path / "cache")])
    for _ in range(2):
        runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "attacks.py"), run_name="__main__")
    figures = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert figures[:3] == figures[3:]
    assert (figures[0]["clean"], figures[0]["attacked"]) == (50, 0)
