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


def test_typos_in_a_long_repetitive_text_count_one_by_one():
    reference = ["the"] * 20_000
    source = ["teh" if place % 10 == 3 else word for place, word in enumerate(reference)]
    prediction = reference[:10_000] + source[10_000:]
    scores = denoising_scores(*([" ".join(words)] for words in (source, prediction, reference)))
    assert (scores["precision"], scores["recall"]) == (1, 1 / 2)


def test_a_token_as_long_as_a_page_is_one_edit():
    assert denoising_scores(["ab" * 50_000], ["ba" * 50_000], ["ab" * 50_000])["damage"] == 1000
