import re
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

NOISY = ["I recieved teh parcel.", "", "Nothing is wrong here.", "A beautifull morning"]
CLEAN = ["I received the parcel.", "", "Nothing is wrong here.", "A beautiful morning"]


def texts_of(results):
    return [result["denoised_text"] for result in results]


def test_default_model_repairs_a_string():
    [result] = pipeline("text-denoising")("I recieved teh parcel.")
    scores = [correction.pop("score") for correction in result["corrections"]]
    assert result == {
        "denoised_text": "I received the parcel.",
        "corrections": [
            {"start": 2, "end": 10, "original": "recieved", "replacement": "received", "kind": "typo"},
            {"start": 11, "end": 14, "original": "teh", "replacement": "the", "kind": "typo"},
        ],
    }
    assert all(type(score) is float and 0.9 < score <= 1 for score in scores)


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        np.array,
        lambda texts: pd.Series(texts, index=[9, 7, 5, 3]),
        lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
    ],
)
def test_collections_give_a_list(denoise, container):
    results = denoise(container(NOISY))
    assert type(results) is list
    assert texts_of(results) == CLEAN


def test_empty_list(denoise):
    assert denoise([]) == []


@pytest.mark.parametrize(("batch_size", "read"), [(None, 1), (3, 3)])
def test_generator_is_read_one_batch_at_a_time(denoise, batch_size, read):
    source = (text for text in NOISY)
    results = denoise(source, batch_size=batch_size)
    assert next(results)["denoised_text"] == CLEAN[0]
    assert list(source) == NOISY[read:]


def test_key_dataset_streams(denoise):
    results = denoise(KeyDataset(datasets.Dataset.from_dict({"text": NOISY}), "text"), batch_size=2)
    assert not isinstance(results, list)
    assert texts_of(results) == CLEAN


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["fine", None], "position 1, got None"),
        (pd.Series(["fine", "fine", None]), "position 2"),
        (None, "got NoneType"),
        (b"bytes", "Decode"),
        ({"text": "a"}, "text column"),
        (pd.DataFrame({"text": ["a"]}), "text column"),
        (datasets.Dataset.from_dict({"text": ["a"]}), "text column"),
    ],
)
def test_bad_input_is_named(denoise, inputs, message):
    with pytest.raises(TypeError, match=message):
        denoise(inputs)


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("noise", 0.3, ValueError),
        ("noise_level", 0.3, TypeError),
        ("noise_rate", 0, ValueError),
        ("noise_rate", float("nan"), ValueError),
        ("noise_rate", "0.3", TypeError),
        ("threshold", 1.5, ValueError),
        ("top_k", -1, ValueError),
        ("batch_size", 0, ValueError),
        ("vocabulary", "word", TypeError),
        ("vocabulary", ["word", 3], TypeError),
        ("ignore", ["("], ValueError),
        ("protect", "no", TypeError),
        ("rescorer", 3, TypeError),
    ],
)
def test_bad_options_raise(denoise, option, value, error):
    with pytest.raises(error, match=option):
        denoise("text", **{option: value})


def test_unknown_option_raises_at_construction(denoise):
    with pytest.raises(TypeError, match="treshold"):
        pipeline("text-denoising", model=denoise.model, tokenizer=denoise.tokenizer, treshold=0.9)


def test_call_overrides_construction_for_that_call_only(denoise):
    built = pipeline("text-denoising", model=denoise.model, tokenizer=denoise.tokenizer, ignore=["teh"], batch_size=2)
    assert texts_of(built(NOISY[0], ignore=[])) == [CLEAN[0]]
    assert texts_of(built(NOISY[0])) == ["I received teh parcel."]


def test_higher_noise_rate_raises_scores(denoise):
    low, high = (denoise("I got a letter form my sister.", noise_rate=rate, threshold=0) for rate in (0.02, 0.08))
    assert low[0]["corrections"][0]["score"] < high[0]["corrections"][0]["score"]


def test_threshold_keeps_exactly_the_corrections_above_it(denoise):
    text = "Teh wether was realy bda so we staid at hoem and plaied crads."
    everything = denoise(text, threshold=0)[0]["corrections"]
    bar = float(np.median([correction["score"] for correction in everything])) - 1e-4
    expected = [correction for correction in everything if correction["score"] >= bar]
    assert 0 < len(expected) < len(everything)
    assert denoise(text, threshold=bar)[0]["corrections"] == expected


def test_under_attack_the_best_guess_is_taken_by_default(denoise):
    text = "\n".join(f"it was a {letter}ake of {letter}ine" for letter in "gjqvxyz")
    assert denoise(text, noise="attack") == denoise(text, noise="attack", threshold=0)
    assert denoise(text, noise="attack") != denoise(text, noise="attack", threshold=0.5)
    assert denoise(text, noise_rate=0.3) == denoise(text, noise_rate=0.3, threshold=0.5)
    assert denoise(text) == denoise(text, threshold=0.5)


def test_top_k_adds_the_runners_up(denoise):
    [correction] = denoise("It was a cra.", top_k=3, threshold=0, noise_rate=0.3)[0]["corrections"]
    options = [correction, *correction["alternatives"]]
    scores = [option["score"] for option in options]
    assert len({option["replacement"] for option in options}) == 4
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) <= 1.001


def test_ignore_protects_the_whole_word_that_it_touches(repair):
    assert repair("Teh note says [[definately wrnog]].", ignore=r"\[\[.*?\]\]") == "The note says [[definately wrnog]]."
    assert repair("I recieved teh parcel.", ignore=[re.compile("CIE", re.IGNORECASE)]) == "I recieved the parcel."


def test_protection_can_be_switched_off(repair):
    assert repair("This film is `terrrible` #dissapointed") == "This film is `terrrible` #dissapointed"
    assert repair("This film is `terrrible` #dissapointed", protect=False) == "This film is `terrible` #disappointed"


@pytest.mark.parametrize(
    "text",
    ["", " \n\t\r\n ", "\0", "\ud800", "x" * 1_000_000, "teh" * 300_000, "`" * 100_000, "<a" * 100_000, "a'" * 100_000],
    ids=lambda text: ascii(text[:6]),
)
def test_degenerate_text_is_unchanged(denoise, text):
    assert denoise(text) == [{"denoised_text": text, "corrections": []}]


def test_typos_are_found_among_nuls_and_surrogates(repair):
    assert repair("\0 I recieved \udc80 teh parcel.\0") == "\0 I received \udc80 the parcel.\0"


def test_long_line_is_repaired_to_its_end(denoise):
    [result] = denoise("I recieved teh parcel. " * 30_000)
    assert result["denoised_text"] == "I received the parcel. " * 30_000
    assert len(result["corrections"]) == 60_000


def test_eight_threads_share_a_pipeline(denoise):
    jobs = [(NOISY * size, [f"word{size % 6}"]) for size in range(1, 33)]
    expected = [denoise(texts, vocabulary=words) for texts, words in jobs]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda job: denoise(job[0], vocabulary=job[1]), jobs)) == expected


def test_datasets_map_in_two_processes(denoise):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        denoise(NOISY * 2000)  # Starts the threads that a fork loses.
        table = datasets.Dataset.from_dict({"text": NOISY * 2000})
        mapped = table.map(lambda rows: {"clean": texts_of(denoise(rows["text"]))}, batched=True, num_proc=2)
    finally:
        torch.set_num_threads(threads)
    assert list(mapped["clean"]) == CLEAN * 2000


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_device(device):
    denoise = pipeline("text-denoising", device=device)
    assert denoise.model.device.type == device
    assert texts_of(denoise(NOISY)) == CLEAN
