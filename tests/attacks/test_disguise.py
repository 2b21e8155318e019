import random
import re
from collections import OrderedDict

import pytest

pytest.importorskip("textattack")

from textattack.attack_results import FailedAttackResult, SuccessfulAttackResult
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText

from hf_firo.attacks import DefendedModelWrapper, FiroDisguise, NoiseAugmenter
from hf_firo.attacks.transformation import WordSwapDisguise
from hf_firo.noise.disguises import KINDS

TEXT = "one quiet evening, my old neighbour repaired the broken garden fence in 1999"


class Scripted(ModelWrapper):
    """Says class 1 unless `is_fooled`, and doubts longer texts more. Records its batches."""

    model = None

    def __init__(self, is_fooled=lambda text: False):
        self.is_fooled, self.batches = is_fooled, []

    def __call__(self, texts):
        self.batches.append(texts)
        doubts = [len(repr(text)) / 10_000 + 0.6 * self.is_fooled(text) for text in texts]
        return [[doubt, 1 - doubt] for doubt in doubts]


def untouched(text):
    return sum(word in re.findall(r"\w+", text) for word in re.findall(r"\w+", TEXT))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_goes_on_for_d_words_however_it_splits_them(kind):
    model = Scripted()
    result = FiroDisguise.build(model, kinds=[kind], max_words=4).attack(TEXT, 1)
    assert isinstance(result, FailedAttackResult) and len(model.batches) == 1 + 4
    assert all(batch[0].endswith("in 1999") for batch in model.batches)
    assert len({batch[0] for batch in model.batches}) == 1 + 4


def test_each_level_spells_out_one_more_word():
    model = Scripted()
    FiroDisguise.build(model, kinds="spaces").attack(TEXT, 1)
    assert [untouched(text) for [text] in model.batches] == list(range(13, 5, -1))
    assert {text.replace(" ", "") for [text] in model.batches} == {TEXT.replace(" ", "")}


def test_words_are_glued_only_across_one_blank():
    pair = AttackedText(OrderedDict(premise="cats sleep, dogs  bark", hypothesis="cats and dogs"))
    assert [text.tokenizer_input for text in WordSwapDisguise("lost_spaces")(pair)] == [
        ("catssleep, dogs  bark", "cats and dogs"),
        ("cats sleep, dogs  bark", "catsand dogs"),
        ("cats sleep, dogs  bark", "cats anddogs"),
    ]


def test_the_log_marks_a_disguise_as_one_word():
    model = Scripted(lambda text: "garden" not in text)
    result = FiroDisguise.build(model, kinds="intruders", max_words=10).attack("the garden fence", 1)
    clean, attacked = result.diff_color("file")
    assert "[[garden]]" in clean and re.sub(r"\[\[(\S+)\]\]", r"\1", attacked) == result.perturbed_text()
    assert attacked.split()[1] == f"[[{result.perturbed_text().split()[1]}]]"


def test_the_seed_decides_and_a_kind_draws_the_same_beside_others():
    def first_level(seed, kinds="all"):
        FiroDisguise.build(model := Scripted(), seed=seed, kinds=kinds, max_words=1).attack("wonderful", 1)
        return set(model.batches[1])

    assert first_level(0, ["leet", "stars"]) < first_level(0) == first_level(0) != first_level(1)


@pytest.mark.parametrize(("white_box", "outcome"), [(True, SuccessfulAttackResult), (False, FailedAttackResult)])
def test_only_the_white_box_finds_the_kind_that_the_denoiser_lets_through(white_box, outcome):
    def denoiser(texts):
        return [text if "*" in text else TEXT for text in texts]

    defended = DefendedModelWrapper(Scripted(lambda text: text != TEXT), denoiser)
    attack = FiroDisguise.build(defended, kinds=["spaces", "stars"], white_box=white_box, max_words=1)
    assert isinstance(attack.attack(TEXT, 1), outcome)


@pytest.mark.parametrize("text", ["", "it is 42", "这部电影非常好看 indeed", "I <SPLIT> you"])
def test_odd_texts(text):
    assert isinstance(FiroDisguise.build(Scripted(), max_words=2).attack(text, 1), FailedAttackResult)


@pytest.mark.parametrize("kinds", [[], "rot13", ["leet", "rot13"], None, 3])
def test_bad_kinds(kinds):
    with pytest.raises(ValueError, match=r"Expected kinds to be all, or one or more of .*leet"):
        FiroDisguise.build(Scripted(), kinds=kinds)


def test_the_augmenter_disguises_its_share_of_words():
    random.seed(0)
    texts = NoiseAugmenter(kinds=["spaces"], pct_words_to_swap=0.25, transformations_per_example=4).augment(TEXT)
    assert [untouched(text) for text in set(texts)] == [10] * 4
    with pytest.raises(ValueError, match="got both"):
        NoiseAugmenter(kinds="all", alphabet="abc")
