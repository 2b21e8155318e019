"""format_1/ was trained and saved by the release that introduced that format. It must never be saved again."""

import json
import runpy
from pathlib import Path

import pytest
from transformers import pipeline

import hf_firo

HERE = Path(__file__).parent
PIN = runpy.run_path(str(HERE / "pin.py"))
MODELS = {"format_1": str(HERE / "format_1"), "built_in": hf_firo.DEFAULT_MODEL}


def check(denoise, model, options):
    rows = map(json.loads, (HERE / f"{model}.jsonl").read_text("utf-8").splitlines())
    pinned = [row for name, row in rows if name == options]
    outputs = PIN["outputs"](denoise, (PIN["OPTIONS"] | PIN["NOISES"])[options])
    for text, got, expected in zip(PIN["TEXTS"], outputs, pinned, strict=True):
        assert got == [pytest.approx(fix, abs=2e-3) for fix in expected], text


@pytest.fixture(scope="module", params=MODELS)
def loaded(request):
    return pipeline("text-denoising", model=MODELS[request.param]), request.param


@pytest.mark.parametrize("options", PIN["OPTIONS"])
def test_outputs_and_scores_are_as_pinned(loaded, options):
    check(*loaded, options)


@pytest.mark.parametrize("noise", PIN["NOISES"])
def test_each_noise_is_as_pinned(denoise, noise):
    check(denoise, "built_in", noise)


def test_a_format_1_model_that_is_saved_again_stays_the_same(tmp_path):
    pipeline("text-denoising", model=MODELS["format_1"]).save_pretrained(tmp_path)
    check(pipeline("text-denoising", model=str(tmp_path)), "format_1", "between")
