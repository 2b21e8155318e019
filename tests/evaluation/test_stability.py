import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, LCSseq

from hf_firo.evaluation import fidelity, noisy_copies, robustness, robustness_and_fidelity

TEXTS = [
    "The committee postponed its decision until the following morning.",
    "Several passengers complained about the temperature in the carriage.",
]
token_rows = st.lists(st.sampled_from("abc"), max_size=80)


@pytest.mark.parametrize(
    ("outputs", "robust", "faithful"),
    [
        (["a b c", "a b c"], 1, 1),
        (["a x c", "a x c", "a b c"], (4 + 1 - 2) / 4, (2 / 3 + 2 / 3 + 1 + 1) / 4),
        (["x b c", "x y z"], (3 + 1 - 3) / 3, (2 / 3 + 0 + 1) / 3),
        (["b c a"], 1 / 2, (0 + 1) / 2),  # Equal counts compare by position, though "b c" is common.
        (["ab c"], 1 / 2, (1 / 3 + 1) / 2),
        (["a x b c"], 1 / 2, (3 / 4 + 1) / 2),
        (["a"], 1 / 2, (1 / 3 + 1) / 2),
        ([""], 1 / 2, 1 / 2),
        ([" a  b c\n"], 1, 1),
        ([], 1, 1),
    ],
)
def test_values_worked_out_on_paper(outputs, robust, faithful):
    assert robustness([outputs], ["a b c"]) == pytest.approx(robust)
    assert fidelity([outputs], ["a b c"]) == pytest.approx(faithful)


@given(token_rows, token_rows)
def test_fidelity_of_unequal_counts_agrees_with_rapidfuzz(output, clean):
    clean = clean + ["a"] * (len(output) == len(clean))
    expected = LCSseq.similarity(output, clean) / max(len(output), len(clean))
    assert fidelity([[" ".join(output)]], [" ".join(clean)]) == pytest.approx((expected + 1) / 2)


def test_each_copy_adds_one_edit_in_a_new_word():
    text = "one two three four five six seven eight nine ten eleven, so it is 1999"
    copies = noisy_copies(text)
    assert [OSA.distance(*pair) for pair in zip([text, *copies], copies, strict=False)] == [1] * 10
    assert [sum(map(str.__ne__, text.split(), copy.split())) for copy in copies] == list(range(1, 11))
    assert copies[-1].endswith(", so it is 1999")
    assert copies == noisy_copies(text) != noisy_copies(text, seed=1)


def test_short_texts_get_all_their_copies():
    assert len(set(noisy_copies("word")) - {"word"}) == 10
    assert len(noisy_copies("aaa", 50, alphabet="a")) == 50
    assert noisy_copies("a 42", 2) == ["a 42", "a 42"]


@pytest.mark.parametrize("text", ["मुझे पानी दो", "நான் வீடு போ", "أَنَا", "น้ำ", "나는 학교", "我们 喜欢", "e\u0301te\u0301"])
def test_every_script_gets_noise(text):
    for options in ({}, {"alphabet": "".join(text.split())}):
        assert text not in noisy_copies(text, **options)
        assert robustness_and_fidelity(list, [text], **options)["fidelity"] < 0.8


def test_a_text_that_gets_no_noise_does_not_count_as_a_success():
    assert robustness_and_fidelity(list, [*TEXTS, "a 42", ""]) == robustness_and_fidelity(list, TEXTS)
    with pytest.raises(ValueError, match="add noise"):
        robustness_and_fidelity(list, ["a 42"])


def test_one_call_measures_any_denoiser(denoise):
    nothing = robustness_and_fidelity(lambda texts: texts, TEXTS)
    assert nothing["robustness"] == pytest.approx(1 / 11)
    ours = robustness_and_fidelity(lambda texts: denoise(texts, noise="attack"), TEXTS)
    assert all(ours[name] > nothing[name] for name in nothing)
    assert robustness_and_fidelity(lambda texts: ["?"] * len(texts), TEXTS) == pytest.approx(
        {
            "robustness": 10 / 11,
            "fidelity": 1 / 11,
            "arithmetic_mean": 1 / 2,
            "geometric_mean": 10**0.5 / 11,
            "harmonic_mean": 20 / 121,
        }
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: robustness(["flat"], ["flat"]), r"predictions\[0\] to be a list"),
        (lambda: fidelity([["a", None]], ["a"]), "position 1"),
        (lambda: fidelity([["a"]], ["a", "b"]), "one length"),
        (lambda: robustness([], []), "at least one"),
        (lambda: robustness_and_fidelity(lambda texts: texts[1:], TEXTS), "for each of 20"),
        (lambda: robustness_and_fidelity("a/model", TEXTS), "a pipeline or a function"),
        (lambda: noisy_copies("text", alphabet=""), "alphabet"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
