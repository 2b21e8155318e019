import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AutoModelForMaskedLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel, pipeline

from hf_firo import Denoiser, guard, load_guarded
from hf_firo.guarding.description import read_description

NOISY = "We zorbulte teh data, and I recieved it."


@pytest.fixture
def tagger(tiny_backbone):
    return pipeline("ner", model=str(tiny_backbone), aggregation_strategy="first")


def test_the_whole_comes_back(tagger, tiny_backbone, tmp_path):
    options = {"noise": "query", "threshold": 0.3, "top_k": 1, "protect": False}
    guarded = guard(tagger, vocabulary=["zorbulate"], ignore=re.compile("TEH", re.I), **options)
    guarded.save_pretrained(tmp_path)
    loaded = load_guarded(tmp_path)
    output, [repair] = loaded(NOISY, return_corrections=True)
    assert (output, [repair]) == guarded(NOISY, return_corrections=True)
    assert repair["denoised_text"] == "We zorbulate teh data, and I received it."
    assert loaded.denoiser.options() == guarded.denoiser.options()._replace(vocabulary=())
    bare = pipeline("ner", model=str(tmp_path), aggregation_strategy="first")
    assert bare(NOISY) == tagger(NOISY) != output


def test_a_rescorer_comes_back(tagger, tiny_backbone, tmp_path):
    guarded = guard(tagger, rescorer=AutoModelForMaskedLM.from_pretrained(tiny_backbone))
    guarded.save_pretrained(tmp_path)
    text = "I got a leter form my sistr."
    assert load_guarded(tmp_path).denoiser(text) == guarded.denoiser(text) != guarded.denoiser(text, rescorer=None)


def test_options_of_generation_come_back(denoise, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    model = GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)).eval()
    options = {"max_new_tokens": 2, "do_sample": False, "return_full_text": False}
    guarded = guard(pipeline("text-generation", model=model, tokenizer=tokenizer, **options), denoise)
    guarded.save_pretrained(tmp_path)
    assert load_guarded(tmp_path)(NOISY) == guarded(NOISY)


def test_embedders_and_rerankers(embedder, reranker, denoise, tmp_path):
    pair = [NOISY, "teh end"]
    for model, method in ((embedder, "encode_query"), (reranker, "predict")):
        guarded, folder = guard(model, denoise, queries_only=True), str(tmp_path / method)
        guarded.save(folder)
        loaded, bare = load_guarded(folder, device="cpu"), type(model)(folder)
        new, old, new_bare, old_bare = (getattr(one, method)(pair).tolist() for one in (loaded, guarded, bare, model))
        assert new == old != old_bare == new_bare
        assert loaded.queries_only


def test_a_function_is_not_saved_and_no_earlier_denoiser_stands_in_for_it(tagger, denoise, fix_teh, tmp_path):
    guard(tagger, denoise).save_pretrained(tmp_path)
    with pytest.warns(UserWarning, match="plain function"):
        guard(tagger, fix_teh).save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").is_file()
    with pytest.raises(FileNotFoundError, match="bare model"):
        load_guarded(tmp_path)
    with pytest.raises(TypeError, match="a function"):
        guard(len, denoise).save_pretrained(tmp_path)


def test_a_description_that_is_damaged_or_asks_for_code(tagger, denoise, tmp_path):
    guard(tagger, denoise).save_pretrained(tmp_path)
    path = tmp_path / "firo_guard" / "guard.json"
    saved = json.loads(path.read_text())
    for change, message in [
        ({"format_version": 3}, "Upgrade"),
        ({"kind": "Trainer"}, "damaged"),
        ({"task": None}, "damaged"),
        ({"denoiser": []}, "damaged"),
        ({"denoiser": saved["denoiser"] | {"trust_remote_code": True}}, "trust_remote_code"),
        ({"pipeline_state": {"_forward_params": {"custom_generate": "some/code"}}}, "custom_generate"),
    ]:
        path.write_text(json.dumps(saved | change))
        with pytest.raises(ValueError, match=message):
            load_guarded(tmp_path)


FORMAT_1 = {
    "format_version": 1,
    "denoiser": {"noise": "human", "noise_rate": None, "threshold": None, "top_k": 0, "vocabulary": [], "ignore": []}
    | {"protect": True, "rescorer": False},
    "kind": "Pipeline",
    "task": "feature-extraction",
    "pipeline_state": {},
    "queries_only": False,
}


def with_one_field_lost(saved):
    for name, value in saved.items():
        yield {key: own for key, own in saved.items() if key != name}
        if name in ("denoiser", "guard"):
            yield from (
                saved | {name: part}
                for part in with_one_field_lost(value)
                if part.keys() >= {"vocabulary"} & value.keys()
            )


def test_no_lost_field_falls_back_to_a_default(tagger, denoise, tmp_path):
    guard(tagger, denoise).save_pretrained(tmp_path)
    path = tmp_path / "firo_guard" / "guard.json"
    for saved in [*with_one_field_lost(json.loads(path.read_text())), *with_one_field_lost(FORMAT_1)]:
        path.write_text(json.dumps(saved))
        with pytest.raises(ValueError, match="damaged"):
            load_guarded(tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("human", None, None), ("human", None, None)),
        (("human", 0.1, None), ("human", 0.1, None)),
        (("human", 0.2, None), ("attack", 0.2, 0.25)),
        (("human", 0.3, None), ("attack", None, None)),
        (("human", 0.5, 0.7), ("attack", 0.5, 0.7)),
        (("ocr", 0.3, None), ("ocr", 0.3, None)),
    ],
)
def test_an_attackers_rate_of_format_1_becomes_the_noise_attack(tmp_path, old, new):
    names = ("noise", "noise_rate", "threshold")
    options = FORMAT_1["denoiser"] | dict(zip(names, old, strict=True))
    (tmp_path / "guard.json").write_text(json.dumps(FORMAT_1 | {"denoiser": options}))
    assert tuple(getattr(read_description(tmp_path / "guard.json").denoiser, name) for name in names) == new


def test_a_guard_of_format_1_keeps_its_defence(tiny_backbone, tmp_path):
    shutil.copytree(tiny_backbone, tmp_path, dirs_exist_ok=True)
    Denoiser().save_pretrained(tmp_path / "firo_guard")
    saved = FORMAT_1 | {"denoiser": FORMAT_1["denoiser"] | {"noise_rate": 0.3}}
    (tmp_path / "firo_guard" / "guard.json").write_text(json.dumps(saved))
    loaded = load_guarded(tmp_path)
    assert loaded.denoiser.options() == Denoiser(noise="attack").options()
    assert loaded("a wxnderful mov1e") == loaded.unguarded("a wonderful movie")


def test_the_guards_own_options_and_the_verdicts_come_back(tiny_backbone, tmp_path):
    options = {
        "text_fields": ("a",),
        "keep_fields": ("b",),
        "inspect": True,
        "max_suspicion": 0.4,
        "on_suspicion": "mark",
    }
    classifier = pipeline("text-classification", model=str(tiny_backbone))
    guard(classifier, mask=True, reviewed=[("teh", "the", False)], **options).save_pretrained(tmp_path)
    loaded = load_guarded(tmp_path)
    assert {name: getattr(loaded, name) for name in options} == options
    assert loaded.mask == "[MASK]"
    assert loaded.denoiser.options().reviewed == (("teh", "the", False),)


def test_an_attackers_guard_with_a_denoiser_of_format_1(tiny_backbone, tmp_path):
    shutil.copytree(tiny_backbone, tmp_path, dirs_exist_ok=True)
    shutil.copytree(Path(__file__).parents[1] / "golden" / "format_1", tmp_path / "firo_guard")
    saved = FORMAT_1 | {"denoiser": FORMAT_1["denoiser"] | {"noise_rate": 0.3}}
    (tmp_path / "firo_guard" / "guard.json").write_text(json.dumps(saved))
    loaded = load_guarded(tmp_path)
    assert loaded.denoiser.options().noise == "attack"
    assert loaded.read(["the govxrnment"]) == ["the government"]


UPLOAD = """
import sys
from huggingface_hub import HfApi
from transformers import pipeline
from hf_firo import guard, load_guarded

extract = pipeline("feature-extraction", model=sys.argv[1])
first = guard(extract, noise="query").push_to_hub("guarded").oid
HfApi().upload_file(path_or_fileobj=b"license: mit", path_in_repo="README.md", repo_id="tester/guarded")
guard(extract, noise_rate=0.2).save_pretrained("guarded", push_to_hub=True)
print(load_guarded("tester/guarded", revision=first).denoiser.options().noise)
print(load_guarded("tester/guarded").denoiser.options().noise_rate)
print(pipeline("feature-extraction", model="tester/guarded")("a") == extract("a"))
"""


def test_through_the_hub(tiny_backbone, tmp_path):
    with runpy.run_path(str(Path(__file__).parents[1] / "hub" / "server.py"))["running_hub"](tmp_path / "home") as hub:
        command = [sys.executable, "-c", UPLOAD, tiny_backbone]
        output = subprocess.check_output(command, cwd=tmp_path, env=hub.environment, text=True)
    assert output.split() == ["query", "0.2", "True"]
    assert hub.repositories["model", "tester/guarded"].files()["README.md"] == b"license: mit"
