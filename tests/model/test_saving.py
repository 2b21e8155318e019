import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, pipeline

import hf_firo


@pytest.fixture
def folder(french_model, tmp_path):
    return shutil.copytree(french_model, tmp_path / "model")


def test_auto_classes():
    assert type(AutoConfig.from_pretrained(hf_firo.DEFAULT_MODEL)) is hf_firo.FiroConfig
    model = AutoModel.from_pretrained(hf_firo.DEFAULT_MODEL)
    assert (type(model), model.dtype) == (hf_firo.FiroForTextDenoising, torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(hf_firo.DEFAULT_MODEL)
    assert tokenizer.tokenize("Don’t go, Qzxv!") == ["don't", "go", ",", "qzxv", "!"]
    assert tokenizer.decode(tokenizer("Hello qzxv")["input_ids"]) == "hello [UNK]"


def test_pipeline_round_trip(denoise, tmp_path):
    denoise.save_pretrained(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".txt", ".safetensors"}
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["format_version"] == 4
    assert "custom_pipelines" not in config
    text = "Teh wether was realy bda, so we staid at hoem."
    assert pipeline("text-denoising", model=str(tmp_path))(text, top_k=3) == denoise(text, top_k=3)


@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json"])
def test_newer_format_is_refused(folder, name):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | {"format_version": 5}))
    with pytest.raises(ValueError, match=r"version 1 to 4, got version 5.*upgrade hf-firo"):
        pipeline("text-denoising", model=str(folder))


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tables.safetensors", "vocab.txt"])
@pytest.mark.parametrize("damage", ["truncated", "missing"])
def test_damaged_file_is_named(folder, name, damage):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage == "truncated":
        (folder / name).write_bytes(content[: len(content) // 2])
    with pytest.raises((ValueError, OSError), match=name):
        pipeline("text-denoising", model=str(folder))


def test_foreign_model_is_refused():
    name = "distilbert/distilbert-base-uncased"
    with pytest.raises(ValueError, match="Expected a FiRo model"):
        pipeline("text-denoising", model=name)
    with pytest.raises(ValueError, match="Expected a FiRo model"):
        hf_firo.FiroForTextDenoising.from_pretrained(name)


def test_tokenizer_of_another_model_is_refused(french_model, denoise):
    with pytest.raises(ValueError, match="tokenizer that was saved with the model"):
        pipeline("text-denoising", model=str(french_model), tokenizer=denoise.tokenizer)
