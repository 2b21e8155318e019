import pytest

from hf_firo.engine.text.casing import styled_like


@pytest.mark.parametrize(
    ("original", "replacement", "expected"),
    [
        ("teh", "the", "the"),
        ("Teh", "the", "The"),
        ("TEH", "the", "THE"),
        ("Alot", "a lot", "A lot"),
        ("Im", "i'm", "I'm"),
        ("IM", "i'm", "I'M"),
        ("Dosen’t", "doesn't", "Doesn’t"),
        ("Élve", "élève", "Élève"),
        ("terXrible", "terrible", "terrible"),
        ("gLondon", "london", "London"),
        ("gXood", "good", "good"),
        ("TyRONTO", "toronto", "TORONTO"),
        ("Iphoen", "iPhone", "iPhone"),
    ],
)
def test_replacement_takes_the_style_of_the_original(original, replacement, expected):
    assert styled_like(original, replacement) == expected
