"""From texts to tokens, with what must stay marked, disguises seen through, and the unknown words collected."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, OWN, WRITABLE
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.settings import ATTACK, AUTO, DEFAULT_NOISE_RATE, MAX_ATTACK_SHARE, OCR, Channel, noise_channel
from hf_firo.engine.text.casing import case_before_edit
from hf_firo.engine.text.characters import code_points, fold
from hf_firo.engine.text.disguises import STRETCH, digit_readings, unmask, unstretched
from hf_firo.engine.text.fragments import spare_fragments
from hf_firo.engine.text.protection import protected_characters
from hf_firo.engine.text.words import FIXED, MENDED, MIXED, NUMBER, ODD, PLAIN, UNKNOWN, Tokens, scan

_OBSCURE_LOG_PRIOR = -16.0
_LONE_INNER_DIGIT, _LONG_WORD = re.compile(r"\D+\d\D+"), 9
_PEOPLE = noise_channel(DEFAULT_NOISE_RATE)


class Page(NamedTuple):
    """Texts joined by line feeds."""

    text: str
    points: np.ndarray
    tokens: Tokens
    # Masks of its characters: those line feeds; what is protected; what would be in people's writing.
    seams: np.ndarray
    protected: np.ndarray
    in_code: np.ndarray


class Unmasked(NamedTuple):
    """A vocabulary word in disguise, or with its apostrophe mistyped."""

    token: int
    word: int
    plain: str  # as written, but with look-alike and invisible characters undone


def tokenize(
    lexicon: Lexicon,
    texts: Sequence[str],
    protect: bool = True,
    ignored: np.ndarray | None = None,
    channel: Channel = _PEOPLE,
) -> Page:
    text, characters = "\n".join(texts), lexicon.vocabulary.characters
    points, relaxed = code_points(text), channel.noise in (ATTACK, AUTO, OCR)
    seams = np.zeros(len(text), np.bool_)
    if len(texts) > 1:
        seams[np.fromiter(accumulate(len(one) + 1 for one in texts), np.int64, len(texts) - 1) - 1] = True
    protected = in_code = protected_characters(texts, text, points, characters) if protect else np.zeros_like(seams)
    if protect and relaxed:
        what = ("syntax", "addresses", "long_runs")
        what += () if channel.noise == ATTACK else ("blocks", "tags", "markup", "logs")
        protected = protected_characters(texts, text, points, characters, what)
    if ignored is not None:
        protected = protected | ignored
    tokens = scan(points, protected, characters, lexicon.table)
    spare_fragments(tokens, points, characters, lexicon.table, seams, channel.noise == ATTACK)
    if channel.attack > MAX_ATTACK_SHARE / 2:
        for token in np.flatnonzero((tokens.cases == MIXED) & (tokens.ids == UNKNOWN)).tolist():
            tokens.cases[token] = case_before_edit(text[tokens.starts[token] : tokens.ends[token]])
    elif protect and not relaxed:
        # Mixed case marks an identifier or a brand, unless an attacker or a scanner is about.
        tokens.kinds[(tokens.cases == MIXED) & (tokens.kinds == PLAIN)] = FIXED
    if protect and relaxed and len(text):
        # A word in code can still be part of a span, but is not judged alone: in mixed traffic, or after an @.
        starts = np.minimum(tokens.starts, len(text) - 1)
        tokens.kinds[in_code[starts] & ((channel.noise == AUTO) | (points[starts - 1] == ord("@")))] = FIXED
    lexicon.own_phrases.protect(tokens)
    return Page(text, points, tokens, seams, protected, in_code)


def _read_odd_word(lexicon: Lexicon, token: int, word: str, protect: bool) -> Unmasked | str | None:
    """The word that `word` disguises, else a spelling to search for, else None to leave it."""
    vocabulary = lexicon.vocabulary
    plain = unmask(word, vocabulary.characters, vocabulary.lookalikes)
    if plain is None:
        return fold(word) if lexicon.may_be_own(word) else None
    folded = fold(plain)
    has_digits = not vocabulary.is_native(folded)
    readings = digit_readings(folded) if has_digits else [folded]
    ids = [lexicon.own_ids.get(reading) or vocabulary.ids.get(reading) for reading in readings]
    flags, priors = lexicon.space.flags, lexicon.space.log_priors
    found = [word_id for word_id in ids if word_id and flags[word_id] & (WRITABLE | OWN)]
    if has_digits:
        # Codes and model numbers spell obscure words by chance.
        found = [word_id for word_id in found if priors[word_id] > _OBSCURE_LOG_PRIOR or flags[word_id] & OFFENSIVE]
    if found:
        return Unmasked(token, min(found), plain)
    if not has_digits:
        return folded
    # One digit inside a long word is a slip of the finger more often than an identifier.
    is_slip = len(folded) >= (_LONG_WORD if protect else 4) and _LONE_INNER_DIGIT.fullmatch(folded)
    return folded if is_slip else None


def _read_stretched(lexicon: Lexicon, token: int, written: str) -> Unmasked | str:
    """The commonest word that `written` stretches in many places, else the spelling to search for."""
    word, space = fold(written), lexicon.space
    ids = filter(None, map(lexicon.vocabulary.ids.get, unstretched(word)))
    found = [one for one in ids if space.flags[one] & WRITABLE and space.log_priors[one] > _OBSCURE_LOG_PRIOR]
    return Unmasked(token, max(found, key=space.log_priors.item), written) if found else word


def read_unknown_words(
    lexicon: Lexicon, page: Page, protect: bool, noise: int
) -> tuple[np.ndarray, dict[str, int], list[Unmasked]]:
    """Each token's place among the distinct unknown words, those words, and what was seen through by rule."""
    text, tokens = page.text, page.tokens
    is_unknown = (tokens.ids == UNKNOWN) | (tokens.ids == NUMBER)
    [chosen] = ((is_unknown & ((tokens.kinds == ODD) | (tokens.kinds == PLAIN))) | (tokens.kinds == MENDED)).nonzero()
    places = np.full(len(tokens.ids), NONE, dtype=np.int32)
    distinct: dict[str, int] = {}
    unmasked = []
    # Where spans are read, an odd word is one. A scanner's digits are shapes, which no rule can be sure of.
    reads_odd, is_hostile = noise in (ATTACK, AUTO, OCR), noise in (ATTACK, AUTO)
    columns = (chosen, tokens.starts[chosen], tokens.ends[chosen], tokens.kinds[chosen])
    for token, start, end, kind in zip(*(column.tolist() for column in columns), strict=True):
        written = text[start:end]
        word: Unmasked | str | None
        if kind == PLAIN:
            word = _read_stretched(lexicon, token, written) if is_hostile else fold(written)
        elif kind == MENDED:
            word = Unmasked(token, tokens.ids.item(token), written)
        else:
            word = None if noise == OCR and written.isascii() else _read_odd_word(lexicon, token, written, protect)
            word = None if reads_odd and isinstance(word, str) else word
        if isinstance(word, Unmasked):
            tokens.ids[token] = word.word
            unmasked.append(word)
        elif word and (len(word) <= MAX_LETTERS or len(STRETCH.sub(r"\1\1", word)) <= MAX_LETTERS // 2):
            tokens.ids[token], places[token] = UNKNOWN, distinct.setdefault(word, len(distinct))
        else:
            tokens.kinds[token] = ODD
    return places, distinct, unmasked
