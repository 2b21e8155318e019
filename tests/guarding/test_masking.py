import pytest

from hf_firo.guarding.masking import Masker, masked_texts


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
