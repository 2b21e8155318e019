from types import SimpleNamespace

import pytest

from hf_firo import guard
from hf_firo.guarding.masking import Masker, mask_token_of, masked_texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I recieved teh parcel.", "I received the parcel."),
        ("A qzxvkjw film's end, isn't it?", "A [MASK] film's end, isn't it?"),
        ("In the 1980s, 3rd of 20: 電影", "In the 1980s, 3rd of 20: 電影"),
        ("A [MASK] film", "A [MASK] film"),
        ("", ""),
    ],
)
def test_what_the_classifier_reads(denoise, text, expected):
    assert masked_texts(denoise, [text], "[MASK]") == [expected]


def test_only_a_sure_repair_is_handed_over(denoise):
    corrections = [{"start": 0, "end": 3, "replacement": "the", "score": 0.9}]
    corrections += [{"start": 4, "end": 7, "replacement": "cat", "score": 0.89}]
    assert Masker(denoise, "<unk>")("teh cta sat", {"corrections": corrections}) == "the <unk> sat"


def test_a_guard_hands_over_the_mask_but_never_shows_it(sentiment):
    guarded, text = guard(sentiment, mask=True, vocabulary=["zorbulate"], ignore="#\\w+"), "A qzxvkjw zorbulate #qzxv"
    output, [repair] = guarded(text, return_corrections=True)
    assert guarded.read([text]) == ["A [MASK] zorbulate #qzxv"]
    assert output == sentiment(guarded.read([text])) != sentiment(text)
    assert repair["denoised_text"] == text
    assert guarded({"text": "A", "text_pair": "qzxvkjw"}) == sentiment({"text": "A", "text_pair": "[MASK]"})
    guarded.mask = False
    assert guarded.read([text]) == [text]


def test_what_cannot_be_masked(sentiment, denoise, fix_teh):
    assert mask_token_of(SimpleNamespace(mask_token=None, unk_token="<unk>")) == "<unk>"
    for call, message in [
        (lambda: mask_token_of(SimpleNamespace(mask_token=None, unk_token=None)), "has neither"),
        (lambda: guard(sentiment, fix_teh, mask=True), "a denoiser of ours"),
        (lambda: guard(sentiment, denoise, mask="yes"), "True or False"),
        (lambda: guard(str, denoise, mask=True), "text-classification"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
