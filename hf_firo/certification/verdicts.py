"""Go through all that can reach the classifier, the likeliest counter-examples first."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

import numpy as np
from tqdm.auto import tqdm

from hf_firo.certification.listing import Listing, denoised
from hf_firo.certification.pieces import Edits
from hf_firo.guarding.classifiers import Texts
from hf_firo.pipeline.denoising import TextDenoisingPipeline

# From texts or pairs to [texts, classes].
Logits = Callable[[list[Texts]], np.ndarray]
# Which text of a pair, and where in it.
Place = tuple[int, int]
# What reaches the classifier, and the edits of each text that lead there.
Case = tuple[Texts, tuple[Edits, ...]]
DENOISED_PER_CALL = 1000
_CALLS_AT_ONCE = 64
_PROMISING_EDITS, _PROMISING_PER_WORD, _PROMISING_BEAM = 24, 4, 8


@dataclass(frozen=True)
class Certificate:
    """docs/certify.md describes the fields."""

    verdict: Literal["certified", "refuted", "unknown"]
    label: str
    certified_words: int
    classifier_calls: int
    brute_force_calls: int
    counter_example: str | tuple[str, str] | None = None
    counter_label: str | None = None


class _OutOfBudgetError(Exception):
    pass


class Prover:
    def __init__(
        self, logits: Logits, denoise: TextDenoisingPipeline, texts: Texts, alphabet: str, budget: int
    ) -> None:
        self._logits, self._denoise, self._budget = logits, denoise, budget
        self._listings = [Listing(denoise, text, alphabet) for text in texts]
        self._places = [(part, place) for part, listing in enumerate(self._listings) for place in listing.places]
        self._clean = self._denoised([texts])[0]
        [scores] = logits([self._clean])
        self.label = int(scores.argmax())
        # Of each text that was classified: how far the best other class is ahead.
        self._harms = {self._clean: self._harm(scores)}
        self._single_outputs: dict[Place, dict[str, Edits]] = {}

    def _harm(self, scores: np.ndarray) -> float:
        return float(np.delete(scores, self.label).max() - scores[self.label])

    def _denoised(self, examples: Sequence[Texts]) -> list[Texts]:
        results = iter(denoised(self._denoise, [text for texts in examples for text in texts]))
        return [tuple(next(results) for _ in texts) for texts in examples]

    def _written(self, edits: Sequence[Edits]) -> Texts:
        return tuple(listing.text(own) for listing, own in zip(self._listings, edits, strict=True))

    def _outputs(self, part: int, places: Sequence[int]) -> Iterable[tuple[str, Edits]]:
        if not places:
            return [(self._clean[part], {})]
        if len(places) > 1:
            return self._listings[part].outputs(places)
        if (part, places[0]) not in self._single_outputs:
            self._single_outputs[part, places[0]] = dict(self._listings[part].outputs(places))
        return self._single_outputs[part, places[0]].items()

    def _cases(self, chosen: Sequence[Place]) -> Iterator[Case]:
        """The texts of a pair are denoised apart, so their outputs combine freely."""
        places = [sorted(place for own, place in chosen if own == part) for part in range(len(self._listings))]
        seconds = [dict(self._within_budget(self._outputs(1, own))).items() for own in places[1:]]
        for first in self._within_budget(self._outputs(0, places[0])):
            for parts in product([first], *seconds):
                yield tuple(zip(*parts, strict=True))  # type: ignore[misc]

    def _within_budget(self, outputs: Iterable[tuple[str, Edits]]) -> Iterator[tuple[str, Edits]]:
        for output in outputs:
            if sum(listing.denoised_texts for listing in self._listings) > DENOISED_PER_CALL * self._budget:
                raise _OutOfBudgetError
            yield output

    def _first_flip(self, cases: Iterable[Case]) -> tuple[Texts, int] | None:
        """The edited texts and the class of a case that is not given the label."""
        pending: dict[Texts, tuple[Edits, ...]] = {}
        for texts, edits in cases:
            if texts in self._harms or texts in pending:
                continue
            if len(pending) == min(_CALLS_AT_ONCE, self._budget - len(self._harms)):
                if flip := self._classify(pending):
                    return flip
                if len(self._harms) == self._budget:
                    raise _OutOfBudgetError
                pending = {}
            pending[texts] = edits
        return self._classify(pending)

    def _classify(self, cases: dict[Texts, tuple[Edits, ...]]) -> tuple[Texts, int] | None:
        scores = dict(zip(cases, self._logits(list(cases)) if cases else [], strict=True))
        self._harms |= {texts: self._harm(row) for texts, row in scores.items()}
        if flipped := [texts for texts, row in scores.items() if row.argmax() != self.label]:
            worst = max(flipped, key=self._harms.__getitem__)
            written = self._written(cases[worst])
            if self._denoised([written]) != [worst]:
                raise RuntimeError(f"Expected {written} to be denoised to {worst}. Please report this as a bug.")
            return written, int(scores[worst].argmax())
        return None

    def _ranked_edits(self, place: Place) -> list[tuple[float, str]]:
        return sorted(
            ((self._harms[texts], edits[place[0]][place[1]]) for texts, edits in self._cases([place])), reverse=True
        )

    def _promising_cases(self, words: int) -> Iterator[Case]:
        """A beam search over the edits that did most harm alone. It finds most counter-examples in few calls."""
        best = [
            (harm, place, edit)
            for place in self._places
            for harm, edit in self._ranked_edits(place)[:_PROMISING_PER_WORD]
        ]
        offers = [(place, edit) for _, place, edit in sorted(best, reverse=True)[:_PROMISING_EDITS]]
        beam = [{place: edit} for place, edit in offers]
        for _ in range(1, words):
            grown = [
                kept | {place: edit} for kept in beam[:_PROMISING_BEAM] for place, edit in offers if place not in kept
            ]
            edits = [
                tuple(
                    {at: edit for (own, at), edit in chosen.items() if own == part} for part in range(len(self._clean))
                )
                for chosen in grown
            ]
            outputs = self._denoised(list(map(self._written, edits)))
            yield from zip(outputs, edits, strict=True)
            harms = [self._harms.get(texts, -math.inf) for texts in outputs]
            beam = [grown[number] for number in np.argsort(harms)[::-1]]

    def _flip_at(self, words: int, progress: bool) -> tuple[Texts, int] | None:
        """A counter-example with exactly this many words edited."""
        places = self._places
        if words > 1:
            if flip := self._first_flip(self._promising_cases(words)):
                return flip
            places = sorted(places, key=lambda place: self._ranked_edits(place)[0], reverse=True)
        choices, total = combinations(places, words), math.comb(len(places), words)
        with tqdm(choices, f"D = {words}", total, leave=False, delay=2, disable=not progress) as bar:
            for chosen in bar:
                bar.set_postfix(calls=len(self._harms), refresh=False)
                if flip := self._first_flip(self._cases(chosen)):
                    return flip
        return None

    def _brute_force_calls(self, max_words: int) -> int:
        ways = [1] + [0] * min(max_words, len(self._places))
        for part, place in self._places:
            edits = len(self._listings[part].variants(place))
            ways = [own + fewer * edits for own, fewer in zip(ways, [0, *ways], strict=False)]
        return sum(ways)

    def certify(self, max_words: int, names: Sequence[str], progress: bool) -> Certificate:
        verdict, flip, safe = "certified", None, max_words
        for words in range(1, min(max_words, len(self._places)) + 1):
            try:
                if not (flip := self._flip_at(words, progress)):
                    continue
                verdict = "refuted"
            except _OutOfBudgetError:
                verdict = "unknown"
            safe = words - 1
            break
        counter = (flip[0] if len(flip[0]) > 1 else flip[0][0], names[flip[1]]) if flip else ()
        calls = len(self._harms), self._brute_force_calls(max_words)
        return Certificate(verdict, names[self.label], safe, *calls, *counter)  # type: ignore[arg-type]
