"""Collect the signs of tampering in a batch of texts. Nothing is protected from this."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from hf_firo.engine.corrections import Correction
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.inspection import hidden
from hf_firo.engine.inspection.ciphers import ciphered
from hf_firo.engine.inspection.features import FEATURES, SOURCES, Language, Signs, describe, weigh_words
from hf_firo.engine.inspection.hidden import ENCODED, INVISIBLE, LOOK_ALIKE, OVERRIDE, Hidden
from hf_firo.engine.plain.form import STEPS, PlainForm, plain_form
from hf_firo.engine.text.characters import LOOKALIKE, code_points
from hf_firo.engine.text.protection import protected_characters
from hf_firo.engine.text.words import LOWER, MIXED, NUMBER, SYMBOL, UNKNOWN, Tokens, scan

_STEPS = {name for name, step in STEPS.items() if step.kind and step.signs}
_SOURCE_OF = {INVISIBLE: "payload", OVERRIDE: "override", ENCODED: "encoded", LOOK_ALIKE: "look-alike address"}
_SOURCE_IDS = {source: place for place, source in enumerate(SOURCES)}
# A word of another script is at home in the path of an address, and under its own top-level domain.
_REST_OF_HOST = re.compile(r"[\w.@-]{0,100}\.[A-Za-z]{2,}\b")
# A rarer word in lower case may be what is left of another.
_RARE_LOG_PRIOR = -14.0
# A word that is wholly Greek, wholly Cyrillic, or of a script that looks nothing like Latin.
_OTHER_SCRIPT = re.compile("[\u0370-\u03ff]+|[\u0400-\u045f]+|[\u0590-\u139f\u3040-\u9fff\uac00-\ud7af]+")
_CODE = ("inline_code", "tags", "code_runs", "long_runs")


class Sign(NamedTuple):
    start: int
    end: int
    source: str
    reading: str = ""
    score: float = 1.0


class Described(NamedTuple):
    """Signs in order, with offsets into the joined texts."""

    text: str
    offsets: list[int]  # of the texts
    signs: list[Sign]
    starts: np.ndarray
    owners: np.ndarray  # the number of each sign's text
    features: np.ndarray


def _payloads(form: PlainForm) -> Iterator[Hidden]:
    runs: list[list[int]] = []
    for edit in form.edits:
        if "invisible" in edit.steps:
            if runs and runs[-1][1] == edit.start:
                runs[-1][1] = edit.end
            else:
                runs.append([edit.start, edit.end])
    for start, end in runs:
        if decoded := hidden.payload(form.original[start:end]):
            yield Hidden(start, end, INVISIBLE, decoded)


def _false_addresses(text: str, points: np.ndarray, tokens: Tokens, lexicon: Lexicon) -> Iterator[Hidden]:
    vocabulary = lexicon.vocabulary
    yield from hidden.punycode(text, vocabulary)
    [places] = (points > 127).nonzero()
    if not len(places := places[vocabulary.characters[points[places]] & LOOKALIKE != 0]):
        return
    places = places[protected_characters([text], text, points, vocabulary.characters, ("addresses",))[places]]
    for token in np.unique(tokens.starts.searchsorted(places, "right") - 1).tolist():
        start, end = tokens.starts.item(token), tokens.ends.item(token)
        is_mixed = any(letter.isascii() and letter.isalpha() for letter in text[start:end])
        if (is_mixed or _REST_OF_HOST.match(text, end)) and (
            read := hidden.read_look_alikes(text[start:end], vocabulary)
        ):
            yield Hidden(start, end, LOOK_ALIKE, read)


def _free(new: list[Sign], earlier: Sequence[Sign]) -> list[Sign]:
    """Those of `new` that overlap none of `earlier`."""
    if not (new and earlier):
        return new
    starts, ends = sorted(map(itemgetter(0), earlier)), sorted(map(itemgetter(1), earlier))
    return [sign for sign in new if bisect_left(starts, sign.end) == bisect_right(ends, sign.start)]


def _of_corrections(corrections: Sequence[Sequence[Correction]], offsets: Sequence[int]) -> list[Sign]:
    return [
        Sign(fix["start"] + offset, fix["end"] + offset, fix["kind"], fix["replacement"], fix["score"])
        for own, offset in zip(corrections, offsets, strict=True)
        for fix in own
    ]


def _language(lexicon: Lexicon) -> Language:
    is_vowel = np.zeros(256, dtype=np.bool_)
    is_vowel[code_points(lexicon.settings.get("vowels", "")) % 256] = True
    tables = lexicon.vocabulary.characters, lexicon.table, lexicon.space.flags, lexicon.counts.words
    return Language(*tables, lexicon.evidence, is_vowel)


def described_signs(
    texts: Sequence[str], corrections: Sequence[Sequence[Correction]], lexicon: Lexicon, done: Collection[str]
) -> Described:
    """`corrections` holds those of each text, with offsets into it. The steps `done` of the plain form are in them."""
    text, vocabulary, language = "\n".join(texts), lexicon.vocabulary, _language(lexicon)
    offsets = list(accumulate((len(one) + 1 for one in texts[:-1]), initial=0))
    points, characters = code_points(text), vocabulary.characters
    tokens = scan(points, np.zeros(len(text), dtype=np.bool_), characters, lexicon.table)
    weights = weigh_words(tokens, language)
    form = plain_form(texts, _STEPS.difference(done) | {"invisible"}, vocabulary, False, (), None)

    found = [
        *_payloads(form),
        *hidden.overridden(text),
    ]
    found += hidden.encoded(text, tokens.starts[tokens.cases == MIXED].tolist(), vocabulary)
    found += _false_addresses(text, points, tokens, lexicon)
    signs = [Sign(start, end, _SOURCE_OF[kind], decoded) for start, end, kind, decoded in found]
    deciphered = ciphered(text, tokens, weights[0], points, characters, lexicon.table, lexicon.space.log_priors)
    signs += _free([Sign(start, end, "encoded", decoded) for start, end, _, decoded in deciphered], signs)
    signs += _free(_of_corrections(corrections, offsets), signs)
    signs += _free(_of_corrections([form.restore([])], [0]), signs)
    is_unknown = ((tokens.ids == UNKNOWN) | (tokens.ids == NUMBER)) & (tokens.cases != SYMBOL)
    is_unknown |= (weights[0] < _RARE_LOG_PRIOR) & (tokens.cases == LOWER)
    unknown = zip(tokens.starts[is_unknown].tolist(), tokens.ends[is_unknown].tolist(), strict=True)
    signs += _free(
        [Sign(start, end, "unknown") for start, end in unknown if not _OTHER_SCRIPT.fullmatch(text, start, end)], signs
    )
    signs.sort(key=itemgetter(0))
    if not signs:
        none = np.zeros(0, dtype=np.int64)
        return Described(text, offsets, signs, none, none, np.zeros((0, FEATURES), np.float32))

    firsts, lasts, sources, readings, scores = zip(*signs, strict=True)
    bounds = np.fromiter(accumulate(map(len, readings), initial=0), np.int64)
    arrays = Signs(
        np.array([firsts, lasts], dtype=np.int64).T.copy(),
        np.array([_SOURCE_IDS[source] for source in sources], dtype=np.int64),
        np.array(scores, dtype=np.float32),
        np.stack([bounds[:-1], bounds[1:]], axis=1),
        code_points("".join(readings)),
    )
    in_code = protected_characters(texts, text, points, characters, _CODE)
    features = describe(arrays, points, in_code, tokens, weights, language)
    owners = np.searchsorted(offsets, arrays.spans[:, 0], "right") - 1
    return Described(text, offsets, signs, arrays.spans[:, 0], owners, features)
