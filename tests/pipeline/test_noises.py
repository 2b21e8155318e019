"""What holds for each `noise`. Its single examples are in tests/examples."""

import tracemalloc
from random import Random

import pytest
from transformers import pipeline

from hf_firo.engine.corrections import apply_corrections
from hf_firo.engine.settings import NOISES
from hf_firo.engine.streaming import denoise_stream

UNITS = "g kg mg ml l m cm mm km in ft oz lb s ms h d k am pm th st rd x gb mb px hz v w"


@pytest.mark.parametrize("noise", ["attack", "auto"])
def test_no_number_with_a_unit_is_read_as_leet(denoise, noise):
    numbers = [*range(1, 12), 17, 31, 40, 50, 51, 70, 100, 101, 105, 500, 600, 700, 1.5, 3.5]
    values = [form.format(number, unit) for form in ("{}{}", "{}-{}") for number in numbers for unit in UNITS.split()]
    results = denoise([f"It was about {value} in all." for value in values], noise=noise)
    changed = [fix["original"] for result in results for fix in result["corrections"]]
    assert not [text for text in changed if any(map(str.isdigit, text))]


def test_each_correction_has_a_kind(denoise):
    def kinds(text, noise):
        return {fix["original"]: fix["kind"] for fix in denoise(text, noise=noise)[0]["corrections"]}

    expected = {"recieved": "typo", "inthe": "spacing", "m.o.n.e.y": "disguise"}
    assert kinds("I recieved the m.o.n.e.y inthe morning", "attack") == expected
    assert kinds("The govemment spoke.", "ocr") == {"govemment": "scan"}


def test_given_options_win_over_the_settings_defaults(repair):
    assert repair("a bo.ring film", noise="attack", ignore=r"bo\.ring") == "a bo.ring film"
    assert repair("a boreing film", noise="attack", threshold=1.0) == "a boreing film"


def test_a_hyphen_does_not_join_two_texts(denoise):
    texts = ["It was very impor-", "tant to recieve them"]
    for noise in NOISES:
        assert denoise(texts, noise=noise) == [denoise(text, noise=noise)[0] for text in texts]


def test_a_joined_word_belongs_to_its_first_line(denoise):
    lines = ["The inter-\n", "national com-\r\n", "mittee met.\n", "It ended.\n"]
    parts = [part for batch in denoise_stream(denoise.engine(noise="ocr"), lines) for part in batch]
    assert [part.denoised_text for part in parts] == ["The international", " committee", " met.", "It ended."]
    assert [part.line_end for part in parts] == ["", "", "\n", "\n"]
    for line, part in zip(lines, parts, strict=True):
        assert apply_corrections(line.rstrip("\r\n"), part.corrections) == part.denoised_text


@pytest.mark.parametrize(
    "word", ["shouldnt've", "couldnt've", "wouldn'tve", "mustnt've", "shuoldn't", "Didnt'", "cant"]
)
@pytest.mark.parametrize("noise", ["human", "attack"])
def test_no_correction_drops_a_negation(denoise, word, noise):
    [result] = denoise(f"You {word} done that.", noise=noise, threshold=0, top_k=10)
    offered = [
        one["replacement"] for fix in result["corrections"] if fix["start"] == 4 for one in (fix, *fix["alternatives"])
    ]
    assert all("nt" in text.replace("'", "") or "not" in text for text in [*offered, result["denoised_text"]])


def test_text_of_nothing_but_doubts_takes_bounded_memory(denoise):
    text = " ".join(Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=25_000))
    tracemalloc.start()
    denoise(text, noise="attack")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250e6


def test_the_network_stays_on_the_cpu_where_there_is_an_accelerator(denoise, monkeypatch):
    for name in ("is_torch_cuda_available", "is_torch_mps_available"):
        monkeypatch.setattr(f"transformers.pipelines.base.{name}", lambda: True)
    assert pipeline("text-denoising", model=denoise.model, tokenizer=denoise.tokenizer).device.type == "cpu"
