"""Go through every choice of one edit in each of up to D words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from string import ascii_lowercase
from typing import Any, Literal

from hf_firo.certification.probing import Edits, OutOfBudgetError, Probe, Task, together, typos
from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts
from hf_firo.noise.edited_texts import Edit, Word, find_words

DEFAULT_BUDGET = 20_000
_PROMISING_EDITS, _PROMISING_PER_WORD, _PROMISING_BEAM = 24, 4, 8


@dataclass(frozen=True)
class Certificate:
    """docs/certify.md describes the fields."""

    verdict: Literal["certified", "refuted", "unknown"]
    label: str | tuple[str, ...]
    certified_words: int
    classifier_calls: int
    brute_force_calls: int
    counter_example: str | Texts | None
    counter_label: str | tuple[str, ...] | None
    max_words: int
    alphabet: str
    denoiser: dict[str, Any] | None


def _promising(probe: Probe, singles: list[tuple[float, Edit]], words: int) -> Task[None]:
    """A beam search over the edits that did most harm alone. It finds most counter-examples in few calls."""
    by_word: defaultdict[Word, list[Edit]] = defaultdict(list)
    for _, edit in singles:
        by_word[edit.word].append(edit)
    offers = [edit for _, edit in singles if edit in by_word[edit.word][:_PROMISING_PER_WORD]][:_PROMISING_EDITS]
    beam: list[Edits] = [(edit,) for edit in offers]
    for _ in range(1, words):
        grown = (
            (*kept, edit)
            for kept in beam[:_PROMISING_BEAM]
            for edit in offers
            if all(edit.word != other.word for other in kept)
        )
        cases = list(probe.cases(grown))
        yield from probe.try_all(cases)
        if probe.flip:
            return
        beam = [case.edits for case in sorted(cases, key=lambda case: -probe.harms[case.read])]


def _brute_force_calls(words: list[Word], max_words: int, alphabet: str) -> int:
    ways = [1] + [0] * min(max_words, len(words))
    for word in words:
        edits = len(typos(word, alphabet))
        ways = [own + fewer * edits for own, fewer in zip(ways, [0, *ways], strict=False)]
    return sum(ways)


def safe_words(probe: Probe, max_words: int, alphabet: str) -> Task[int]:
    """The highest D that is proven for a probe that has started. Without a flip, a lower D means a spent budget."""
    words, offers, proven = find_words(probe.texts), partial(typos, alphabet=alphabet), 0
    try:
        for count in range(1, min(max_words, len(words)) + 1):
            if count == 1:
                singles = yield from probe.sweep((), words, offers)
                ranks = {edit.word: harm for harm, edit in reversed(singles)}
                words.sort(key=lambda word: -ranks.get(word, -math.inf))
            else:
                yield from _promising(probe, singles, count)
                every = (edits for some in combinations(words, count) for edits in product(*map(offers, some)))
                yield from probe.try_all(probe.cases(every))
            if probe.flip:
                return proven
            proven = count
    except OutOfBudgetError:
        return proven
    return max_words


def prove(
    target: Target,
    examples: Iterable[Texts],
    max_words: int = 1,
    budget: int = DEFAULT_BUDGET,
    alphabet: str = ascii_lowercase,
    answers: Iterable[Answer] | None = None,
) -> Iterator[Certificate]:
    """A certificate for each example. One that does not get its answer in `answers` is certified only for D = 0."""
    defence, truths = target.defence(), iter(() if answers is None else answers)

    def task(texts: Texts, truth: Answer | None) -> Task[Certificate]:
        probe = Probe(target, texts, budget)
        yield from probe.start()
        most = max_words if truth in (None, probe.answer) else 0
        proven = yield from safe_words(probe, most, alphabet)
        flip = probe.flip
        return Certificate(
            verdict="refuted" if flip else "certified" if proven == most else "unknown",
            label=target.label(probe.answer),
            certified_words=proven,
            classifier_calls=len(probe.harms),
            brute_force_calls=_brute_force_calls(find_words(texts), most, alphabet),
            counter_example=None if flip is None else flip.texts if len(texts) > 1 else flip.texts[0],
            counter_label=None if flip is None else target.label(flip.answer),
            max_words=most,
            alphabet=alphabet,
            denoiser=defence,
        )

    return together(target, (task(texts, next(truths, None)) for texts in examples))
