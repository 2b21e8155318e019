"""Put several models through the same measures on the same texts, until the time is up."""

import math
import time
import timeit
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase
from typing import Literal, NamedTuple

from tqdm.auto import tqdm

from hf_firo.auditing.offers import with_disguises, with_typos
from hf_firo.auditing.searching import attack
from hf_firo.certification.probing import Flip, OutOfBudgetError, Probe, Task, together
from hf_firo.certification.proving import safe_words
from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts

_QUICK, _SLOW = ("clean", "typos", "disguises"), ("exhaustive", "certified")
MEASURES = _QUICK + _SLOW
_QUICK_SHARE_OF_TIME = 0.15
# A text that a bare classifier holds takes thousands of calls. One such must not use up the time of all the others.
_LEAST_SLOW_TEXTS, _LEAST_BUDGET, _TIMED_CALLS = 40, 100, 16
# Behind a denoiser, this many calls decide nearly every sentence.
_LEAST_GUARDED_BUDGET = 1000

# What became of one text on one model.
Outcome = Flip | Literal["right", "undecided"]


class Row(NamedTuple):
    """One text under one measure."""

    texts: Texts
    truth: Answer
    outcomes: Sequence[Outcome]  # of each model


@dataclass(frozen=True)
class Plan:
    measures: Sequence[str]
    max_words: int
    kinds: Sequence[str]
    seed: int

    def quick(self, target: Target, texts: Texts, truth: Answer) -> Task[dict[str, Outcome]]:
        noisy = {
            "clean": (texts, []),
            "typos": with_typos(texts, self.seed),
            "disguises": with_disguises(texts, self.kinds, self.seed),
        }
        noisy = {measure: made for measure, made in noisy.items() if measure in self.measures}
        answers = map(target.answer, (yield target.reaching([written for written, _ in noisy.values()])))
        return {
            measure: "right" if answer == truth else Flip(written, tuple(edits), answer)
            for (measure, (written, edits)), answer in zip(noisy.items(), answers, strict=True)
        }

    def slow(
        self, target: Target, texts: Texts, truth: Answer, budget: float, deadline: float
    ) -> Task[dict[str, Outcome]]:
        """Each of the two measures has `budget` classifier calls."""
        budget = budget if target.denoiser is None else max(budget, _LEAST_GUARDED_BUDGET)
        probe, alphabet = Probe(target, texts, budget, deadline), ascii_lowercase
        outcomes: dict[str, Outcome] = {}
        yield from probe.start()
        if probe.answer != truth:
            probe.flip = Flip(texts, (), probe.answer)
        is_decided = True
        if "certified" in self.measures:
            is_decided = bool((yield from safe_words(probe, 1, alphabet)))
            outcomes["certified"] = probe.flip or ("right" if is_decided else "undecided")
            probe.budget += len(probe.harms)
            # The attack tries every edit that the proof does, so one step has only the disguises left.
            alphabet = "" if self.max_words == 1 else alphabet
        if "exhaustive" in self.measures:
            try:
                yield from attack(probe, self.max_words, alphabet, self.kinds, self.seed)
            except OutOfBudgetError:
                is_decided = False
            outcomes["exhaustive"] = probe.flip or ("right" if is_decided else "undecided")
        return outcomes


def _budget(targets: Sequence[Target], examples: Sequence[Texts], time_limit: float) -> float:
    """The classifier calls that fit in one text's share of the time."""
    if time_limit == math.inf:
        return math.inf
    typical = sorted(examples, key=lambda texts: sum(map(len, texts)))[len(examples) // 2]
    batch = partial(targets[0].scores, [typical] * _TIMED_CALLS)
    seconds = min(timeit.repeat(batch, repeat=2, number=1)) / _TIMED_CALLS
    return max(_LEAST_BUDGET, time_limit / min(_LEAST_SLOW_TEXTS, len(examples)) // seconds)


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

    def run(title: str, task: Callable[[Target, Texts, Answer], Task[dict[str, Outcome]]], deadline: float) -> None:
        def tasks(target: Target) -> Iterable[Task[dict[str, Outcome]]]:
            return (task(target, texts, truth(number)) for number, texts in enumerate(examples))

        results = zip(*(together(target, tasks(target)) for target in targets), strict=True)
        # Under a time limit, a bar would promise to go on to the last text.
        total = len(examples) if deadline == math.inf else None
        bar = tqdm(results, title, total, leave=False, unit=" texts", disable=not progress, mininterval=1)
        with suppress(TimeoutError), bar:
            for number, outcomes in enumerate(bar):
                for name in outcomes[0]:
                    rows[name].append(Row(examples[number], truth(number), [own[name] for own in outcomes]))
                if time.monotonic() > deadline:
                    break

    # A first call may compile code, which is no part of the time.
    for target in targets:
        target.scores(target.reaching([with_disguises(examples[0], plan.kinds, plan.seed)[0]]))
    start, has_slow = time.monotonic(), not rows.keys().isdisjoint(_SLOW)
    if not rows.keys().isdisjoint(_QUICK):
        run("noise", plan.quick, start + time_limit * (_QUICK_SHARE_OF_TIME if has_slow else 1))
    if has_slow:
        deadline = start + time_limit
        run("attacks", partial(plan.slow, budget=_budget(targets, examples, time_limit), deadline=deadline), deadline)
    return rows
