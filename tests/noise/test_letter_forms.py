import pytest

from hf_firo.noise.letter_forms import letter_readings

LATIN = "abcdefghijklmnopqrstuvwxyz"


@pytest.fixture(scope="module")
def readings():
    return letter_readings(LATIN)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("fréÉ", "free"),
        ("ɖoğ", "dog"),
        ("ассеѕѕ", "access"),
        ("РНОТО", "photo"),
        ("νρη", "vpn"),
        ("ｆ𝐫𝔢ⓔ", "free"),
        ("⒜🅑🄲", "abc"),
        ("ꜱᴄᴀᴍ", "scam"),
        ("ᵗʰᵉ", "the"),
        ("oﬃce", "office"),
        ("ʇɹʎ", "try"),
        ("\u0363\U0001f1e7\U000e0063", "abc"),
        ("h@73", "hate"),
    ],
)
def test_the_cheapest_reading_is_what_a_person_sees(readings, written, meant):
    assert "".join(min(readings[c], key=readings[c].get) if c in readings else c for c in written) == meant


def test_a_sign_may_have_several_readings(readings):
    assert all({"i", "l"} <= readings[sign].keys() for sign in "1|!І")


def test_other_scripts_are_not_transliterated(readings):
    assert not readings.keys() & set("中一丨あロ한اهוक😀⭕❌")
    assert all(sound not in readings[letter] for letter, sound in zip("рнсвпρ", "rnsvpr", strict=True))


@pytest.mark.parametrize("alphabet", [LATIN, LATIN + "äöüß", "абвгдеёжзийклмнопрстуфхцчшщъыьэюя", "אבגדהוזחט"])
def test_readings_are_short_and_in_the_alphabet(alphabet):
    readings = letter_readings(alphabet)
    assert readings
    for character, options in readings.items():
        assert len(character) == 1 and character.lower() not in alphabet
        assert options
        assert all(0 < len(key) <= 3 and set(key) <= set(alphabet) and 1 <= cost <= 4 for key, cost in options.items())


def test_readings_follow_the_alphabet():
    assert letter_readings(LATIN + "ü")["ǘ"] == {"ü": 1.0, "u": 1.0}
    russian = letter_readings("абвгдеёжзийклмнопрстуфхцчшщъыьэюя")
    assert [next(iter(russian[letter])) for letter in "pαH"] == list("ран")
