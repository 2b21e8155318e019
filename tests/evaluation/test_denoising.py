import pytest

from hf_firo.evaluation import denoising_scores


@pytest.mark.parametrize(
    ("source", "prediction", "reference", "precision", "recall"),
    [
        ("teh cta sat", "the cta sat", "the cat sat", 1, 1 / 2),
        ("teh cat sat", "the cat set", "the cat sat", 1 / 2, 1),
        ("teh cat", "ten cat", "the cat", 0, 0),
        ("alot ofthem", "a lot ofthem", "a lot of them", 1, 1 / 2),
        ("some thing wnet", "something wnet", "something went", 1, 1 / 2),
        ("i dont", "I DON’T", "i don't", 1, 1),
        ("teh", "teh", "the", 0, 0),
    ],
)
def test_edits_worked_out_on_paper(source, prediction, reference, precision, recall):
    f1 = precision and 2 * precision * recall / (precision + recall)
    expected = {"precision": precision, "recall": recall, "f1": pytest.approx(f1), "damage": None}
    assert denoising_scores([source], [prediction], [reference]) == expected


@pytest.mark.parametrize(
    ("prediction", "edits"),
    [("Ann likes red hats", 0), ("ann likes red hats", 1), ("Ann likes  red  hats", 1), ("Ann liked rod hats", 2)],
)
def test_damage_counts_case_and_spacing_on_correct_text_only(prediction, edits):
    scores = denoising_scores(["Ann likes red hats", "teh"], [prediction, "ten"], ["Ann likes red hats", "the"])
    assert scores["damage"] == 1000 * edits / 4


def test_a_long_rewrite_is_one_edit():
    assert denoising_scores(["a " * 20], ["b " * 20], ["a " * 20])["damage"] == 1000 / 20
