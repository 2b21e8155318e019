"""Digits inside a word, which stand for letters (aw3some) or are a stray key (comp7uter)."""

import re
from itertools import pairwise

import numpy as np

from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.readers.look_alikes import unmask
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoding import decode_spans, new_jobs
from hf_firo.engine.spans.rules import Rules
from hf_firo.engine.text.characters import code_points

# Digits at a word's edge are a number, a unit or a version, unless the word has digits inside as well.
_INNER_DIGITS = re.compile(r"[^\W\d][0-9]{1,2}[^\W\d]")
# A count of left-out letters, as in l10n.
_NUMERONYM = re.compile(r"\D1\d\D")
_LONE_INNER_DIGIT = re.compile(r"\D+\d\D+")
_MIN_LENGTH, _LONG_WORD = 4, 9
# Dearer rules take a digit for the key below it, or for its name.
_LIKENESS_COST = 2.0
# Codes and model numbers spell obscure words by chance.
_OBSCURE_LOG_PRIOR = -16.0


def _may_be_leet(word: str) -> bool:
    is_mostly_letters = len(word) >= _MIN_LENGTH and 2 * sum(map(str.isdigit, word)) <= len(word)
    return is_mostly_letters and not _NUMERONYM.fullmatch(word)


def _spelt_words(scene: Scene, written: list[str]) -> list[int | None]:
    """The word that each spells if its digits are read as the letters that they look like."""
    rules, space = scene.lexicon.rules("disguises"), scene.lexicon.space
    digits = slice(*rules.written[:, 0].searchsorted([ord("0"), ord("9") + 1]))
    likenesses = Rules(*(column[digits][rules.costs[digits] <= _LIKENESS_COST] for column in rules))
    jobs, lengths = new_jobs(len(written)), np.array(list(map(len, written)))
    jobs.bounds[:, 1], jobs.max_words[:] = lengths.cumsum(), 1
    jobs.bounds[:, 0] = jobs.bounds[:, 1] - lengths
    decoder = scene.decoder._replace(rules=likenesses, is_scan=False)
    starts, words, _ = decode_spans(code_points("".join(written)), jobs, decoder, space.flags)
    best = [words.item(start, 0) if start < end else None for start, end in pairwise(starts)]
    return [
        word if word and (space.log_priors[word] > _OBSCURE_LOG_PRIOR or space.flags[word] & OFFENSIVE) else None
        for word in best
    ]


def read_digits(scene: Scene) -> None:
    vocabulary = scene.lexicon.vocabulary
    unmasked = ((token, unmask(written, vocabulary)) for token, written in scene.odd_words.items())
    words = {token: plain for token, plain in unmasked if plain and _INNER_DIGITS.search(plain) and _may_be_leet(plain)}
    spelt = _spelt_words(scene, list(words.values())) if words else []
    for (token, plain), word in zip(words.items(), spelt, strict=True):
        if word:
            scene.settle(token, word, plain, scene.misread)
        # One digit inside a long word is a slip of the finger more often than an identifier.
        elif len(plain) >= (_LONG_WORD if scene.protect else _MIN_LENGTH) and _LONE_INNER_DIGIT.fullmatch(plain):
            scene.spell_as(token, plain)
