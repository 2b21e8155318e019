"""The folders format_N/ were saved by the releases that introduced those formats. They must never be saved again."""

import json
import runpy
from pathlib import Path

import pytest
from transformers import pipeline

import hf_firo
from hf_firo.model.conversion import FORMAT_VERSION

HERE = Path(__file__).parent
PIN = runpy.run_path(str(HERE / "pin.py"))
OLD = [f"format_{version}" for version in range(1, FORMAT_VERSION)]
MODELS = {name: str(HERE / name) for name in OLD} | {"built_in": hf_firo.DEFAULT_MODEL}


def check(denoise, model, options):
    rows = map(json.loads, (HERE / f"{model}.jsonl").read_text("utf-8").splitlines())
    pinned = [row for name, row in rows if name == options]
    outputs = PIN["outputs"](denoise, PIN["OPTIONS"][options])
    for text, got, expected in zip(PIN["TEXTS"], outputs, pinned, strict=True):
        assert got == [pytest.approx(fix, abs=2e-3) for fix in expected], text


@pytest.fixture(scope="module", params=MODELS)
def loaded(request):
    return pipeline("text-denoising", model=MODELS[request.param]), request.param


@pytest.mark.parametrize("options", PIN["OPTIONS"])
def test_outputs_and_scores_are_as_pinned(loaded, options):
    check(*loaded, options)


@pytest.mark.parametrize("model", OLD)
def test_an_old_model_that_is_saved_again_has_the_current_format_and_stays_the_same(tmp_path, model):
    pipeline("text-denoising", model=MODELS[model]).save_pretrained(tmp_path)
    for name in ("config.json", "tokenizer_config.json"):
        assert json.loads((tmp_path / name).read_text())["format_version"] == FORMAT_VERSION
    for options in ("between", "attack"):
        check(hf_firo.Denoiser(tmp_path), model, options)
