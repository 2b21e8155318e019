"""A key that words share when they sound alike, made by a language's own rewrite rules."""

from collections.abc import Sequence

import numpy as np

from hf_firo._jit import int64, kernel
from hf_firo.engine.clusters.spelling import EDGE, Spellings, encode
from hf_firo.engine.text.hashing import SEED, extend

MAX_RULE_LENGTH = 5
# In a rule's output: keeps two equal sounds apart, and is then dropped.
_SEPARATOR = ord(".")


def sound_rules(rules: Sequence[Sequence[str]], table: np.ndarray) -> np.ndarray:
    """[rules, 2, MAX_RULE_LENGTH + 1]: the letter codes to match and the sounds to write, each ended by 0."""
    encoded = np.zeros((len(rules), 2, MAX_RULE_LENGTH + 1), dtype=np.int32)
    for row, (letters, sounds) in zip(encoded, rules, strict=True):
        if not 0 < len(letters) <= MAX_RULE_LENGTH or len(sounds) > MAX_RULE_LENGTH:
            raise ValueError(f"Expected a sound rule of 1 to {MAX_RULE_LENGTH} letters, got {letters!r} -> {sounds!r}.")
        row[0, : len(letters)] = encode(letters, table)
        row[1, : len(sounds)] = list(map(ord, sounds))
    # Letters that no rule matches stand for themselves, so sounds that are letters get the same codes.
    for sound in np.unique(encoded[:, 1]):
        if chr(sound).islower():
            encoded[:, 1][encoded[:, 1] == sound] = -encode(chr(sound), table)[0]
    return encoded


@kernel
def sound_keys(spellings: Spellings, rules: np.ndarray) -> np.ndarray:
    """At each place the first rule that matches applies. A sound said twice in a row counts once."""
    keys = np.empty(len(spellings.lengths), dtype=np.uint64)
    for word in range(len(keys)):
        codes, size = spellings.codes[word], spellings.lengths[word] + 2
        key, last, at = ~SEED, 0, 0
        while at < size:
            rule, matched = 0, 0
            while rule < len(rules):
                matched = 0
                while at + matched < size and rules[rule, 0, matched] == codes[at + matched]:
                    matched += 1
                if rules[rule, 0, matched] == 0:
                    break
                rule += 1
            for i in range(MAX_RULE_LENGTH):
                if rule < len(rules):
                    sound = int64(rules[rule, 1, i])
                else:
                    sound = 0 if i or codes[at] == EDGE else -int64(codes[at])
                if sound == 0:
                    break
                if sound != last and sound != _SEPARATOR:
                    key = extend(key, sound)
                last = sound
            at += matched if rule < len(rules) else 1
        keys[word] = key
    return keys
