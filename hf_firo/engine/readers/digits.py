"""Digits in a word, for the letters that they look like (aw3some) or lie above (w8ndow), or as a stray key."""

import re
from itertools import pairwise

import numpy as np

from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.corrections import TYPO
from hf_firo.engine.readers.look_alikes import unmask
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoding import decode_spans, new_jobs
from hf_firo.engine.spans.rules import Rules
from hf_firo.engine.text.characters import code_points, fold

# Digits at a word's edge are a number, a unit or a version, unless the word has digits inside as well.
_INNER_DIGITS = re.compile(r"[^\W\d][0-9]{1,2}[^\W\d]")
# A count of left-out letters, as in l10n.
_NUMERONYM = re.compile(r"\D1\d\D")
_LONE_DIGIT = re.compile(r"\D*\d\D*")
_MIN_LENGTH, _LONG_WORD = 4, 9
# The rules up to the first cost take a digit for a letter that it looks like. Those from the second, for a key below.
_LIKENESS_COST, _NEXT_KEY_COST = 2.0, 4.0
# Codes and model numbers spell obscure words by chance, and more so through the keys, and with the digit in front.
_LEET_LOG_PRIOR, _KEY_LOG_PRIOR, _FIRST_KEY_LOG_PRIOR = -16.0, -12.5, -9.0
_LABEL_LOG_PRIOR = -14.0


def _may_be_leet(word: str) -> bool:
    is_mostly_letters = len(word) >= _MIN_LENGTH and 2 * sum(map(str.isdigit, word)) <= len(word)
    return is_mostly_letters and bool(_INNER_DIGITS.search(word)) and not _NUMERONYM.fullmatch(word)


def _least_key_prior(word: str, scene: Scene) -> float:
    """How common a word must be for this to be it with one key from the row above."""
    if len(word) < _MIN_LENGTH or not _LONE_DIGIT.fullmatch(word) or not word[1:].islower():
        return np.inf
    if word[0].isdigit():
        return _FIRST_KEY_LOG_PRIOR
    # A word with a digit after it is a label, as page4 is.
    stem = word[-1].isdigit() and scene.lexicon.vocabulary.ids.get(fold(word[:-1]))
    is_label = stem and scene.lexicon.space.log_priors[stem] > _LABEL_LOG_PRIOR
    return np.inf if is_label else _KEY_LOG_PRIOR if len(word) > _MIN_LENGTH else _FIRST_KEY_LOG_PRIOR


def _settle(scene: Scene, words: dict[int, str], least_priors: list[float], is_by_key: bool) -> None:
    """Make an exact edge of each that spells a common enough word by one kind of the table's rules for digits."""
    rules, space = scene.lexicon.rules("disguises"), scene.lexicon.space
    digits = slice(*rules.written[:, 0].searchsorted([ord("0"), ord("9") + 1]))
    chosen = rules.costs[digits] >= _NEXT_KEY_COST if is_by_key else rules.costs[digits] <= _LIKENESS_COST
    decoder = scene.decoder._replace(rules=Rules(*(column[digits][chosen] for column in rules)), is_scan=False)
    jobs, lengths = new_jobs(len(words)), np.array(list(map(len, words.values())))
    jobs.bounds[:, 1], jobs.max_words[:] = lengths.cumsum(), 1
    jobs.bounds[:, 0] = jobs.bounds[:, 1] - lengths
    starts, found, _ = decode_spans(code_points("".join(words.values())), jobs, decoder, space.flags)
    for (token, plain), least, (start, end) in zip(words.items(), least_priors, pairwise(starts), strict=True):
        if start < end:
            word = found.item(start, 0)
            # A slip of the finger is no evidence of abuse, but leet is.
            if not is_by_key if space.flags[word] & OFFENSIVE else space.log_priors[word] > least:
                scene.settle(token, word, plain, TYPO if is_by_key else scene.misread)


def _with_digits(scene: Scene) -> dict[int, str]:
    unmasked = ((token, unmask(written, scene.lexicon.vocabulary)) for token, written in scene.odd_words.items())
    return {token: plain for token, plain in unmasked if plain and not plain.isalpha()}


def read_digits(scene: Scene) -> None:
    if not (words := _with_digits(scene)):
        return
    if leet := {token: word for token, word in words.items() if _may_be_leet(word)}:
        _settle(scene, leet, [_LEET_LOG_PRIOR] * len(leet), is_by_key=False)
    priors = {token: _least_key_prior(words[token], scene) for token in words.keys() & scene.odd_words.keys()}
    # Where the noise has rules, the network judges these.
    if not scene.noise.rules and (slips := {token: words[token] for token in priors if priors[token] < np.inf}):
        _settle(scene, slips, [priors[token] for token in slips], is_by_key=True)
    for token in leet.keys() & scene.odd_words.keys():
        # One digit inside a long word is a slip of the finger more often than an identifier.
        if len(leet[token]) >= (_LONG_WORD if scene.protect else _MIN_LENGTH) and _LONE_DIGIT.fullmatch(leet[token]):
            scene.spell_as(token, leet[token])
