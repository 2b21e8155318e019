"""What a user says about the text."""

import re
from typing import Any, NamedTuple

from hf_firo.engine import noises
from hf_firo.engine.verdicts import Verdicts

NOISES = tuple(noises.NOISES)
DEFAULT_NOISE_RATE = noises.HUMAN.rate


class Settings(NamedTuple):
    """docs/pipeline.md describes these. None stands for the default that `noise` sets."""

    noise: str = noises.HUMAN.name
    noise_rate: float | None = None
    threshold: float | None = None
    top_k: int = 0
    vocabulary: tuple[str, ...] = ()
    ignore: tuple[re.Pattern[str], ...] = ()
    protect: bool = True
    rescorer: Any = None  # a masked language model, which only `Engine.score` calls
    reviewed: Verdicts = ()
    inspect: bool = False
