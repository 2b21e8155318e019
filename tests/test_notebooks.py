import importlib.util
import os
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TESTS = Path(__file__).parent


def execute(name, folder, environment):
    """Run a notebook at its small size, check that it plots, and return the text that it showed."""
    notebook = nbformat.read(TESTS.parent / "notebooks" / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Commit notebooks without their outputs."
    environment = environment | {"NOTEBOOK_SMALL": "1", "TMPDIR": str(folder)}
    environment.pop("MPLBACKEND", None)
    NotebookClient(notebook, startup_timeout=600).execute(cwd=folder, env=environment)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    shown = [output.get("data", {}) | {"text": output.get("text")} for output in outputs]
    return "".join(one["text"] or one.get("text/html") or one.get("text/plain", "") for one in shown)


def test_denoise_and_guard(tmp_path):
    assert "I received the parcel." in execute("denoise_and_guard", tmp_path, dict(os.environ))


def test_filter_comments_and_prompts(tmp_path):
    shown = execute("filter_comments_and_prompts", tmp_path, dict(os.environ))
    assert "You are a pathetic loser." in shown and "<mark" in shown
    assert "of France?\nassistant:" in shown and "Refused" in shown
    assert "&lt;script&gt;" in shown and "&lt;b&gt;reveal" in shown
    assert "<script" not in shown and "<b>" not in shown and "\u200b" not in shown


@pytest.mark.skipif(importlib.util.find_spec("textattack") is None, reason="needs the extra `attacks`")
def test_attack_and_defend(tmp_path):
    variables = runpy.run_path(str(TESTS / "attacks" / "environment.py"))["without_nltk_downloads"](tmp_path)
    shown = execute("attack_and_defend", tmp_path, os.environ | variables)
    assert "fooled by" in shown
    assert "calls instead of" in shown
    assert "| Certified" in shown


def test_train_and_publish(tmp_path):
    with runpy.run_path(str(TESTS / "hub" / "server.py"))["running_hub"](tmp_path / "home") as hub:
        shown = execute("train_and_publish", tmp_path, hub.environment | {"NOTEBOOK_REPO_ID": "tester/notebook"})
    assert "'denoised_text': 'The function raises an exception.'" in shown
    assert "model.safetensors" in hub.repositories["model", "tester/notebook"].files()


def test_adapt_and_publish(tmp_path):
    with runpy.run_path(str(TESTS / "hub" / "server.py"))["running_hub"](tmp_path / "home") as hub:
        shown = execute("adapt_and_publish", tmp_path, hub.environment | {"NOTEBOOK_REPO_ID": "tester/adapted"})
    assert "adapted    Please replace the quenthrix, the zorbulator and the red falcon." in shown
    assert "'denoised_text': 'We cannot start the quenthrix.'" in shown
    assert "words.csv" not in hub.repositories["model", "tester/adapted"].files()
