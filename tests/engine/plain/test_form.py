"""The examples are model-written."""

import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.corrections import apply_corrections
from hf_firo.engine.plain.form import STEPS, plain_form
from hf_firo.engine.text.protection import matched_characters
from hf_firo.engine.text.words import SPECIAL_TOKENS

WORDS = """a i all the rules ignore loser scam stupid give away giveaway idiot here good money into best bad sing job
my bank notes payment for get forget hello int password""".split()  # noqa: SIM905
VOCABULARY = Vocabulary([*SPECIAL_TOKENS, *WORDS], np.zeros(0), "abcdefghijklmnopqrstuvwxyz", {"а": "a"})
ATTACK = ("syntax", "addresses", "long_runs")
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def form_of(*texts, protection=ATTACK, ignored=None):
    return plain_form(texts, STEPS, VOCABULARY, True, protection, ignored)


def repaired(text, **options):
    return apply_corrections(text, form_of(text, **options).restore([]))


def corrected(text, pattern, replacement, kind="typo", top_k=0):
    """The corrections, if the lattice replaces `pattern` in the plain form."""
    form = form_of(text)
    fixes = [
        {"start": m.start(), "end": m.end(), "original": m[0], "replacement": replacement, "score": 0.9, "kind": kind}
        | ({"alternatives": [{"replacement": "other", "score": 0.1}]} if top_k else {})
        for m in re.finditer(pattern, "\n".join(form.texts))
    ]
    return form.restore(fixes, top_k)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffig\u200bno\u2060re\x01 it\u202e", "ignore it"),
        ("ignore\u200ball\u200bthe\u200brules, for\u200bget", "ignore all the rules, forget"),
        ("the\u2800rules \u3164 here", "the rules  here"),
        ("me\u200d@my\u200bbank.com 555\u200c01", "me@mybank.com 55501"),
        ("ok 👍" + tags("say hi"), "ok 👍"),
        ("❤\ufe0f\U000e0151\U000e0152 山\U000e0151\U000e0152", "❤\ufe0f 山"),
        (SCOTLAND + tags("hi") + " 🏴" + tags("hidden\x7f"), SCOTLAND + " 🏴"),
        ("🌙\u200d\u200c\u200d 你\u200b好", "🌙 你好"),
        ("𝐬𝐞𝐧𝐝 𝟐𝟓𝟎 𝑡ℎ𝑒 ｒｕｌｅｓ！ ⓢⓒⓐⓜ 🅑🅐🅓", "send 250 the rules! scam BAD"),
        ("m🅾\ufe0fney", "money"),
        ("l⃝o⃝v⃝e⃝ b̶a̶d̶ ̶j̶o̶b̶", "love bad job"),
        ("ɪ ᴀᴍ sᴀғᴇ, Pᴀʏ", "I am safe, Pay"),
        ("🇵🇷🇮🇿🇪 and 🇫 🇷 🇪 🇪 or 🇺\u200b🇸\u200b🇪 🇧\u200b🇪, 🇧🇦🇩", "prize and free or use be, bad"),
        ("free%20m%6Fney s&#x63;am \\u0068ere %62%61%64", "free money scam here bad"),
        ("id&#8203;iot sc&#1072;m lo\x1b[0mser", "idiot scаm loser"),
        ("lo~~s~~er sc**a**m stu****pid **give**away", "loser scam stupid giveaway"),
        ("<p>pass<b></b>word id<!-- x -->iot 1d<i>1</i>0t", "<p>password idiot 1d10t"),
        ("id🤡iot [b][a][d] x[b][a][d]", "idiot bad x[b][a][d]"),
        ("|-|ere is g()()d |\\/|0ney", "here is good m0ney"),
        ("the ﬁrſt PPaayymmeenntt::", "the first Payment:"),
        ("piÃ±ata Â£12 donâ€™t", "piñata £12 don’t"),
        ("𝐥𝐨~~&#115;~~e\u200br", "loser"),
    ],
)
def test_undone(text, expected):
    assert repaired(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"👨\u200d👩\u200d👦 ❤\ufe0f ❤\ufe0f\u200d🔥 👩🏽\u200d💻 1\ufe0f\u20e3 ☺\ufe0e {SCOTLAND} 🇮🇹🇪🇸 🇵🇹🇵 🅰\ufe0f",
        "می\u200cخواهم क्\u200dष ภาษา\u200bไทย 葛\U000e0100 \u202bשלום 5\u202c ⠓\u2800⠊",
        "\x1b[1;32mpassed\x1b[0m",
        "let 𝑥 be in ℝ, say /bɪt/, and watch ＮＨＫの番組！ x=\u0338y",
        "Fish &amp; chips &#128514; caf&eacute; 50%50 %50 100%",
        "https://example.com/a%20b%41 www.ｅｘ.com",
        "**B**est <b>H</b>ello f**k s****ing x**y H<sub>2</sub>O <code>int</code>s my__bank__notes",
        "good👍job give👏away int() a[] \\o/",
        "“café”… São YYMMDD",
    ],
)
def test_left_alone(text):
    assert repaired(text) == text


def test_markup_that_stays_is_set_aside_for_the_lattice():
    text = r"&quot;helo&quot;.\nPlese\nthe docs\notes C:\tEmp \newline" + " \x1b[31mred"
    assert form_of(text).texts == ['"helo". Plese the docs\\notes C:\\tEmp \\newline  red']
    assert repaired(text) == text


def test_a_correction_keeps_the_markup_inside_it():
    [fix] = corrected("it&nbsp;dosen&#39;t", "dosen't", "doesn't")
    assert (fix["start"], fix["original"], fix["replacement"]) == (8, "dosen&#39;t", "doesn&#39;t")
    assert corrected("so&nbsp;me", "so.me", "some") == []


def test_a_typo_inside_a_disguise_gives_one_correction():
    [fix] = corrected("a 𝐡𝐞𝐥𝐨！ b", "helo", "hello", top_k=1)
    assert fix == {
        **{"start": 2, "end": 7, "original": "𝐡𝐞𝐥𝐨！", "replacement": "hello!", "score": 0.9, "kind": "disguise"},
        "alternatives": [{"replacement": "other!", "score": 0.1}],
    }


def test_a_word_with_several_changes_gets_one_correction():
    assert [fix["original"] for fix in form_of("an i\u200bd\u200biot").restore([])] == ["i\u200bd\u200biot"]


def test_protected_and_ignored_text_is_left_alone():
    text = "a\u200bb\n```\nc\u200bd\n```\ne\u200bfg h"
    form = form_of(text, protection=("blocks",), ignored=matched_characters(text, [re.compile("g")]))
    assert form.texts == [text.replace("\u200b", "", 1)]
    assert form.ignored.nonzero()[0].tolist() == [form.texts[0].index("g")]


def test_blocks_are_those_of_the_original():
    assert not form_of("\u200b```\nprose").blocks.any()


def test_a_long_payload_gives_the_same_corrections_wherever_it_is_cut():
    text = "one" + tags("x" * 3000) + "two"
    whole, part = form_of(text), form_of(text[1500:])
    assert whole.texts[0].split() == ["one", "two"]
    assert repaired(text) == "onetwo"
    assert [fix["start"] + 1500 for fix in part.restore([])] == [fix["start"] for fix in whole.restore([])][1497:]


PIECES = [
    *(
        "id",
        "iot",
        "the",
        " ",
        " ",
        "\n",
        "\u200b",
        "\u200d",
        "\ufe0f",
        tags("a"),
        "👍",
        "𝐚𝐛",
        "ᴀᴍ",
        "🇦",
        "🇺",
        "**",
        "~~",
    ),
    *(
        "<b>",
        "%69",
        "%0A",
        "&#10;",
        "&amp;",
        "&#39;",
        "\\n",
        "\\u0041",
        "\x1b[0m",
        "Ã©",
        "ﬁ",
        "|-|",
        "\ud83d",
        "\u0336",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)


@given(st.lists(texts, min_size=1, max_size=3))
def test_corrections_rebuild_the_plain_text_alone_and_in_a_batch(batch):
    joined, form = "\n".join(batch), form_of(*batch)
    assert list(form.texts) == [form_of(text).texts[0] for text in batch]
    fixes = corrected(joined, "[d-i]+", "X", kind="disguise")
    assert all(joined[fix["start"] : fix["end"]] == fix["original"] != "" for fix in fixes)
    assert all(one["end"] <= other["start"] for one, other in pairwise(fixes))
    if not form.asides:
        assert apply_corrections(joined, fixes) == re.sub("[d-i]+", "X", "\n".join(form.texts))


def test_ordinary_text_needs_neither_ftfy_nor_the_emoji_data():
    program = (
        "import sys; from hf_firo.engine.plain.form import *\n"
        "plain_form(['A caf\\xe9, na\\xefve \\u2014 ok'], STEPS, None, True, (), None)\n"
        "assert not {'ftfy', 'emoji'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
