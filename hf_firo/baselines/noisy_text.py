"""The one stream of text and noise that all the baselines learn from."""

from collections.abc import Sequence
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from hf_firo.engine.text.characters import fold
from hf_firo.noise.edits import LETTER_RUN, is_editable, random_edit
from hf_firo.training.styles import LineSampler

_HELD_OUT_ONE_IN = 50


class NoisyLines(NamedTuple):
    """Folded lines, and what each should become. Their runs of letters pair up one for one."""

    written: list[str]
    meant: list[str]


class NoisyText:
    """Draws evenly from groups of sources, and within a group evenly from its lines. Each source's end is held out."""

    def __init__(self, groups: Sequence[Sequence[Sequence[str]]], seed: int) -> None:
        self.lines: list[list[str]] = []
        self._held_out: list[list[str]] = []
        for sources in groups:
            cuts = [len(lines) - len(lines) // _HELD_OUT_ONE_IN for lines in sources]
            self.lines.append([line for lines, cut in zip(sources, cuts, strict=True) for line in lines[:cut]])
            self._held_out.append([line for lines, cut in zip(sources, cuts, strict=True) for line in lines[cut:]])
        if not all(self._held_out):
            raise ValueError(f"Expected sources of at least {_HELD_OUT_ONE_IN} lines to train on. Give more text.")
        self._seed = seed

    def batch(self, number: int, words: int) -> NoisyLines:
        return _drawn(self.lines, words, Random(f"{self._seed} {number}"))

    def held_out(self, number: int, words: int) -> NoisyLines:
        return _drawn(self._held_out, words, Random(f"{self._seed} held out {number}"))


def _drawn(groups: Sequence[Sequence[str]], words: int, random: Random) -> NoisyLines:
    """Each line clean, and with an edit in every word, as in the paper. Like our attack, it spares no letter."""
    share = words // (2 * len(groups))
    clean = [fold(line) for lines in groups for line in LineSampler([]).sample(lines, share, random)[0]]
    noisy = [
        LETTER_RUN.sub(
            lambda run: random_edit(run[0], ascii_lowercase, random) if is_editable(run[0]) else run[0], line
        )
        for line in clean
    ]
    return NoisyLines(clean + noisy, clean + clean)
