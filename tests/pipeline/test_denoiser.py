import inspect
import json
import pickle
import re
import shutil
import subprocess
import sys

import pytest
from transformers import AutoModel, AutoTokenizer, pipeline

import hf_firo
from hf_firo import Denoiser, FiroConfig, FiroForTextDenoising
from hf_firo.pipeline.denoiser import light_denoiser

TEXTS = ["I recieved teh parcel.", "", "th1s is t.e.r.r.i.b.l.e", "Teh wether was realy bda"]


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def light():
    return Denoiser()


@pytest.mark.parametrize("options", [{}, {"noise": "attack", "top_k": 2}, {"vocabulary": ["wether"]}])
def test_it_gives_the_results_of_the_pipeline(light, denoise, options):
    assert light(TEXTS, **options) == light.with_options(**options)(TEXTS) == denoise(TEXTS, **options)


def test_nothing_is_imported_before_it_is_needed():
    run("""
import contextlib, sys, hf_firo.cli
with contextlib.suppress(SystemExit):
    hf_firo.cli.main(["--help"])
assert not sys.modules.keys() & {"numpy", "hf_firo.engine"}
assert hf_firo.Denoiser()("I recieved it.")[0]["denoised_text"] == "I received it."
assert not sys.modules.keys() & {"torch", "transformers", "huggingface_hub"}
""")


@pytest.mark.parametrize("first", ["hf_firo", "transformers, hf_firo", "hf_firo.model.layers"])
def test_the_task_is_registered_in_any_order_and_prints_nothing(first):
    done = run(f"import {first}\nfrom transformers import pipeline\npipeline('text-denoising')")
    assert done.stdout + done.stderr == ""


def test_type_checkers_see_every_public_name():
    imports = re.findall(r"from hf_firo\.(\S+) import (\w+) as \2", inspect.getsource(hf_firo))
    assert {name: module for module, name in imports} == hf_firo._MODULES
    assert all(getattr(hf_firo, name) for name in hf_firo.__all__)


def test_the_light_denoiser_of_a_pipeline_has_its_options(french_model, light):
    own = light_denoiser(pipeline("text-denoising", model=str(french_model), noise="query"))
    assert pickle.loads(pickle.dumps(own)).options().noise == "query"
    assert (light_denoiser(light), light_denoiser(list)) == (light, None)


@pytest.mark.parametrize(
    "make", [Denoiser, lambda folder, **options: pipeline("text-denoising", str(folder), **options)]
)
def test_saving_keeps_every_option_and_the_report(french_model, tmp_path, make):
    options = {"noise": "attack", "noise_rate": 0.2, "threshold": 0, "top_k": 2, "protect": False}
    options |= {"ignore": [re.compile("x", re.IGNORECASE)], "reviewed": [("a", "b", False)]}
    first = make(french_model, **options)
    first.save_pretrained(tmp_path)
    for loaded in (Denoiser(tmp_path), pipeline("text-denoising", model=str(tmp_path))):
        assert loaded.options() == first.options()
        assert loaded.training_report() == json.loads((french_model / "training.json").read_text())
    changed = make(tmp_path, noise="human", threshold=None, reviewed=[("c", "d", False)]).options()
    assert (changed.noise, changed.threshold, changed.top_k, len(changed.reviewed)) == ("human", None, 2, 2)


@pytest.mark.parametrize("options", [{"reviewed": "review.csv"}, {"model": "other"}, {"noise": 3}, ["noise"]])
def test_saved_options_are_checked_and_name_no_file(french_model, tmp_path, options):
    file = shutil.copytree(french_model, tmp_path / "model") / "tokenizer_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"options": options}))
    with pytest.raises(ValueError, match=r"options .* in tokenizer_config\.json"):
        Denoiser(file.parent)


def test_weights_in_shards_and_in_bfloat16_load(french_model, tmp_path):
    AutoTokenizer.from_pretrained(french_model).save_pretrained(tmp_path)
    AutoModel.from_pretrained(french_model).bfloat16().save_pretrained(tmp_path, max_shard_size="50KB")
    assert len(list(tmp_path.glob("model-*.safetensors"))) > 1
    assert Denoiser(tmp_path)("Le boulangre")[0]["denoised_text"] == "Le boulanger"


def test_a_variant_of_the_paper_runs_in_torch(french_model, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(french_model)
    model = FiroForTextDenoising(FiroConfig(tokenizer.vocab_size, token_encoder="letters", context="weighted"))
    denoise = pipeline("text-denoising", model=model, tokenizer=tokenizer, threshold=0)
    denoise.save_pretrained(tmp_path)
    assert Denoiser(tmp_path)("du fromaje") == denoise("du fromaje")


def test_offsets_in_other_units_and_lists_of_words(light):
    assert light("😀 teh end", offset_unit="utf-16")[0]["corrections"][0]["start"] == 3
    assert light(["I", "recieved", "it"], is_split_into_words=True)[0]["denoised_text"] == ["I", "received", "it"]
    with pytest.raises(TypeError, match="offset_unit in a call"):
        Denoiser(offset_unit="utf-8")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="Expected a model folder"):
        Denoiser(tmp_path / "nothing")
