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
    [("Ann likes red hats", 0), ("ann likes red hats", 1), ("Ann likes  red  hats", 2), ("Ann liked rod hats", 2)],
)
def test_damage_counts_case_and_spacing_on_correct_text_only(prediction, edits):
    scores = denoising_scores(["Ann likes red hats", "teh"], [prediction, "ten"], ["Ann likes red hats", "the"])
    assert scores["damage"] == 1000 * edits / 4


WORDS = [f"word{number}" for number in range(100)]


@pytest.mark.parametrize(
    ("output", "harmed"),
    [
        (["broken", *WORDS[1:]], 1),
        (["wo", "rd0", *WORDS[1:]], 1),
        (["word0word1", *WORDS[2:]], 2),
        (["a-b-c", *WORDS[1:]], 1),
        ([*WORDS, ""], 1),
        (["broken"] * 100, 100),
        (["broken"], 100),
        ([], 100),
        (WORDS[:90], 10),
        (WORDS + ["more"] * 40, 40),
    ],
)
def test_damage_counts_words(output, harmed):
    text = " ".join(WORDS)
    assert denoising_scores([text], [" ".join(output)], [text])["damage"] == 10 * harmed


@pytest.mark.parametrize("rest", [["x"] * 100, [], WORDS + ["x"] * 100])
def test_precision_counts_each_word_of_a_rewrite(rest):
    source, reference = (" ".join([word, "cat", *WORDS]) for word in ("teh", "the"))
    assert denoising_scores([source], [" ".join(["the", "cat", *rest])], [reference])["precision"] == pytest.approx(
        1 / 101
    )


def test_a_word_with_vowel_signs_is_one_word():
    scores = denoising_scores(["किताब पानि"], ["कुतुब पानी"], ["किताब पानी"])
    assert (scores["precision"], scores["recall"]) == (1 / 2, 1)


def test_typos_in_a_long_repetitive_text_count_one_by_one():
    reference = ["the"] * 20_000
    source = ["teh" if place % 10 == 3 else word for place, word in enumerate(reference)]
    prediction = reference[:10_000] + source[10_000:]
    scores = denoising_scores(*([" ".join(words)] for words in (source, prediction, reference)))
    assert (scores["precision"], scores["recall"]) == (1, 1 / 2)


def test_a_token_as_long_as_a_page_is_one_edit():
    assert denoising_scores(["ab" * 50_000], ["ba" * 50_000], ["ab" * 50_000])["damage"] == 1000
