import random
import zlib
from collections import OrderedDict

import pytest

pytest.importorskip("textattack")

from rapidfuzz.distance import OSA
from textattack.attack_results import FailedAttackResult, SkippedAttackResult, SuccessfulAttackResult
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText

from hf_firo.attacks import DefendedModelWrapper, FiroBlackBox, FiroExhaustive, FiroWhiteBox, NoiseAugmenter
from hf_firo.attacks.transformation import WordSwapTypo
from hf_firo.auditing.searching import search
from hf_firo.certification.targets import Target

TEXT = "one quiet evening, my old neighbour repaired the broken garden fence in 1999"


def changed(text, clean=TEXT):
    return [(old, new) for old, new in zip(clean.split(), text.split(), strict=True) if old != new]


class Scripted(ModelWrapper):
    """Says class 1 unless `is_fooled`, with a confidence that differs from text to text. Records its batches."""

    model = None

    def __init__(self, is_fooled=lambda text: False):
        self.is_fooled, self.batches = is_fooled, []

    def doubt(self, text):
        return zlib.crc32(repr(text).encode()) / 2**34 + 0.6 * self.is_fooled(text)

    def __call__(self, texts):
        self.batches.append(texts)
        return [[self.doubt(text), 1 - self.doubt(text)] for text in texts]


class Recorder:
    def __init__(self, repair=lambda text: TEXT):
        self.repair, self.seen = repair, []

    def __call__(self, texts):
        self.seen += texts
        return [self.repair(text) for text in texts]


def test_each_level_edits_one_more_word_once_in_each_way_from_a_beam_of_five():
    model = Scripted()
    assert isinstance(FiroWhiteBox.build(model).attack(TEXT, 1), FailedAttackResult)
    _, *levels = model.batches
    assert [len(level) for level in levels] == [4, 16, 20, 20, 20, 20, 20]
    for number, level in enumerate(levels, 1):
        assert len(set(level)) == len(level)
        assert {len(changed(text)) for text in level} == {number}
        assert all(OSA.distance(old, new) == 1 for text in level for old, new in changed(text))
        assert all(" my " in text and text.endswith(" in 1999") for text in level)
    assert sorted(len(text) - len(TEXT) for text in levels[0]) == [-1, 0, 0, 1]
    beam = sorted(levels[2], key=model.doubt)[-5:]
    assert all(any(len(changed(text, parent)) == 1 for parent in beam) for text in levels[3])


def test_the_seed_alone_decides_the_edits():
    def queries(seed, earlier=()):
        attack = FiroWhiteBox.build(model := Scripted(), seed=seed, max_words=2)
        for text in (*earlier, TEXT):
            model.batches.clear()
            attack.attack(text, 1)
        return model.batches

    assert queries(0) == queries(0, ["some other text"]) != queries(1)


def test_first_and_last_letters_are_edited_too():
    made = {text.text for seed in range(60) for text in WordSwapTypo("x", seed=seed)(AttackedText("abc"))}
    everything = {"xbc", "axc", "abx", "bc", "ac", "ab", "xabc", "axbc", "abxc", "abcx", "bac", "acb"}
    assert made == {text.text for text in WordSwapTypo("x", exhaustive=True)(AttackedText("abc"))} == everything


def test_the_exhaustive_search_finds_the_one_edit_that_works():
    model = Scripted(lambda text: "gardenq" in text)
    result = FiroWhiteBox.build(model, exhaustive=True, alphabet="pq", max_words=1).attack(TEXT, 1)
    assert changed(result.perturbed_text()) == [("garden", "gardenq")]


def test_black_box_goes_on_after_the_bare_model_flips_and_shows_the_defence_one_text_a_level():
    bare, denoiser = Scripted(lambda text: text != TEXT), Recorder()
    result = FiroBlackBox.build(DefendedModelWrapper(bare, denoiser)).attack(TEXT, 1)
    assert isinstance(result, FailedAttackResult)
    assert [len(changed(text)) for text in denoiser.seen] == list(range(8))
    assert denoiser.seen[1:] == [max(batch, key=bare.doubt) for batch in bare.batches if len(batch) > 1]


def test_black_box_counts_a_failure_at_any_level():
    denoiser = Recorder(lambda text: text if len(changed(text)) == 3 else TEXT)
    defended = DefendedModelWrapper(Scripted(lambda text: text != TEXT), denoiser)
    result = FiroBlackBox.build(defended).attack(TEXT, 1)
    assert isinstance(result, SuccessfulAttackResult) and len(changed(result.perturbed_text())) == 3
    assert isinstance(FiroBlackBox.build(defended, max_words=2).attack(TEXT, 1), FailedAttackResult)


def test_white_box_finds_what_the_denoiser_lets_through():
    denoiser = Recorder(lambda text: text if len(text) < len(TEXT) else TEXT)
    defended = DefendedModelWrapper(Scripted(lambda text: text != TEXT), denoiser)
    assert len(FiroWhiteBox.build(defended, max_words=1).attack(TEXT, 1).perturbed_text()) == len(TEXT) - 1


@pytest.mark.parametrize("recipe", [FiroBlackBox, FiroWhiteBox])
def test_pairs_short_texts_wrong_answers_and_budgets(recipe):
    pair = OrderedDict(premise="cats sleep", hypothesis="dogs bark")
    model = Scripted(lambda texts: texts[0] != "cats sleep" and texts[1] != "dogs bark")
    assert isinstance(recipe.build(DefendedModelWrapper(model, list)).attack(pair, 1), SuccessfulAttackResult)

    attack = recipe.build(DefendedModelWrapper(Scripted(), list))
    assert all(isinstance(attack.attack(text, 1), FailedAttackResult) for text in ("", "it is 42", "word"))
    assert isinstance(attack.attack(TEXT, 0), SkippedAttackResult)
    attack.goal_function.query_budget = 3
    assert attack.attack(TEXT, 1).num_queries == 3


@pytest.mark.parametrize("options", [{"max_words": -1}, {"beam_width": 0}, {"seed": None}, {"alphabet": "a b"}])
def test_bad_options(options):
    with pytest.raises((TypeError, ValueError), match=f"Expected {next(iter(options))}"):
        FiroBlackBox.build(Scripted(), **options)


def test_the_augmenter_edits_its_share_of_words():
    def augment():
        random.seed(0)
        return NoiseAugmenter(pct_words_to_swap=0.25, transformations_per_example=4).augment(TEXT)

    assert [len(changed(text)) for text in set(augment())] == [3] * 4
    assert augment() == augment()


@pytest.mark.parametrize("texts", [("I don't, it's a well-made 3d toy",), ("so bad .", "not at all")])
def test_the_exhaustive_recipe_tries_what_the_search_without_textattack_does(texts):
    theirs, ours, options = Scripted(), Scripted(), {"max_words": 3, "alphabet": "et", "seed": 1}
    result = FiroExhaustive.build(theirs, **options).attack(OrderedDict(zip("ab", texts, strict=False)), 1)
    assert isinstance(result, FailedAttackResult) and [*search(Target.of(ours), [texts], **options)] == [None]
    tried, own = ({text for batch in model.batches for text in batch} for model in (theirs, ours))
    assert tried == own and len(own) > 300


def test_the_exhaustive_recipe_shows_the_word_that_it_changed():
    result = FiroExhaustive.build(Scripted(lambda text: "x.org" not in text), kinds="leet").attack("4 : a x.org toy", 1)
    clean, attacked = result.diff_color("file")
    assert clean == "4 : a [[x.org]] toy" and attacked.startswith("4 : a [[") and attacked.endswith("]] toy")
