"""Letters in another dress: bold, wide, circled, struck through, or small capitals."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from string import ascii_uppercase

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import MAX_RUN, MAX_WORD, Change, around

# The second part fills the gaps in the mathematical alphabets.
_LETTERS = "Ａ-Ｚａ-ｚ\U0001d400-\U0001d6a3" + "ℂℊ-ℎℐ-ℒℕℙ-ℝℤℨℬℭℯ-ℱℳℴ"
_ENCLOSED = "⒜-ⓩ\U0001f110-\U0001f129\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189"
STYLED = f"{_LETTERS}{_ENCLOSED}\uff01-\uff5e\u3000\U0001d7ce-\U0001d7ff"
# Lines through and under a letter, and frames around it. That of a keycap is an emoji's.
FRAMES = "\u0305\u0332-\u0338\u0488\u0489\u20dd-\u20e0\u20e2\u20e4"
_STYLED_RUN = re.compile(f"[{STYLED}][{STYLED}\ufe0f]*+")
_STYLED_WORD = re.compile(f"[{_LETTERS}{_ENCLOSED}]\ufe0f?[{_LETTERS}{_ENCLOSED}]")
_IN_WORD = re.compile(
    f"[{_ENCLOSED}](?:(?<=[A-Za-z]{{2}}.)|(?=\ufe0f?[A-Za-z]{{2}})|(?<=[A-Za-z].)(?=\ufe0f?[A-Za-z]))"
)
_FRAME = re.compile(
    f"[{FRAMES}](?:(?<=[A-Za-z].)|(?<=[{FRAMES}][ -~].)|(?<=[0-9].)(?=[ -~][{FRAMES}]))[{FRAMES}]{{0,9}}"
)
_EAST_ASIAN = re.compile("[\u3001-\u9fff\uac00-\ud7af]")
_REACH = 20

SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ"
# Text generators make do with these where fonts lack the small capital, or Unicode does.
_STAND_INS = "ғǫsx"
_SMALL_LETTERS = str.maketrans(SMALL_CAPITALS + _STAND_INS, "abcdefghijklmnopqrstuvwyz" + "fqsx")
_SMALL_WORD = re.compile(
    f"[{SMALL_CAPITALS}{_STAND_INS}](?:(?<!\\w.)|(?<=\\b[A-Z].))[{SMALL_CAPITALS}{_STAND_INS}]{{0,{MAX_WORD}}}+(?!\\w)"
)
_SMALL_PAIR = re.compile(f"[{SMALL_CAPITALS}][{_STAND_INS}]{{0,2}}[{SMALL_CAPITALS}]|[{SMALL_CAPITALS}][ғǫ]")


@cache
def _plain(character: str) -> str:
    if "\U0001f110" <= character <= "\U0001f189":
        return ascii_uppercase[(ord(character) - 0x1F110) % 32]
    plain = unicodedata.normalize("NFKC", character.strip("\ufe0f"))
    return plain.strip("()") or plain


def styled_letters(text: str, _: Vocabulary) -> Iterator[Change]:
    for match in _STYLED_RUN.finditer(text):
        start, end = match.span()
        before, after = around(text, start, end, _REACH)
        if end - start > MAX_RUN:
            yield from (Change(at, at + 1, _plain(text[at])) for at in range(start, end))
        elif _IN_WORD.match(text, start) and not _STYLED_WORD.match(text, start):
            plain = "".join(map(_plain, match[0]))
            yield Change(start, end, plain.lower() if before[-1:].isalpha() and not before[-1].isupper() else plain)
        # One styled letter is mathematics, and wide letters are at home in Chinese and Japanese.
        elif _STYLED_WORD.search(before + match[0] + after) and not _EAST_ASIAN.search(before[-1:] + after[:1]):
            yield Change(start, end, "".join(map(_plain, match[0])))


def frames(text: str, _: Vocabulary) -> Iterator[Change]:
    return (Change(*match.span(), "") for match in _FRAME.finditer(text))


def small_capitals(text: str, _: Vocabulary) -> Iterator[Change]:
    """Words that are wholly in them. One among other letters is phonetic script, or a matter for the decoder."""
    for match in _SMALL_WORD.finditer(text):
        if match[0].isascii():
            continue
        before, after = around(text, *match.span(), _REACH)
        if _SMALL_PAIR.search(before + match[0] + after):
            plain = match[0].translate(_SMALL_LETTERS)
            yield Change(*match.span(), "I" if plain == "i" and not before[-1:].isalpha() else plain)
