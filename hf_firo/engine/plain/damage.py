"""What printers and programs do to a text: ligatures, the long s, letters that come twice, and mojibake."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from string import ascii_letters, digits

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import MAX_WORD, Change, around, matches_near
from hf_firo.engine.text.characters import fold

LIGATURES = "\ufb00-\ufb06ſ"
_LIGATURE = re.compile(f"[{LIGATURES}]")
# A PDF makes bold type by printing each character twice.
_DOUBLED = re.compile(rf"(?<!\S)(?:(\S)\1){{3,{MAX_WORD}}}(?=[.,;:!?)]?(?!\S))")
# The bytes of UTF-8 as Latin-1 or Windows-1252 shows them: one that leads, and those that follow it.
LEADING_BYTES, _FOLLOWING = "\xc2-\xf0", "[\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]"
_MOJIBAKE = re.compile(f"[{LEADING_BYTES}]{_FOLLOWING}(?:(?<=[\xc2-\xdf].)|{_FOLLOWING}|(?<=â€))")
_NOT_ASCII = re.compile("[^\0-\x7f]++")
_KINDS = str.maketrans(ascii_letters + digits, "a" * 26 + "A" * 26 + "0" * 10)


def ligatures(text: str, _: Vocabulary) -> Iterator[Change]:
    return (Change(*match.span(), unicodedata.normalize("NFKC", match[0])) for match in _LIGATURE.finditer(text))


def doubled_letters(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in _DOUBLED.finditer(text):
        once = match[0][::2]
        word = fold(once.strip(".,:;!?()"))
        # Not a numeral, a date's pattern or a colour: XXXXII, YYMMDD, aabbcc.
        if word in vocabulary.ids and len(set(word)) > 2 and word.strip("abcdef") and word.strip("dhmsy"):
            yield Change(*match.span(), once)


def _mended(stretch: str) -> str:
    import ftfy

    return mended if "\n" not in (mended := ftfy.fix_encoding(stretch)) else stretch


def mojibake(text: str, _: Vocabulary) -> Iterator[Change]:
    """ftfy judges each stretch outside ASCII by the kinds of character beside it, so few differ."""
    mend = cache(_mended)
    for match in matches_near(_MOJIBAKE, _NOT_ASCII, text):
        if _MOJIBAKE.search(stretch := match[0]):
            before, after = (side.translate(_KINDS).strip() for side in around(text, *match.span(), 1))
            mended = mend(before + stretch + after).removeprefix(before).removesuffix(after)
            if mended != stretch:
                yield Change(*match.span(), mended)
