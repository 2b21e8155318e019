"""A noise is a row of noises.toml: which readers run, what is protected, and which slips to expect."""

import math
import tomllib
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from hf_firo.engine.features.columns import WORD_FEATURES

NEVER = -99.0
# Which offensive words may be candidates: none, those that a disguise spells exactly, or misspelt ones too.
_ABUSE_LEVELS = ("none", "exact", "misspelt")
NO_ABUSE, EXACT_ABUSE, MISSPELT_ABUSE = range(len(_ABUSE_LEVELS))
NO_FEATURE = -1


class Channel(NamedTuple):
    """The slips to expect, in the form that compiled code reads."""

    log_odds: float  # of a word being wrong
    attack: float
    log_human: float
    log_attack: float
    log_disguise: float
    log_scan: float
    abuse: int
    feature: int
    far_reach: int


@dataclass(frozen=True)
class Noise:
    name: str
    rate: float  # the share of words that are wrong
    readers: tuple[str, ...]  # names in readers/__init__.py
    protect: tuple[str, ...]  # names in text/protection.py
    spare: tuple[str, ...]  # words that are not judged alone: names in features/page.py and vetoes/sentence.py
    plain: tuple[str, ...] = ()  # steps of the plain form: names in plain/steps.py
    threshold: float = 0.5
    attacker_share: float = 0.0  # of the wrong words
    any_key_share: float = 0.0  # of the wrong words: those with an edit that is as likely as any other
    rules: str = ""  # the model's table of what characters may stand for
    # The log of the chance that a wrong word is in disguise, and that a scanner misread it.
    log_disguise: float = NEVER
    log_scan: float = NEVER
    abuse: str = "none"
    feature: str = ""  # the column that tells the network of this noise
    far_reach: int = 16  # how many tokens on each side may tell how careful the writer is

    @cached_property
    def channel(self) -> Channel:
        return Channel(
            math.log(self.rate / (1 - self.rate)),
            self.attacker_share,
            math.log(1.01 - self.attacker_share),
            math.log(0.05 + self.any_key_share),
            self.log_disguise,
            self.log_scan,
            _ABUSE_LEVELS.index(self.abuse),
            WORD_FEATURES.index(self.feature) if self.feature else NO_FEATURE,
            self.far_reach,
        )

    @property
    def has_disguises(self) -> bool:
        return self.log_disguise > NEVER

    @property
    def has_scans(self) -> bool:
        return self.log_scan > NEVER


def _read_noises() -> dict[str, Noise]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for row in rows.values():
        row |= {field: tuple(value) for field, value in row.items() if isinstance(value, list)}
    return {name: Noise(name, **row) for name, row in rows.items()}


NOISES = _read_noises()
HUMAN = NOISES["human"]


@lru_cache(maxsize=32)
def noise_for(name: str, rate: float | None, without_readers: tuple[str, ...]) -> Noise:
    """A noise at this rate, for a model that was not trained on these readers."""
    noise = NOISES[name]
    readers = tuple(reader for reader in noise.readers if reader not in without_readers)
    noise = replace(noise, rate=rate or noise.rate, readers=readers)
    return noise if "signs" in readers else replace(noise, rules="", log_disguise=NEVER, log_scan=NEVER)
