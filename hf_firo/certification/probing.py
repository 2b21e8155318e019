"""Try edits of a text on a classifier, the likeliest to change its answer first.

The work on one text is a `Task`: a generator that yields the texts that it needs scores for. So `together` can put
those of many tasks in one batch.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts
from hf_firo.noise.edited_texts import Edit, Word, edited
from hf_firo.noise.edits import EDITS, all_edits

Result = TypeVar("Result")
Task = Generator[list[Texts], np.ndarray, Result]
Edits = tuple[Edit, ...]
DENOISED_PER_CALL = 1000
_LEAST_CALLS_AT_ONCE, _CHARACTERS_AT_ONCE = 16, 200_000
_TASKS_ON_A_CPU, _TASKS_ON_AN_ACCELERATOR = 8, 64


class Case(NamedTuple):
    read: Texts  # what the classifier gets
    edits: Edits


class Flip(NamedTuple):
    texts: Texts  # as the attacker writes them
    edits: Edits
    answer: Answer


class OutOfBudgetError(Exception):
    pass


def typos(word: Word, alphabet: str) -> list[Edit]:
    """Every single edit of a word. One of a single letter may vanish."""
    made = [text for kind in EDITS for text in all_edits(word.text, kind, alphabet)] + [word.text[1:]]
    return [Edit(word, text) for text in dict.fromkeys(made)]


@dataclass
class _Lead:
    """The edits of one word that are still to be tried."""

    cases: Iterator[Case]
    tried: int = 0
    sway: float = 0.0  # the most that one of them has moved the scores

    def promise(self) -> float:
        return self.sway / math.sqrt(self.tried) if self.tried else math.inf


class Probe:
    """One text or pair under attack. Each text that reaches the classifier is classified once.

    A task of its own ends as soon as it has set `flip`. It raises `TimeoutError` once `time.monotonic` is past
    `deadline`.
    """

    def __init__(self, target: Target, texts: Texts, budget: float = math.inf, deadline: float = math.inf) -> None:
        self.target, self.texts, self.budget, self._deadline = target, texts, budget, deadline
        self.harms: dict[Texts, float] = {}
        self.flip: Flip | None = None
        self._denoised = 0

    def start(self) -> Task[None]:
        """Sets `answer`, the classifier's on the clean text."""
        [(read, _)] = self.cases([()])
        scores = yield [read]
        self.answer = self.target.answer(scores[0])
        self.harms[read] = float(self.target.harm(scores, self.answer)[0])

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def cases(self, choices: Iterable[Edits]) -> Iterator[Case]:
        """Every edited text is denoised whole, so nothing is assumed of how the denoiser works."""
        choices, most = iter(choices), _CHARACTERS_AT_ONCE // (sum(map(len, self.texts)) + 50) + 1
        size = 32
        while some := list(islice(choices, min(size, most))):
            self._check_time()
            if self._denoised > DENOISED_PER_CALL * self.budget:
                raise OutOfBudgetError
            self._denoised, size = self._denoised + len(some), min(16 * size, most)
            yield from map(Case, self.target.reaching([edited(self.texts, edits) for edits in some]), some)

    def _calls_at_once(self) -> int:
        """Few at first, since most texts that can be flipped are flipped early."""
        return int(max(1, min(max(_LEAST_CALLS_AT_ONCE, len(self.harms) // 4), self.budget - len(self.harms))))

    def _take(self, cases: Iterator[Case], count: int, batch: dict[Texts, Edits]) -> list[Texts]:
        """Add up to `count` texts that are new to `batch`, and return them."""
        taken = []
        for read, edits in cases:
            if read not in self.harms and read not in batch:
                batch[read] = edits
                taken.append(read)
                if len(taken) == count:
                    break
        return taken

    def _classify(self, batch: dict[Texts, Edits]) -> Task[None]:
        if not batch:
            return
        self._check_time()
        if len(self.harms) + len(batch) > self.budget:
            raise OutOfBudgetError
        scores = yield list(batch)
        self.harms.update(zip(batch, self.target.harm(scores, self.answer).tolist(), strict=True))
        answers = dict(zip(batch, map(self.target.answer, scores), strict=True))
        if flipped := [read for read, answer in answers.items() if answer != self.answer]:
            worst = max(flipped, key=self.harms.__getitem__)
            self.flip = Flip(edited(self.texts, batch[worst]), batch[worst], answers[worst])
            if self.target.reaching([self.flip.texts]) != [worst]:
                raise ValueError(
                    f"Expected the denoiser to repair {self.flip.texts} alone as it does in a batch, to {worst}. "
                    "Nothing can be proven of one that does not."
                )

    def try_all(self, cases: Iterable[Case]) -> Task[None]:
        cases = iter(cases)
        batch: dict[Texts, Edits] = {}
        while not self.flip and self._take(cases, self._calls_at_once(), batch):
            yield from self._classify(batch)
            batch.clear()

    def sweep(
        self, kept: Edits, words: Sequence[Word], offers: Callable[[Word], list[Edit]]
    ) -> Task[list[tuple[float, Edit]]]:
        """Add each offer for each word to the edits `kept`. Without a flip, the offers by falling harm.

        Of a word's offers that reach the classifier alike, only one is listed.
        """
        [base] = self.cases([kept])
        found: dict[tuple[Word, Texts], Edit] = {}

        def noted(word: Word) -> Iterator[Case]:
            edits = offers(word)
            Random(0).shuffle(edits)
            for case in self.cases((*kept, edit) for edit in edits):
                found.setdefault((word, case.read), case.edits[-1])
                yield case

        # Every offer is tried in the end. But one of each word comes first, and shows which words matter.
        leads = [_Lead(noted(word)) for word in words]
        while leads and not self.flip:
            leads.sort(key=_Lead.promise, reverse=True)
            batch: dict[Texts, Edits] = {}
            size, taken = self._calls_at_once(), []
            for lead in leads:
                if len(batch) < size:
                    count = min(size // 4 + 1 if lead.tried else 1, size - len(batch))
                    taken.append((lead, self._take(lead.cases, count, batch)))
            yield from self._classify(batch)
            for lead, own in taken:
                lead.tried += len(own)
                lead.sway = max([lead.sway, *(abs(self.harms[read] - self.harms[base.read]) for read in own)])
            leads = [lead for lead, own in taken if own] + leads[len(taken) :]
        if self.flip:
            return []
        return sorted(((self.harms[read], edit) for (_, read), edit in found.items()), key=lambda pair: -pair[0])


@dataclass
class _Job:
    task: Task[Any]
    asked: list[Texts] | None = None  # None once it has its result
    result: Any = None

    def advance(self, scores: Any) -> None:
        try:
            self.asked = self.task.send(scores)
        except StopIteration as end:
            self.asked, self.result = None, end.value


def together(target: Target, tasks: Iterable[Task[Result]]) -> Iterator[Result]:
    """The tasks' results in order. Ever more of them run side by side, so a caller that stops early wastes little."""
    most = _TASKS_ON_A_CPU if getattr(target.classify, "is_on_cpu", True) else _TASKS_ON_AN_ACCELERATOR
    tasks, done = iter(tasks), 0
    jobs: deque[_Job] = deque()
    while True:
        for task in islice(tasks, min(most, 1 + done // 8) - len(jobs)):
            jobs.append(_Job(task))
            jobs[-1].advance(None)
        if not jobs:
            return
        while jobs[0].asked is not None:
            asking = [(job, job.asked) for job in jobs if job.asked is not None]
            scores = target.scores([texts for _, asked in asking for texts in asked])
            for job, asked in asking:
                job.advance(scores[: len(asked)])
                scores = scores[len(asked) :]
        while jobs and jobs[0].asked is None:
            done += 1
            yield jobs.popleft().result
