"""Corrections that need no model. They are made wherever the model has made none."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from hf_firo.engine.corrections import DISGUISE, SCAN, TYPO, Correction
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.settings import OCR
from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import INVISIBLE, NATIVE, SPACE, code_points
from hf_firo.engine.text.fragments import HYPHENS, MAX_BREAK
from hf_firo.engine.text.words import MAX_TOKEN_LENGTH, MENDED

# A start, an end, the replacement and its kind.
_Change = tuple[int, int, str, str]

_STYLED = "\uff01-\uff5e\U0001d400-\U0001d7ff"
_STYLED_RUN = re.compile(f"[{_STYLED}]{{1,{MAX_TOKEN_LENGTH}}}")
_STYLED_WORD, _STYLE_REACH = re.compile("[\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d6a3]{2}"), 20
# Circles, squares and the like around a letter. That of a keycap is an emoji's.
_ENCLOSING_MARKS = re.compile("[\u0488\u0489\u20dd-\u20e0\u20e2\u20e4](?<=[A-Za-z].)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BREAK = re.compile(rf"[{HYPHENS}](?<=[^\W\d_].)[ \t]{{0,4}}\r?\n[ \t]{{0,{MAX_BREAK // 2}}}(?=[^\W\d_])")
_LETTERS, _LAST_LETTERS = re.compile(r"[^\W\d_]{1,30}"), re.compile(r"[^\W\d_]+\Z")


def _unseen_runs(analysis: Analysis) -> Iterator[tuple[int, int]]:
    points = analysis.page.points
    entries = analysis.lexicon.vocabulary.characters[points]
    is_control = ((points < ord(" ")) | (points - 0x7F <= 0x20)) & (entries & SPACE == 0)
    edges = np.diff(is_control | (entries & INVISIBLE != 0), prepend=False, append=False).nonzero()[0].tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def _unmasked(analysis: Analysis) -> Iterator[_Change]:
    tokens, disguise = analysis.tokens, SCAN if analysis.channel.noise == OCR else DISGUISE
    for token, word, plain in analysis.unmasked:
        replacement = styled_like(plain, analysis.lexicon.spelling(word))
        kind = TYPO if tokens.kinds[token] == MENDED else disguise
        yield tokens.starts.item(token), tokens.ends.item(token), replacement, kind


def _disguise_leftovers(analysis: Analysis) -> Iterator[_Change]:
    """Invisible characters, but for those that emoji and other scripts need; frames; styled letters and signs."""
    text, characters = analysis.text, analysis.lexicon.vocabulary.characters
    for start, end in _unseen_runs(analysis):
        around = text[max(start - 1, 0) : start] + text[end : end + 1]
        entries = characters[code_points(around)].tolist()
        if all(sign.isascii() or entry & (NATIVE | SPACE) for sign, entry in zip(around, entries, strict=True)):
            yield start, end, "", DISGUISE
    if text.isascii():
        return
    for match in _ENCLOSING_MARKS.finditer(text):
        yield *match.span(), "", DISGUISE
    for match in _STYLED_RUN.finditer(text):
        start, end = match.span()
        before, after = text[max(start - _STYLE_REACH, 0) : start], text[end : end + _STYLE_REACH]
        # One styled letter is mathematics, and full-width signs are at home in Chinese and Japanese.
        if _STYLED_WORD.search(before.rpartition("\n")[2] + match[0] + after.partition("\n")[0]):
            plain = unicodedata.normalize("NFKC", match[0])
            if plain.isascii():
                yield start, end, plain, DISGUISE


def _scan_leftovers(analysis: Analysis) -> Iterator[_Change]:
    """Ligatures, and hyphens at line ends, in words that the vocabulary lacks."""
    text, ids = analysis.text, analysis.lexicon.vocabulary.ids
    for match in _LIGATURE.finditer(text):
        yield *match.span(), unicodedata.normalize("NFKC", match[0]), SCAN
    for match in _BREAK.finditer(text):
        start, end = match.span()
        head, tail = _LAST_LETTERS.search(text, max(start - 30, 0), start), _LETTERS.match(text, end)
        if not (head and tail and tail[0].islower()) or analysis.page.seams[start:end].any():
            continue
        if match[0][0] in HYPHENS[2:] or head[0].lower() not in ids or tail[0] not in ids:
            yield head.start(), tail.end(), head[0] + tail[0], SCAN


def with_rule_corrections(analysis: Analysis, corrections: list[Correction], top_k: int) -> list[Correction]:
    """`corrections`, which are in order, and those by rule that overlap none of them."""
    changes = list(_unmasked(analysis)) if analysis.unmasked else []
    if analysis.channel.is_hostile:
        changes += _disguise_leftovers(analysis)
    elif analysis.channel.noise == OCR:
        changes += _scan_leftovers(analysis)
    if not changes:
        return corrections
    ends, added, done = [correction["end"] for correction in corrections], [], 0
    for start, end, replacement, kind in sorted(changes, key=lambda change: (change[0], -change[1])):
        after = bisect_left(ends, start + 1)
        if start < done or (after < len(ends) and corrections[after]["start"] < end):
            continue
        if analysis.page.protected[start:end].any():
            continue
        original, done = analysis.text[start:end], end
        added.append(Correction(start=start, end=end, original=original, replacement=replacement, score=1.0, kind=kind))
        if top_k:
            added[-1]["alternatives"] = []
    return sorted(corrections + added, key=itemgetter("start"))
