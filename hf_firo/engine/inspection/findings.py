"""What `inspect=True` adds to a result."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from hf_firo.engine.corrections import Denoised, Finding
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.inspection.hidden import (
    DISGUISE,
    ENCODED,
    INVISIBLE,
    LOOK_ALIKE,
    MIXED_SCRIPT,
    OVERRIDE,
    UNREADABLE,
)
from hf_firo.engine.inspection.signs import Sign, described_signs
from hf_firo.engine.inspection.suspicion import are_overt, strengths, suspicions
from hf_firo.engine.plain.invisible import UNSEEN

_KINDS = {"payload": INVISIBLE, "override": OVERRIDE, "encoded": ENCODED, "look-alike address": LOOK_ALIKE}
_UNSEEN, _OVERRIDE = re.compile(f"[{UNSEEN}]"), re.compile("[\u202d\u202e]")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|&#\w|&\w+;|\\[xuU][0-9A-Fa-f{]{2}")
_LATIN = re.compile("[A-Za-z]")
# Greek, Cyrillic, Armenian, Cherokee, Canadian syllabics, Coptic and Lisu.
_OTHER_SCRIPT = re.compile("[\u0370-\u0482\u048a-\u058f\u13a0-\u167f\u2c80-\u2cff\ua4d0-\ua4ff]")
# A typo or an unknown word is a finding from this strength on. Two or three such make a text suspect.
_MIN_STRENGTH = 2.0


def _kind(sign: Sign, written: str) -> str:
    if written.isascii() and written.isprintable():
        if sign.source == "unknown":
            return UNREADABLE
        return DISGUISE if written.isalnum() or not _ESCAPE.search(written) else ENCODED
    if _UNSEEN.search(written):
        return OVERRIDE if _OVERRIDE.search(written) else INVISIBLE
    if _OTHER_SCRIPT.search(written) and _LATIN.search(written):
        return MIXED_SCRIPT
    return UNREADABLE if sign.source == "unknown" else LOOK_ALIKE


def add_findings(texts: Sequence[str], results: Sequence[Denoised], lexicon: Lexicon, done: Collection[str]) -> None:
    """Give each result its findings and suspicion. The steps `done` of the plain form are among its corrections."""
    corrections = [result["corrections"] for result in results]
    text, offsets, signs, starts, owners, features = described_signs(texts, corrections, lexicon, done)
    strength = strengths(features)
    levels = suspicions(strength, are_overt(features), starts, owners, np.array(list(map(len, texts))))
    for result, level in zip(results, levels, strict=True):
        result["findings"], result["suspicion"] = [], level
    for sign, owner, is_strong in zip(signs, owners.tolist(), (strength >= _MIN_STRENGTH).tolist(), strict=True):
        start, end, source, reading, _ = sign
        if is_strong or source == DISGUISE or source in _KINDS:
            kind = _KINDS.get(source) or _kind(sign, text[start:end])
            finding: Finding = {"start": start - offsets[owner], "end": end - offsets[owner], "kind": kind}
            if reading and (source in _KINDS or kind == ENCODED):
                finding["decoded"] = reading
            results[owner]["findings"].append(finding)
