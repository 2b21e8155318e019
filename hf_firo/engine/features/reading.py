"""From texts to tokens, with disguises seen through and the unknown words collected."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import OFFENSIVE, OWN, WRITABLE
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.text.casing import case_before_edit
from hf_firo.engine.text.characters import code_points, fold
from hf_firo.engine.text.disguises import STRETCH, digit_readings, unmask
from hf_firo.engine.text.protection import protected_characters
from hf_firo.engine.text.words import FIXED, MIXED, NUMBER, ODD, PLAIN, UNKNOWN, Tokens, scan

_OBSCURE_LOG_PRIOR = -16.0
_LONE_INNER_DIGIT, _LONG_WORD = re.compile(r"\D+\d\D+"), 9


class Unmasked(NamedTuple):
    """A vocabulary word in disguise."""

    token: int
    word: int
    plain: str  # as written, but with look-alike and invisible characters undone


def tokenize(
    lexicon: Lexicon,
    texts: Sequence[str],
    protect: bool = True,
    ignored: np.ndarray | None = None,
    attacked: bool = False,
) -> tuple[str, np.ndarray, Tokens]:
    """The joined text, its code points and its tokens."""
    text, characters = "\n".join(texts), lexicon.vocabulary.characters
    points = code_points(text)
    protected = protected_characters(texts, text, points, characters) if protect else np.zeros(len(text), np.bool_)
    if ignored is not None:
        protected |= ignored
    tokens = scan(points, protected, characters, lexicon.table)
    if attacked:
        for token in np.flatnonzero((tokens.cases == MIXED) & (tokens.ids == UNKNOWN)).tolist():
            tokens.cases[token] = case_before_edit(text[tokens.starts[token] : tokens.ends[token]])
    elif protect:
        # Mixed case marks an identifier or a brand, unless an attacker is about who inserts capitals.
        tokens.kinds[(tokens.cases == MIXED) & (tokens.kinds == PLAIN)] = FIXED
    return text, points, tokens


def _read_odd_word(lexicon: Lexicon, token: int, word: str, protect: bool) -> Unmasked | str | None:
    """The word that `word` disguises, else a spelling to search for, else None to leave it."""
    vocabulary = lexicon.vocabulary
    plain = unmask(word, vocabulary.characters, vocabulary.lookalikes)
    if plain is None:
        return fold(word) if lexicon.own_spellings else None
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


def read_unknown_words(
    lexicon: Lexicon, text: str, tokens: Tokens, protect: bool
) -> tuple[np.ndarray, list[str], list[Unmasked]]:
    """Each token's place among the distinct unknown words, those words, and the disguises that were seen through."""
    odd = tokens.kinds == ODD
    chosen = np.flatnonzero(((tokens.ids == UNKNOWN) | (tokens.ids == NUMBER)) & (odd | (tokens.kinds == PLAIN)))
    places = np.full(len(tokens.ids), NONE, dtype=np.int32)
    distinct: dict[str, int] = {}
    unmasked = []
    columns = (chosen, tokens.starts[chosen], tokens.ends[chosen], odd[chosen])
    for token, start, end, is_odd in zip(*(column.tolist() for column in columns), strict=True):
        word = _read_odd_word(lexicon, token, text[start:end], protect) if is_odd else fold(text[start:end])
        if isinstance(word, Unmasked):
            tokens.ids[token] = word.word
            unmasked.append(word)
        elif word and (len(word) <= MAX_LETTERS or len(STRETCH.sub(r"\1\1", word)) <= MAX_LETTERS // 2):
            tokens.ids[token], places[token] = UNKNOWN, distinct.setdefault(word, len(distinct))
        else:
            tokens.kinds[token] = ODD
    return places, list(distinct), unmasked
