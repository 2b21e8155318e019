"""What decides how a classifier is hardened. docs/harden.md explains each setting."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Annotated, Literal

from msgspec import Meta

from hf_firo.noise.disguises import KINDS
from hf_firo.training.validation import Count, PositiveAmount, PositiveCount, check_fields

TYPOS, SEVERAL, DISGUISES = ATTACKS = ("typos", "several", "disguises")


def chosen_attacks(names: str | Iterable[str], known: Iterable[str] = ATTACKS) -> tuple[str, ...]:
    """With "disguises" spelt out as all their kinds."""
    given, known = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names), tuple(known)
    if set(given) <= {SEVERAL} or not set(given) <= {*known, *KINDS}:
        raise ValueError(
            f"Expected {TYPOS}, {DISGUISES} or kinds of disguise among the attacks, got {names!r}. "
            f"Choose out of {', '.join([*known, *KINDS])}."
        )
    chosen = {*given, *(KINDS if DISGUISES in given else ())}
    return tuple(name for name in (TYPOS, SEVERAL, *KINDS) if name in chosen)


@dataclass(frozen=True)
class Settings:
    """Those that are None depend on the device, or for `blend` on the number of steps."""

    time_limit: Annotated[float, Meta(gt=0)] = 1800.0
    attacks: tuple[str, ...] = ATTACKS
    mask: bool | Literal["auto"] = "auto"
    alphabet: Annotated[str, Meta(min_length=1)] = ascii_lowercase
    epochs: PositiveAmount = 10.0
    learning_rate: PositiveAmount | None = None
    batch_words: PositiveCount | None = None
    tries: PositiveCount | None = None
    crowded: Annotated[float, Meta(ge=0, le=1)] | None = None
    repeats: PositiveCount | None = None
    blend: Annotated[float, Meta(gt=0, le=1)] | None = None
    mixed_precision: bool = True
    workers: Count | None = None
    seed: Count = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "attacks", chosen_attacks(self.attacks))
        check_fields(self)
