import json
import math
from collections import Counter
from dataclasses import fields
from pathlib import Path
from random import Random

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from hf_firo import FiroConfig, FiroForTextDenoising
from hf_firo.engine.priors import KINDS
from hf_firo.noise.corruption import Slip
from hf_firo.training.fitting import _TAXES, _Scored, _tax
from hf_firo.training.loop import _forgiving_loss
from hf_firo.training.rare_words import RareWords
from hf_firo.training.real_typos import Sentence, read_sentences, without_held_out
from hf_firo.training.sources import Lists
from hf_firo.training.warm_start import warm_start


def test_slips_are_read_from_a_pair_of_sentences():
    slips = Sentence("Teh cat sat onthe mat all day to gether", "The cat sat on the mat all day together").slips()
    assert slips == [Slip(0, 3, "the"), Slip(12, 17, "on the"), Slip(30, 39, "together")]


def test_a_line_that_is_no_pair_is_named(tmp_path):
    (path := tmp_path / "typos.jsonl").write_text('{"noisy": "a", "clean": "b"}\n\n{"noisy": "a"}\n')
    with pytest.raises(ValueError, match="line 3"):
        list(read_sentences(path, "utf-8"))


def test_held_out_sentences_leave_the_corpus():
    sentences = [Sentence("", f"Sentence number {number} is long enough to be told apart.") for number in range(30)]
    kept = without_held_out([f"First this. {one.clean}" for one in sentences], sentences)
    assert kept == [f"First this. {one.clean}" for one in sentences if not one.is_held_out]
    assert 0 < len(kept) < len(sentences)


def test_a_rare_word_is_suspect_only_beside_a_far_commoner_one():
    counts = Counter({"window": 90_000, "windwo": 9, "windlass": 9})
    lists = Lists(**{field.name: {} for field in fields(Lists)} | {"names": {"quenthara": 1e-7, "wyndow": 1e-8}})
    rare = RareWords.among(counts, {"window"}, lists, "abcdefghijklmnopqrstuvwxyz", 3)
    assert rare == ({"quenthara"}, {"windwo", "wyndow"})


def test_priors_are_fitted_to_real_typos_and_the_recipes_priors_are_added(train_french, french_corpus, tmp_path):
    random, lines = Random(0), french_corpus.read_text("utf-8").splitlines()[:600]
    # Writers who run words together on purpose, so that no correction parts them.
    texts = [f"{line.replace(' le ', ' le', 1).replace(' la ', ' la', 1)} {random.random()}" for line in lines]
    rows = [{"noisy": text, "clean": text} for text in texts]
    (path := tmp_path / "typos.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    folder = train_french(typos=[str(path)], priors={"human": {"abuse": -0.5}}, epochs=0.5)
    priors = json.loads((folder / "tokenizer_config.json").read_text())["priors"]
    assert priors["human"]["abuse"] == -0.5
    assert priors["human"]["unknown_spacing"] + priors["human"]["split"] < priors["human"]["unknown_respelling"] - 1
    assert priors["attack"] != priors["ocr"] != priors["human"]


def test_a_budget_of_damage_taxes_only_the_risky_changes():
    kinds = torch.zeros(8, len(KINDS))
    kinds[[1, 3, 5], KINDS.index("risky")] = 1
    places = torch.tensor([[doubt, slot] for doubt in range(4) for slot in range(2)])
    right = _Scored(torch.tensor([0, 2.99, 0, 1.99, 0, -1, 0, 9]), kinds, places, torch.zeros(4, dtype=torch.long))
    assert [_tax(right, torch.zeros(len(KINDS)), 0.5, allowed) for allowed in (1, 2, 3)] == [3, 2, 0]
    assert _tax(right, torch.zeros(len(KINDS)), 0.5, 0) == _TAXES[-1]


def test_the_corpus_own_typos_do_not_cap_the_confidence():
    """Of a hundred like words, 99 were made wrong and one was wrong already, and so is labelled right."""
    labels = torch.tensor([0] + [1] * 99)
    sure, capped = (_forgiving_loss(torch.tensor([[0, logit]] * 100), labels) for logit in (9.0, math.log(99)))
    assert sure < capped


@pytest.mark.parametrize("name", ["format_1", "format_3"])
def test_a_warm_start_computes_what_the_old_model_did(name):
    folder = str(Path(__file__).parents[1] / "golden" / name)
    old, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    sizes = {name: getattr(old.config, name) for name in ("vocab_size", "embedding_size", "hidden_size", "scorer_size")}
    new = FiroForTextDenoising(FiroConfig(**sizes, context_window=old.window + 1))
    warm_start(new, tokenizer.lexicon().vocabulary.words, folder)
    inputs = {
        name: torch.from_numpy(array) for name, array in tokenizer.analyse(["so teh cat sat on hte mat"]).inputs.items()
    }
    assert len(inputs["spans"])
    assert torch.allclose(new(**inputs).logits, old(**inputs).logits, atol=1e-4)
