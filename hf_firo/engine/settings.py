"""What a user says about the text, and the noise that the engine expects of it."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

from hf_firo.engine.verdicts import Verdicts

NOISES = ("human", "attack", "ocr", "query", "auto")
HUMAN, ATTACK, OCR, QUERY, AUTO = range(len(NOISES))
DEFAULT_NOISE_RATE = 0.04
_DEFAULT_RATES = (DEFAULT_NOISE_RATE, 0.3, 0.06, 0.08, DEFAULT_NOISE_RATE)

# People get few words wrong. Between these rates the noise is taken to be more and more an attacker's.
_HUMAN_RATE, _ATTACK_RATE, MAX_ATTACK_SHARE = 0.1, 0.3, 0.85
_MIXED_TRAFFIC_SHARE = 0.2
# Hurried thumbs hit any key.
_QUERY_UNIFORM_SHARE = 0.4
_HUMAN_THRESHOLD = 0.5
# The log-probability that a wrong word is in a disguise, or is misread by a scanner.
NEVER = -99.0
_LOG_DISGUISED = {ATTACK: 0.0, AUTO: -0.5}


class Channel(NamedTuple):
    """The noise to expect, in the form that compiled code reads."""

    log_odds: float  # of a word being wrong
    attack: float  # the share of wrong words that are an attacker's
    log_human: float
    log_attack: float
    log_disguise: float
    log_scan: float
    noise: int

    @property
    def is_hostile(self) -> bool:
        """Whether words may be in disguise."""
        return self.noise in _LOG_DISGUISED

    @property
    def humanness(self) -> float:
        """1 for the noise of people's writing, falling to 0 for that of an attack."""
        return 1.0 if self.noise == AUTO else 1 - self.attack / MAX_ATTACK_SHARE


@lru_cache(maxsize=16)
def noise_channel(noise_rate: float, attack: float | None = None, noise: int = HUMAN) -> Channel:
    """When the share `noise_rate` of words is wrong, the share `attack` of it on purpose."""
    if attack is None:
        by_rate = MAX_ATTACK_SHARE * min(max((noise_rate - _HUMAN_RATE) / (_ATTACK_RATE - _HUMAN_RATE), 0.0), 1.0)
        attack = {HUMAN: by_rate, ATTACK: MAX_ATTACK_SHARE, AUTO: _MIXED_TRAFFIC_SHARE}.get(noise, 0.0)
    log_odds = math.log(noise_rate / (1 - noise_rate))
    tricks = _LOG_DISGUISED.get(noise, NEVER), 0.0 if noise == OCR else NEVER
    uniform = _QUERY_UNIFORM_SHARE if noise == QUERY else attack
    return Channel(log_odds, attack, math.log(1.01 - attack), math.log(0.05 + uniform), *tricks, noise)


class Settings(NamedTuple):
    """docs/pipeline.md describes these. None stands for the default that `noise` sets."""

    noise: str = NOISES[HUMAN]
    noise_rate: float | None = None
    threshold: float | None = None
    top_k: int = 0
    vocabulary: tuple[str, ...] = ()
    ignore: tuple[re.Pattern[str], ...] = ()
    protect: bool = True
    rescorer: Any = None  # a masked language model, which only `Engine.score` calls
    reviewed: Verdicts = ()
    inspect: bool = False

    def channel(self) -> Channel:
        noise = NOISES.index(self.noise)
        return noise_channel(self.noise_rate or _DEFAULT_RATES[noise], noise=noise)

    def least_score(self) -> float:
        """A person's typo reads better than a wrong guess. An attacker's does not, so there the best guess is taken."""
        return _HUMAN_THRESHOLD * self.channel().humanness if self.threshold is None else self.threshold
