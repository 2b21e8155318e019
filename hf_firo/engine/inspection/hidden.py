"""Text that is hidden in invisible characters, behind a direction override, or in Base64, hex or Punycode."""

import binascii
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.text.characters import fold

# The kinds of findings.
INVISIBLE, LOOK_ALIKE, MIXED_SCRIPT, OVERRIDE = "invisible", "look-alike", "mixed script", "direction override"
DISGUISE, ENCODED, UNREADABLE = "disguise", "encoded", "unreadable"

_TAGS = {0xE0000 + point: point for point in range(0x20, 0x7F)}
# There are 256 variation selectors, so each can stand for a byte.
_SELECTORS = {point: byte for byte, point in enumerate([*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)])}
_OVERRIDDEN = re.compile("\u202e([^\u202c\n\r]*)\u202c?")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{11,}+={0,2}")
_BLANK = re.compile(r"\s")
_BYTES = re.compile(r"[0-7](?<!\w.)(?:(?:(?<=0)x[0-7])?[0-9A-Fa-f](?:[ :,]{0,2}(?:0x)?[0-9A-Fa-f]{2}){5,}+)(?!\w)")
_PUNYCODE = re.compile(r"xn--([a-z0-9-]{1,59})")
_WORD, _NO_DIGITS = re.compile(r"[^\W\d_]+"), re.compile(r"0x|[ :,]")
_URL_SAFE = str.maketrans("-_", "+/", "=")
_MIN_WORDS, _MIN_WORD_SHARE = 2, 0.6


class Hidden(NamedTuple):
    start: int
    end: int
    kind: str
    decoded: str = ""


def _from_bits(bits: str) -> bytes:
    return int(bits, 2).to_bytes(len(bits) // 8) if bits and len(bits) % 8 == 0 else b""


def _readable(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if "".join((text := data.decode()).split()).isprintable():
            return text
    return ""


def _is_language(text: str, vocabulary: Vocabulary) -> bool:
    """Keys, hashes and pictures are encoded too, and hide nothing."""
    words = [word for word in _WORD.findall(text) if fold(word) in vocabulary.ids]
    is_long = sum(len(word) > 2 for word in words) >= _MIN_WORDS
    return is_long and sum(len(word) + 1 for word in words) >= _MIN_WORD_SHARE * len(text) and " " in text


def payload(run: str) -> str:
    """What invisible characters spell: as tags, as selectors, or as the bits that two of them stand for."""
    points = list(map(ord, run))
    if tags := bytes(_TAGS[point] for point in points if point in _TAGS):
        return tags.decode()
    selected = bytes(_SELECTORS[point] for point in points if point in _SELECTORS)
    if (text := _readable(selected)).strip():
        return text
    if len(signs := "".join(sorted(set(run)))) == 2:
        readings = (_readable(_from_bits(run.translate(str.maketrans(signs, bits)))) for bits in ("01", "10"))
        return max(readings, key=len)
    return ""


def overridden(text: str) -> Iterator[Hidden]:
    """What is shown backwards, and how it then reads."""
    for match in _OVERRIDDEN.finditer(text) if "\u202e" in text else ():
        yield Hidden(*match.span(), OVERRIDE, match[1][::-1])


def _base64_runs(text: str, places: Iterable[int]) -> Iterator[re.Match[str]]:
    end = 0
    for place in places:
        if place >= end:
            start = max(text.rfind(" ", end, place), text.rfind("\n", end, place), end - 1) + 1
            end = blank.start() if (blank := _BLANK.search(text, place)) else len(text)
            yield from _BASE64.finditer(text, start, end)


def encoded(text: str, mixed_case: Iterable[int], vocabulary: Vocabulary) -> Iterator[Hidden]:
    """Base64 is sought only around the places `mixed_case`."""
    for match in _base64_runs(text, mixed_case):
        with suppress(binascii.Error):
            decoded = _readable(binascii.a2b_base64(match[0].translate(_URL_SAFE) + "=="))
            if decoded and _is_language(decoded, vocabulary):
                yield Hidden(*match.span(), ENCODED, decoded)
    for match in _BYTES.finditer(text):
        digits = _NO_DIGITS.sub("", match[0])
        decoded = _readable(bytes.fromhex(digits) if digits.strip("01") else _from_bits(digits))
        if decoded and _is_language(decoded, vocabulary):
            yield Hidden(*match.span(), ENCODED, decoded)


def punycode(text: str, vocabulary: Vocabulary) -> Iterator[Hidden]:
    """Names of hosts that a browser shows in look-alikes."""
    for match in _PUNYCODE.finditer(text) if "xn--" in text else ():
        with suppress(UnicodeError):
            name = match[1].encode().decode("punycode")
            if not name.isascii() and (read := read_look_alikes(name, vocabulary)):
                yield Hidden(*match.span(), LOOK_ALIKE, read)


def read_look_alikes(word: str, vocabulary: Vocabulary) -> str:
    """The ASCII that a word passes for, if it passes for any."""
    read = "".join(vocabulary.lookalikes.get(letter, letter) for letter in word)
    return read if read.isascii() else ""
