"""Describe each sign of tampering: a correction, a word that stays unknown, or hidden text."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.features.counts import FOREIGNNESS, LOG_PRIOR
from hf_firo.engine.features.unknown_words import LOG_ABSENT, Evidence, log_frequencies
from hf_firo.engine.text.characters import (
    APOSTROPHE,
    CAPITAL,
    DIGIT,
    FOLDED,
    INVISIBLE,
    LETTER,
    LOOKALIKE,
    NATIVE,
    SPACE,
)
from hf_firo.engine.text.hashing import MISSING, SEED, look_up
from hf_firo.engine.text.words import BOUNDARY, NUMBER, SYMBOL, UNKNOWN, Tokens, hash_span

# Where a sign comes from. The first four are the kinds of corrections.
SOURCES = ("typo", "spacing", "disguise", "scan", "unknown", "payload", "override", "encoded", "look-alike address")
# The columns after those of the sources. First, counts of what is written ...
(
    LENGTH, NATIVES, ACCENTED, EXOTIC, LOOKALIKES, DIGITS, INNER_DIGITS, INNER_MARKS, INNER_SIGNS, STARS, EDGE_SIGNS,
    ALIENS, SOFT_HYPHENS, SYMBOLS, BLANKS, INVISIBLES,
    APOSTROPHES, CAPITALS, VOWELS, REPEATS, CHANGES_OF_CLASS, RUN_LENGTH, RUN_SIGNS,
    # ... and of how its reading differs.
    NEW_LENGTH, NEW_BLANKS, LOST, ADDED, ADDED_VOWELS, MOVED, SAME_START, SAME_END,
    # Then values between about -1 and 1.
    IS_TITLE, IS_ANAGRAM, IS_SKELETON, IS_REPEATED, IN_CODE, SCORE, PRIOR, HOME, ABROAD, NEW_PRIOR, IS_ABUSE,
    FOREIGN_AROUND, UNKNOWN_AROUND, COMMON_AROUND, SIGNS_AROUND, FEATURES,
) = range(len(SOURCES), len(SOURCES) + 47)  # fmt: skip

_MARKS = tuple(map(ord, ".,-/"))
_MAX_LENGTH, _REACH, _LATIN_END, _SLOTS = 40, 3, 0x180, 256
_COMMON_LOG_PRIOR, _NEAR = -11.0, 12
# Where the scripts start and end that look nothing like Latin: Hebrew to Ethiopic, and those of East Asia.
_OTHER_SCRIPTS = (0x590, 0x13A0, 0x3000, 0xA000)
# Signs that start within this many characters are weighed together.
WINDOW = 80


class Signs(NamedTuple):
    """In the order of their starts."""

    spans: np.ndarray
    sources: np.ndarray
    scores: np.ndarray
    # What each is read as, as a span of `reading_points`. It is empty if there is no reading.
    readings: np.ndarray
    reading_points: np.ndarray


class Language(NamedTuple):
    characters: np.ndarray
    table: np.ndarray
    flags: np.ndarray
    statistics: np.ndarray
    evidence: Evidence
    is_vowel: np.ndarray  # by code point, modulo its length


@kernel
def weigh_words(tokens: Tokens, language: Language) -> np.ndarray:
    """[2, tokens]: the log-probability of each as it stands, and how much commoner it is in another language."""
    out = np.empty((2, len(tokens.ids)), dtype=np.float32)
    for token in range(len(tokens.ids)):
        word = tokens.ids[token]
        out[0, token], out[1, token] = language.statistics[word, LOG_PRIOR], language.statistics[word, FOREIGNNESS]
        if word in (UNKNOWN, NUMBER):
            home, abroad = log_frequencies(language.evidence, tokens.hashes[token])
            out[0, token], out[1, token] = max(home, abroad), abroad - home
    return out


@helper
def _count_written(row: np.ndarray, points: np.ndarray, start: int, end: int, language: Language) -> None:
    characters, last_class = language.characters, int64(0)
    for at in range(start, end):
        point = int64(points[at])
        entry, is_inner = int64(characters[point]), start < at < end - 1
        if entry & NATIVE:
            column = NATIVES
        elif entry & LETTER:
            is_alien = _OTHER_SCRIPTS[0] <= point < _OTHER_SCRIPTS[1] or _OTHER_SCRIPTS[2] <= point < _OTHER_SCRIPTS[3]
            column = ACCENTED if point < _LATIN_END else ALIENS if is_alien and not entry & LOOKALIKE else EXOTIC
        elif entry & DIGIT:
            column = INNER_DIGITS if is_inner else DIGITS
        elif entry & SPACE:
            column = BLANKS
        elif point == ord("\xad"):
            column = SOFT_HYPHENS
        elif entry & INVISIBLE or point < ord(" "):
            column = INVISIBLES
        elif entry & APOSTROPHE:
            column = APOSTROPHES
        elif point > 127:
            column = SYMBOLS
        elif point == ord("*"):
            column = STARS
        else:
            column = (INNER_MARKS if point in _MARKS else INNER_SIGNS) if is_inner else EDGE_SIGNS
        row[column] += 1
        row[CHANGES_OF_CLASS] += at > start and column != last_class
        row[LOOKALIKES] += entry & LOOKALIKE != 0
        row[CAPITALS] += entry & CAPITAL != 0
        row[VOWELS] += language.is_vowel[(entry & FOLDED) % _SLOTS] and entry & NATIVE != 0
        row[REPEATS] += at > start + 1 and point == points[at - 1] == points[at - 2]
        last_class = column
    row[IS_TITLE] = row[CAPITALS] == 1 and characters[points[start]] & CAPITAL != 0


@helper
def _count_run(row: np.ndarray, points: np.ndarray, start: int, end: int, characters: np.ndarray) -> None:
    """What stands between the sign and the blanks on either side."""
    for step in (-1, 1):
        at = start - 1 if step < 0 else end
        while 0 <= at < len(points) and row[RUN_LENGTH] < _MAX_LENGTH and not characters[points[at]] & SPACE:
            is_inner = 0 <= at + step < len(points) and characters[points[at + step]] & LETTER != 0
            row[RUN_SIGNS] += is_inner and not characters[points[at]] & (LETTER | DIGIT) and points[at] not in _MARKS
            row[RUN_LENGTH] += 1
            at += step


@helper
def _compare(row: np.ndarray, written: np.ndarray, read: np.ndarray, language: Language, balance: np.ndarray) -> None:
    characters, shorter = language.characters, min(len(written), len(read))
    for i in range(shorter):
        is_same = (characters[written[i]] ^ characters[read[i]]) & FOLDED == 0
        row[MOVED] += not is_same
        row[SAME_START] += is_same and row[SAME_START] == i
        row[SAME_END] += (characters[written[-1 - i]] ^ characters[read[-1 - i]]) & FOLDED == 0 and row[SAME_END] == i
    for point in read:
        row[NEW_BLANKS] += point == ord(" ")
        balance[(characters[point] & FOLDED) % _SLOTS] += characters[point] & LETTER != 0
    for point in written:
        balance[(characters[point] & FOLDED) % _SLOTS] -= characters[point] & LETTER != 0
    for text in (read, written):
        for point in text:
            slot = (characters[point] & FOLDED) % _SLOTS
            row[ADDED_VOWELS if language.is_vowel[slot] else ADDED] += max(balance[slot], 0)
            row[LOST] += max(-balance[slot], 0)
            balance[slot] = 0
    keeps_letters = row[LOST] == row[ADDED] == 0
    row[IS_ANAGRAM] = keeps_letters and row[ADDED_VOWELS] == 0 and len(written) == len(read) and row[MOVED] > 0
    row[IS_SKELETON] = keeps_letters and row[ADDED_VOWELS] > 0 and row[VOWELS] == 0
    word = look_up(language.table, hash_span(SEED, read, characters, int64(0), int64(len(read))))
    if word != MISSING:
        row[NEW_PRIOR] = 1 - language.statistics[word, LOG_PRIOR] / LOG_ABSENT
        row[IS_ABUSE] = language.flags[word] & OFFENSIVE != 0


@helper
def _look_around(row: np.ndarray, tokens: Tokens, weights: np.ndarray, token: int, start: int, end: int) -> None:
    for step in (-1, 1):
        for distance in range(step > 0, _REACH + 1):
            other = token + step * distance
            if tokens.ids[other] == BOUNDARY:
                break
            if tokens.cases[other] != SYMBOL and (tokens.ends[other] <= start or tokens.starts[other] >= end):
                row[FOREIGN_AROUND] += min(max(weights[1, other], 0), 4) / 12
                row[UNKNOWN_AROUND] += (tokens.ids[other] == UNKNOWN) / 4
                row[COMMON_AROUND] += (weights[0, other] > _COMMON_LOG_PRIOR) / 4


@kernel
def describe(
    signs: Signs, points: np.ndarray, in_code: np.ndarray, tokens: Tokens, weights: np.ndarray, language: Language
) -> np.ndarray:
    """[signs, FEATURES]. `weights` are those of `weigh_words`."""
    rows = np.zeros((len(signs.sources), FEATURES), dtype=np.float32)
    keys, balance, token = np.empty(len(rows), dtype=np.uint64), np.zeros(_SLOTS, dtype=np.int64), int64(0)
    for sign in range(len(rows)):
        row, start = rows[sign], int64(signs.spans[sign, 0])
        end = min(int64(signs.spans[sign, 1]), start + _MAX_LENGTH)
        read = signs.reading_points[signs.readings[sign, 0] : signs.readings[sign, 1]][:_MAX_LENGTH]
        row[signs.sources[sign]], row[SCORE], row[IN_CODE] = 1, signs.scores[sign], in_code[start]
        row[LENGTH], row[NEW_LENGTH] = end - start, len(read)
        _count_written(row, points, start, end, language)
        _count_run(row, points, start, end, language.characters)
        if len(read):
            _compare(row, points[start:end], read, language, balance)
        for column in range(LENGTH, IS_TITLE):
            row[column] = np.log1p(row[column])

        keys[sign] = key = hash_span(SEED, points, language.characters, start, end)
        word, (home, abroad) = look_up(language.table, key), log_frequencies(language.evidence, key)
        row[PRIOR] = 0 if word == MISSING else 1 - language.statistics[word, LOG_PRIOR] / LOG_ABSENT
        row[HOME], row[ABROAD] = 2 * (1 - home / LOG_ABSENT), 2 * (1 - abroad / LOG_ABSENT)
        while token + 1 < len(tokens.ids) and tokens.starts[token + 1] <= start:
            token += 1
        if tokens.ids[token] != BOUNDARY:
            _look_around(row, tokens, weights, token, start, end)
        other = sign - 1
        while other >= 0 and start - signs.spans[other, 0] < WINDOW:
            if not _on_one_line(points, int64(signs.spans[other, 0]), start):
                break
            row[IS_REPEATED] = max(row[IS_REPEATED], keys[other] == key)
            if keys[other] != key and start - signs.spans[other, 1] < _NEAR:
                row[SIGNS_AROUND] += 0.5
                rows[other, SIGNS_AROUND] += 0.5
            other -= 1
    return rows


@helper
def _on_one_line(points: np.ndarray, start: int, end: int) -> bool:
    while start < end and points[start] != ord("\n"):
        start += 1
    return start == end
