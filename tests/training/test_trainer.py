import json
import os
import subprocess
import sys
import time

import datasets
import pytest
import torch
from safetensors.torch import load_file
from transformers import pipeline

from hf_firo import FiroTokenizer
from hf_firo.cli import main
from hf_firo.training import word_selection
from hf_firo.training.recipe import load_recipe
from hf_firo.training.trainer import train

SMALL = ["--cpu", "--epochs", "8", "--set", "model.embedding_size=16", "--set", "checkpoint_steps=10"]
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


def command(corpus, output, *launcher):
    return [sys.executable, *launcher, "-m", "hf_firo", "train", str(corpus), "--output", str(output), *SMALL]


def repaired(folder, text):
    return pipeline("text-denoising", model=str(folder))(text)[0]["denoised_text"]


def report(folder):
    return json.loads((folder / "training.json").read_text())


@pytest.fixture(scope="module")
def one_process(french_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    subprocess.run(command(french_corpus, folder), check=True, env=ONE_THREAD)
    return folder


def test_model_repairs_accented_words(french_model):
    assert repaired(french_model, "Le garcon préfere le gâteua.") == "Le garçon préfère le gâteau."
    assert repaired(french_model, "MON ÉLÈEV GOÛTE LA CRME.") == "MON ÉLÈVE GOÛTE LA CRÈME."
    assert report(french_model)["held_out"]["attack_f1"] > 85


def test_two_processes_learn_what_one_does(french_corpus, one_process, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc_per_node", "2", "--master_addr", "127.0.0.1"]
    subprocess.run(command(french_corpus, tmp_path, *launcher), check=True, env=ONE_THREAD)
    assert (report(one_process)["processes"], report(tmp_path)["processes"]) == (1, 2)
    one, two = (load_file(folder / "model.safetensors") for folder in (one_process, tmp_path))
    torch.testing.assert_close(two, one, atol=1e-3, rtol=0)


def test_killed_run_resumes_to_the_same_weights(french_corpus, one_process, tmp_path, capsys):
    output, checkpoint = tmp_path / "model", tmp_path / "model.partial/checkpoint.safetensors"
    with subprocess.Popen(command(french_corpus, output), env=ONE_THREAD) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.01)
        process.kill()
    assert not output.exists()
    done = int(load_file(checkpoint)["step"])

    assert main(["train", str(french_corpus), "--output", str(output), *SMALL, "--seed", "1"]) == 1
    assert "unfinished run with other settings" in capsys.readouterr().err

    resumed = subprocess.run(command(french_corpus, output), check=True, env=ONE_THREAD, capture_output=True, text=True)
    assert f" {done}/" in resumed.stderr
    assert " 0/" not in resumed.stderr.partition("training")[2].partition("\n")[0]
    assert not checkpoint.parent.exists()
    for name in ("model.safetensors", "tables.safetensors"):
        assert (output / name).read_bytes() == (one_process / name).read_bytes()


def test_seed_changes_the_weights(train_french):
    one, other = (load_file(train_french(seed=seed, epochs=0.1) / "model.safetensors") for seed in (0, 1))
    assert not torch.equal(one["word_embeddings.weight"], other["word_embeddings.weight"])


@pytest.mark.parametrize("context", ["weighted", "none", "local_attention", "global_attention"])
def test_the_papers_model_and_its_ablations_learn(french_corpus, tmp_path, context):
    model = {"context": context, "embedding_size": 32}
    train(
        load_recipe("paper", corpus=[str(french_corpus)], model=model, epochs=2, learning_rate=0.01), tmp_path, cpu=True
    )
    # Two edits put a word outside every cluster, so it passes through.
    assert repaired(tmp_path, "Le boulnager apporte le déjeunr frmoaeg.") == "Le boulanger apporte le déjeuner frmoaeg."


def test_optional_lists_are_used(train_french, tmp_path):
    (tmp_path / "words").write_text("pamplemousse\n")
    (tmp_path / "counts").write_text("framboise 10\nle 900\n")
    (tmp_path / "pairs").write_text("gato\tgâteau\n", encoding="utf-8")
    lists = {"word_lists": "words", "word_frequencies": "counts", "misspellings": "pairs"}
    folder = train_french(**{setting: [str(tmp_path / name)] for setting, name in lists.items()})
    assert {"pamplemousse", "framboise"} <= FiroTokenizer.from_pretrained(folder).get_vocab().keys()
    assert repaired(folder, "Le garçon apporte le gato chaque matin.") == "Le garçon apporte le gâteau chaque matin."


def test_training_from_a_dataset(french_corpus, tmp_path, capsys):
    lines = french_corpus.read_text("utf-8").splitlines()
    datasets.Dataset.from_dict({"phrase": [None, *lines]}).to_parquet(tmp_path / "data/train.parquet")
    arguments = [
        "train",
        "--dataset",
        str(tmp_path / "data"),
        "--output",
        str(tmp_path / "model"),
        "--cpu",
        "--epochs",
        "1",
    ]
    assert main(arguments) == 1
    assert "--text-column" in capsys.readouterr().err
    assert main([*arguments, "--text-column", "phrase"]) == 0
    assert report(tmp_path / "model")["corpus_lines"] == len(lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either text files or a dataset"),
        (["missing.txt"], "missing.txt"),
        (["short.txt"], "at least 200 lines, got 1"),
        (["short.txt", "--set", "epoch=2"], "Unknown settings ['epoch']"),
        (["short.txt", "--set", "model.width=2"], "Unknown settings ['width']"),
        (["short.txt", "--set", 'min_count="2"'], "got `str` for the setting min_count"),
        (["short.txt", "--epochs", "0"], "> 0.0 for the setting epochs"),
        (["short.txt", "--epochs", "inf"], "for the setting epochs, which is inf"),
        (["short.txt", "--set", "ngram_megabytes=1e308"], "for the setting ngram_megabytes"),
        (["short.txt", "--set", 'habits=[["(", "", 0.1]]'], "regular expression"),
        (["short.txt", "--set", r"habits=[['a', '\g<name>', 0.1]]"], "regular expression"),
        (["short.txt", "--set", 'habits=[["a", "", nan]]'], "for the setting habits"),
        (["short.txt", "--set", 'encoding="utf-9"'], "Expected an encoding"),
        (["short.txt", "--set", 'encoding="hex"'], "Expected an encoding"),
        (["short.txt", "--set", "model=3"], "model to be a table"),
        (["short.txt", "--set", "model.hidden_size=-1"], ">= 1 for the setting model.hidden_size"),
        (["short.txt", "--word-frequencies", "wordfreq:xx"], "wordfreq's languages"),
        (["--recipe", "english"], "--data"),
        (["short.txt", "--output", "."], "new or empty output folder"),
    ],
)
def test_bad_runs_are_refused_and_write_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.txt").write_text("One line.\n")
    assert main(["train", "--cpu", "--output", "model", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["short.txt"]


def test_a_folder_that_no_run_made_is_left_alone(french_corpus, tmp_path, capsys):
    thesis = tmp_path / "m.partial/thesis.txt"
    thesis.parent.mkdir()
    thesis.write_text("years of work")
    assert main(["train", str(french_corpus), "--output", str(tmp_path / "m"), "--cpu", "--epochs", "0.1"]) == 1
    assert "not from `firo train`" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == [thesis.parent, thesis]


@pytest.mark.parametrize("learning_rate", [30, 1e6])
def test_a_diverged_run_is_an_error_and_leaves_nothing(french_corpus, tmp_path, learning_rate):
    recipe = load_recipe(corpus=[str(french_corpus)], learning_rate=learning_rate, epochs=0.3, context_epochs=0.1)
    with pytest.raises(ValueError, match="diverged"):
        train(recipe, tmp_path / "model", cpu=True)
    assert not any(tmp_path.iterdir())


def test_a_vocabulary_past_the_limit_is_refused_not_cut(train_french, monkeypatch):
    monkeypatch.setattr(word_selection, "MAX_VOCABULARY", 20)
    with pytest.raises(ValueError, match="at most 20 words"):
        train_french(epochs=0.1)


def test_all_files_of_a_trained_model_have_one_mode(french_model, french_corpus):
    assert {path.stat().st_mode for path in french_model.iterdir()} == {french_corpus.stat().st_mode}
