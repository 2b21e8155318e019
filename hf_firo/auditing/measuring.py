"""Put several models through the same measures on the same texts, until the time is up."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_lowercase
from typing import NamedTuple

from tqdm.auto import tqdm

from hf_firo.auditing.offers import with_disguises, with_typos
from hf_firo.auditing.searching import attack
from hf_firo.certification.probing import Flip, Probe, Task, together
from hf_firo.certification.proving import safe_words
from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts

_QUICK, _SLOW = ("clean", "typos", "disguises"), ("exhaustive", "certified")
MEASURES = _QUICK + _SLOW
_QUICK_SHARE_OF_TIME = 0.2

# For each measure of one text on one model: what got the wrong answer, or None if all was right.
Outcome = dict[str, Flip | None]


class Row(NamedTuple):
    """One text under one measure."""

    texts: Texts
    truth: Answer
    flips: Sequence[Flip | None]  # of each model


@dataclass(frozen=True)
class Plan:
    measures: Sequence[str]
    max_words: int
    kinds: Sequence[str]
    seed: int

    def quick(self, target: Target, texts: Texts, truth: Answer, deadline: float) -> Task[Outcome]:
        noisy = {
            "clean": (texts, []),
            "typos": with_typos(texts, self.seed),
            "disguises": with_disguises(texts, self.kinds, self.seed),
        }
        noisy = {measure: made for measure, made in noisy.items() if measure in self.measures}
        answers = map(target.answer, (yield target.reaching([written for written, _ in noisy.values()])))
        return {
            measure: None if answer == truth else Flip(written, tuple(edits), answer)
            for (measure, (written, edits)), answer in zip(noisy.items(), answers, strict=True)
        }

    def slow(self, target: Target, texts: Texts, truth: Answer, deadline: float) -> Task[Outcome]:
        probe, outcome, alphabet = Probe(target, texts, deadline=deadline), {}, ascii_lowercase
        yield from probe.start()
        if probe.answer != truth:
            probe.flip = Flip(texts, (), probe.answer)
        if "certified" in self.measures:
            yield from safe_words(probe, 1, alphabet)
            outcome["certified"] = probe.flip
            # The attack tries every edit that the proof does, so one step has only the disguises left.
            alphabet = "" if self.max_words == 1 else alphabet
        if "exhaustive" in self.measures:
            yield from attack(probe, self.max_words, alphabet, self.kinds, self.seed)
            outcome["exhaustive"] = probe.flip
        return outcome


def measure(
    targets: Sequence[Target],
    examples: Sequence[Texts],
    truth: Callable[[int], Answer],
    plan: Plan,
    time_limit: float,
    progress: bool,
) -> dict[str, list[Row]]:
    """The rows of each measure: for the first examples, as many as all models finished in time."""
    rows: dict[str, list[Row]] = {name: [] for name in MEASURES if name in plan.measures}

    def run(title: str, task: Callable[..., Task[Outcome]], deadline: float) -> None:
        def tasks(target: Target) -> Iterable[Task[Outcome]]:
            return (task(target, texts, truth(number), deadline) for number, texts in enumerate(examples))

        results = zip(*(together(target, tasks(target)) for target in targets), strict=True)
        with suppress(TimeoutError), tqdm(results, title, len(examples), leave=False, disable=not progress) as bar:
            for number, outcomes in enumerate(bar):
                for name in outcomes[0]:
                    rows[name].append(Row(examples[number], truth(number), [own[name] for own in outcomes]))
                if time.monotonic() > deadline:
                    break

    start, has_slow = time.monotonic(), not rows.keys().isdisjoint(_SLOW)
    if not rows.keys().isdisjoint(_QUICK):
        run("noise", plan.quick, start + time_limit * (_QUICK_SHARE_OF_TIME if has_slow else 1))
    if has_slow:
        run("attacks", plan.slow, start + time_limit)
    return rows
