"""What printers and programs do to a text: ligatures, the long s, letters that come twice, and mojibake."""

import re
import unicodedata
from collections.abc import Iterator

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import MAX_WORD, Change, matches_near
from hf_firo.engine.text.characters import fold

LIGATURES = "\ufb00-\ufb06ſ"
_LIGATURE = re.compile(f"[{LIGATURES}]")
# A PDF makes bold type by printing each character twice.
_DOUBLED = re.compile(rf"(?<!\S)(?:(\S)\1){{3,{MAX_WORD}}}(?=[.,;:!?)]?(?!\S))")
# The bytes of UTF-8 as Latin-1 or Windows-1252 shows them: one that leads, and those that follow it.
LEADING_BYTES, _FOLLOWING = "\xc2-\xf0", "[\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]"
_MOJIBAKE = re.compile(f"[{LEADING_BYTES}]{_FOLLOWING}(?:(?<=[\xc2-\xdf].)|{_FOLLOWING}|(?<=â€))")
_RUN = re.compile(r"[^ \t\r\n]++")


def ligatures(text: str, _: Vocabulary) -> Iterator[Change]:
    return (Change(*match.span(), unicodedata.normalize("NFKC", match[0])) for match in _LIGATURE.finditer(text))


def doubled_letters(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in _DOUBLED.finditer(text):
        once = match[0][::2]
        word = fold(once.strip(".,:;!?()"))
        # Not a numeral, a date's pattern or a colour: XXXXII, YYMMDD, aabbcc.
        if word in vocabulary.ids and len(set(word)) > 2 and word.strip("abcdef") and word.strip("dhmsy"):
            yield Change(*match.span(), once)


def mojibake(text: str, _: Vocabulary) -> Iterator[Change]:
    """Each run between blanks is judged alone, so that the result does not depend on the rest of the text."""
    for match in matches_near(_MOJIBAKE, _RUN, text):
        if _MOJIBAKE.search(match[0]):
            import ftfy

            if (mended := ftfy.fix_encoding(match[0])) != match[0] and "\n" not in mended:
                yield Change(*match.span(), mended)
