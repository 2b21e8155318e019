"""The disguises of English words, for attacks and for hardening."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import ascii_lowercase

from hf_firo.noise.disguises import KINDS, Disguiser
from hf_firo.noise.letter_forms import letter_readings


@cache
def english_disguiser() -> Disguiser:
    lines = (files("hf_firo") / "training/recipes/english/sound_spellings.txt").read_text("utf-8").splitlines()
    sound_spellings = [line.split() for line in lines if not line.startswith("#")]
    return Disguiser(ascii_lowercase, "aeiou", letter_readings(ascii_lowercase), sound_spellings)


def checked_kinds(kinds: str | Iterable[str]) -> list[str]:
    chosen = [kinds] if isinstance(kinds, str) or not isinstance(kinds, Iterable) else list(kinds)
    if not chosen or not all(kind in ("all", *KINDS) for kind in chosen):
        raise ValueError(f"Expected kinds to be all, or one or more of {', '.join(KINDS)}; got {kinds!r}.")
    return [kind for kind in KINDS if kind in chosen or "all" in chosen]
