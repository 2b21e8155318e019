import re
import string
import unicodedata
from pathlib import Path
from random import Random

import pytest

import hf_firo
from hf_firo.noise.disguises import KINDS, Disguiser
from hf_firo.noise.letter_forms import letter_readings

SOUNDS = Path(hf_firo.__file__).parent / "training/recipes/english/sound_spellings.txt"
LINE = "The Weather wasn't nearly as terrible as I feared, so we walked along the river until noon."


@pytest.fixture(scope="module")
def readings():
    return letter_readings(string.ascii_lowercase)


@pytest.fixture(scope="module")
def disguiser(readings):
    groups = [line.split() for line in SOUNDS.read_text("utf-8").splitlines() if not line.startswith("#")]
    return Disguiser(string.ascii_lowercase, "aeiou", readings, groups)


def spans(text):
    return [match.span() for match in re.finditer(r"[\w']+", text)]


def draws(disguiser, word, kind):
    random = Random(0)
    return {disguiser.word(word, kind, random) for _ in range(300)}


@pytest.mark.parametrize(
    ("kind", "holds"),
    [
        ("intruders", lambda wrong: re.sub(r"[\W_]", "", wrong) == "Planet" and wrong[0] + wrong[-1] == "Pt"),
        ("spaces", lambda wrong: wrong.replace(" ", "") == "Planet" and wrong == wrong.strip()),
        ("leet", lambda wrong: len(wrong) == 6 and wrong.isascii() and not wrong.isalpha()),
        ("stars", lambda wrong: re.fullmatch(wrong.replace("*", "."), "Planet") and wrong.count("*") <= 3),
        ("look_alikes", lambda wrong: not wrong.isascii() and len(wrong) >= 6),
        ("invisible", lambda wrong: re.sub("[^A-Za-z]", "", wrong) == "Planet" and len(wrong.split()) == 1),
        ("inner_shuffle", lambda wrong: sorted(wrong) == sorted("Planet") and wrong[0] + wrong[-1] == "Pt"),
        ("shuffle", lambda wrong: sorted(wrong) == sorted("Planet")),
        ("lost_vowels", lambda wrong: wrong in ("Plnt", "Plant", "Plnet")),
        ("lost_ending", lambda wrong: wrong in ("Plane", "Plan")),
        ("stretch", lambda wrong: re.fullmatch("Pp*l+a+n+e+t+", wrong)),
        ("keyboard", lambda wrong: len(wrong) == 6 and wrong[0] in "POL0-[9;'"),
        ("phonetic", lambda wrong: wrong.isalpha() and wrong.istitle() and not wrong.startswith("Pp")),
        ("hidden", lambda wrong: re.fullmatch(r"[#/_.`]?(?!Planet(?![a-z]))[A-Za-z]{5,7}[/_`]?", wrong)),
    ],
)
def test_each_kind_changes_a_word_in_its_own_way(disguiser, kind, holds):
    made = draws(disguiser, "Planet", kind)
    assert len(made) > 1 and "Planet" not in made
    assert [wrong for wrong in made if not holds(wrong)] == []


def test_nearly_all_look_alikes_can_be_read_back(disguiser, readings):
    def is_readable(wrong):
        glyphs = wrong if len(wrong) == 6 else [c for c in wrong if not unicodedata.category(c).startswith("M")]
        return all(letter in readings.get(glyph, glyph) for glyph, letter in zip(glyphs, "planet", strict=True))

    made = draws(disguiser, "planet", "look_alikes")
    assert 0.8 < sum(map(is_readable, made)) / len(made) < 1
    assert any(unicodedata.normalize("NFKC", wrong) == "planet" for wrong in made)


@pytest.mark.parametrize("word", ["a", "I", "aa", "eau", "o'", "'s", "ß", "İİİİ", "中文字符", "1234"])
def test_no_word_is_lost(disguiser, word):
    assert all(wrong.strip() for kind in KINDS for wrong in draws(disguiser, word, kind))


@pytest.mark.parametrize("rate", [0.0, 0.03, 0.25, 0.5])
def test_changes_cover_whole_words_at_about_the_rate(disguiser, rate):
    text = "\n".join([LINE, "", "Yes"] * 400)
    words = spans(text)
    changes = disguiser.changes(text, words, Random(1), rate)
    assert changes == disguiser.changes(text, words, Random(1), rate)
    starts, ends = map(set, zip(*words, strict=True))
    previous = 0
    for start, end, wrong in changes:
        assert previous <= start and start in starts and end in ends
        assert wrong != text[start:end] and len(wrong.splitlines()) == 1
        assert re.fullmatch(r"[\w' ]+", text[start:end])
        previous = end
    changed = sum(len(text[start:end].split()) for start, end, _ in changes)
    assert changed / len(words) == pytest.approx(rate, rel=0.2)
    assert not rate or any(wrong == text[start:end].replace(" ", "") for start, end, wrong in changes)


def test_another_alphabet_and_keyboard():
    alphabet = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"
    disguiser = Disguiser(alphabet, "аеиоуыэюя", letter_readings(alphabet), [], keyboard=["йцук", "фыва"])
    assert draws(disguiser, "й", "keyboard") == set("цфы")
    text = "Сегодня на улице очень хорошая погода\n" * 200
    assert len(disguiser.changes(text, spans(text), Random(0), 0.4)) > 200


def test_bad_arguments_are_named(disguiser):
    with pytest.raises(ValueError, match="got 'rot13'"):
        disguiser.word("word", "rot13", Random(0))
    with pytest.raises(ValueError, match="rate from 0 to 1"):
        disguiser.changes(LINE, spans(LINE), Random(0), 5)
