"""Find words that are written in ROT13, backwards or upside down."""

import codecs
from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np

from hf_firo._jit import int64, kernel
from hf_firo.engine.inspection.hidden import ENCODED, Hidden
from hf_firo.engine.text.characters import FOLDED
from hf_firo.engine.text.hashing import MISSING, SEED, extend, look_up
from hf_firo.engine.text.words import BOUNDARY, SYMBOL, Tokens

# Each turned character, and the one that it is when the page is turned back.
_TURNED = "ɐa qb ɔc pd ǝe əe ɟf ƃg ᵷg ɓg ɥh ᴉi ıi ɾj ʞk ʃl ןl ꞁl ɯm un dp bq ɹr ʇt nu ʌv ʍw ʎy ˙. ¡! ¿?"
# Whether the cipher turns the order around, and what its characters stand for.
_CIPHERS: tuple[tuple[bool, dict[int, int]], ...] = (
    (False, str.maketrans(ascii_lowercase, codecs.encode(ascii_lowercase, "rot13"))),
    (True, {}),
    (True, {ord(turned): ord(letter) for turned, letter in map(tuple, _TURNED.split())}),
)
_READINGS = np.tile(np.arange(1 + max(max(table, default=0) for _, table in _CIPHERS), dtype=np.int32), (3, 1))
for _row, (_, _table) in zip(_READINGS, _CIPHERS, strict=True):
    _row[list(_table)] = list(_table.values())
# In nats: how much likelier the deciphered words must be, and what a word costs that deciphers to none.
_MIN_GAIN, _NO_WORD = 20.0, 5.0
_MIN_LETTERS = 10
# A stretch does not start with a word of this log-probability, which spares the work on most.
_COMMON = -11.0


@kernel
def _stretches(
    tokens: Tokens,
    likelihoods: np.ndarray,
    points: np.ndarray,
    characters: np.ndarray,
    table: np.ndarray,
    log_priors: np.ndarray,
    turns: bool,
    readings: np.ndarray,
) -> np.ndarray:
    """The start and end of each run of words that gains enough by being deciphered, by Kadane's algorithm."""
    found, count = np.empty((len(tokens.ids), 2), dtype=np.int64), 0
    gain = best = 0.0
    first = last = words = letters = best_words = best_letters = 0
    for token in range(len(tokens.ids)):
        start, end = int64(tokens.starts[token]), int64(tokens.ends[token])
        if tokens.cases[token] != SYMBOL and (words or likelihoods[token] < _COMMON):
            key = SEED
            for i in range(end - start):
                point = int64(characters[points[end - 1 - i if turns else start + i]] & FOLDED)
                key = extend(key, int64(readings[point]) if point < len(readings) else point)
            word = look_up(table, key)
            first = first if words else token
            if word == MISSING:
                gain -= _NO_WORD
            elif end - start > 1:
                gain += log_priors[word] - likelihoods[token]
            words, letters = words + 1, letters + end - start
            if gain >= best:
                best, last, best_words, best_letters = gain, token, words, letters
        if tokens.ids[token] == BOUNDARY or gain < 0 or gain < best - _MIN_GAIN:
            if best >= _MIN_GAIN and best_words > 1 and best_letters >= _MIN_LETTERS:
                found[count, 0], found[count, 1], count = tokens.starts[first], tokens.ends[last], count + 1
            gain = best = 0.0
            words = letters = 0
    return found[:count]


def ciphered(
    text: str,
    tokens: Tokens,
    likelihoods: np.ndarray,
    points: np.ndarray,
    characters: np.ndarray,
    table: np.ndarray,
    log_priors: np.ndarray,
) -> Iterator[Hidden]:
    """`likelihoods` holds the log-probability of each token as it stands."""
    for (turns, letters), readings in zip(_CIPHERS, _READINGS, strict=True):
        found = _stretches(tokens, likelihoods, points, characters, table, log_priors, turns, readings)
        for start, end in found.tolist():
            written = text[start:end]
            decoded = written[::-1].translate(letters) if turns else codecs.encode(written, "rot13")
            yield Hidden(start, end, ENCODED, decoded)
