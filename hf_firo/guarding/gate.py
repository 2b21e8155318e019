"""What every text goes through on its way to a guarded model: repair, the check for tampering, and the mask."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from hf_firo.guarding.alignment import with_corrections
from hf_firo.guarding.fields import Role, how_to_say
from hf_firo.guarding.masking import Masker
from hf_firo.guarding.texts import Doubt, Walker
from hf_firo.pipeline.denoiser import light_denoiser
from hf_firo.pipeline.denoisers import checked_denoiser, run_denoiser

# Copies an input, with the walker's help.
Walk = Callable[[Walker, Any], Any]
# A text, and what the denoiser made of it.
Repair = tuple[Any, Mapping[str, Any]]

REFUSE, MARK = "refuse", "mark"


class SuspiciousTextError(ValueError):
    """A guard refused a call. `repairs` has the denoiser's result for each text above its `max_suspicion`."""

    repairs: list[dict[str, Any]]


def _names(option: str, given: Any) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"Expected {option} to be a list of names, such as ['body'], got {given!r:.60}.")
    return names


@dataclass(frozen=True)
class Gate:
    """A denoiser with the guard's own options, which docs/guard.md describes. `mask` is the token."""

    denoiser: Any
    queries_only: bool = False
    text_fields: Any = ()  # any names, held as a tuple
    keep_fields: Any = ()
    mask: str | None = None
    inspect: bool = False
    max_suspicion: float | None = None
    on_suspicion: str = REFUSE

    def __post_init__(self) -> None:
        checked_denoiser(self.denoiser)
        vars(self).update({option: _names(option, vars(self)[option]) for option in ("text_fields", "keep_fields")})
        if both := sorted({*self.text_fields} & {*self.keep_fields}):
            raise ValueError(f"Expected each name in text_fields or in keep_fields, got {both} in both.")
        for option in ("queries_only", "inspect"):
            if vars(self)[option] not in (True, False):
                raise TypeError(f"Expected {option} to be True or False, got {vars(self)[option]!r}.")
            vars(self)[option] = bool(vars(self)[option])
        if (level := self.max_suspicion) is not None:
            if isinstance(level, bool) or not isinstance(level, Real) or not 0 <= level <= 1:
                raise ValueError(f"Expected max_suspicion to be a level from 0 to 1, such as 0.5, got {level!r}.")
            vars(self)["max_suspicion"] = float(level)
        if self.on_suspicion not in (REFUSE, MARK):
            raise ValueError(f"Expected on_suspicion to be {REFUSE!r} or {MARK!r}, got {self.on_suspicion!r}.")
        if self.on_suspicion == MARK and level is None:
            raise ValueError("Expected a level above which to mark a text, got none. Add max_suspicion=0.5.")
        if self.mask:
            Masker(self.denoiser, self.mask)

    @property
    def _is_ours(self) -> bool:
        return light_denoiser(self.denoiser) is not None

    @property
    def inspects(self) -> bool:
        return self.inspect or self.max_suspicion is not None

    def _results(self, texts: Iterable[str]) -> dict[str, Mapping[str, Any]]:
        """Each text is denoised once, however often it comes, as a query does in a reranker's pairs."""
        distinct = list(dict.fromkeys(texts))
        denoiser = partial(self.denoiser, inspect=True) if self.inspects and self._is_ours else self.denoiser
        return dict(zip(distinct, run_denoiser(denoiser, distinct), strict=True)) if distinct else {}

    def results(self, texts: Iterable[str]) -> dict[str, Mapping[str, Any]]:
        """What the denoiser makes of each text, once those above `max_suspicion` are refused or marked."""
        results = self._results(texts)
        if self.inspects and not all("suspicion" in result for result in results.values()):
            raise TypeError(
                "Expected a denoiser that reports `suspicion` with inspect or max_suspicion, got a function that does "
                "not. Give the denoiser's options to guard() itself."
            )
        if (level := self.max_suspicion) is None:
            return results
        results = {text: {**result, "suspicious": result["suspicion"] > level} for text, result in results.items()}
        above = [with_corrections(text, result) for text, result in results.items() if result["suspicious"]]
        if above and self.on_suspicion == REFUSE:
            worst = max(above, key=lambda repair: repair["suspicion"])
            error = SuspiciousTextError(
                f"Expected a suspicion of at most {level}, got {worst['suspicion']:.2f} for {worst['text']!a:.60}. "
                f"The error's .repairs have the findings. To let such a text through, set on_suspicion={MARK!r}."
            )
            error.repairs = above
            raise error
        return results

    def _read(self, results: dict[str, Mapping[str, Any]]) -> dict[str, str]:
        masker = Masker(self.denoiser, self.mask) if self.mask else None
        return {text: masker(text, result) if masker else result["denoised_text"] for text, result in results.items()}

    def read(self, texts: list[str]) -> list[str]:
        return list(map(self._read(self._results(texts)).__getitem__, texts))

    def _settle(self, doubts: list[Doubt]) -> None:
        """To repair an id and to let a text pass are both wrong, so where it matters the user must say."""
        doubts = [doubt for doubt in doubts if doubt.role is Role.ONLY or self._is_ours]
        results = self._results(doubt.word for doubt in doubts)
        for name, word, role in doubts:
            is_disguise = any(found.get("kind") == "disguise" for found in results[word].get("corrections", ()))
            if is_disguise or (role is Role.ONLY and results[word]["denoised_text"] != word):
                raise TypeError(f"Expected to be told whether {name} is text, got {word!r:.60}. {how_to_say(name)}")

    def walker(self, replace: Callable[[str], str] = str) -> Walker:
        return Walker(replace, self.text_fields, self.keep_fields)

    def each_repaired(self, inputs: list[Any], walk: Walk = Walker.texts) -> list[tuple[Any, list[Repair]]]:
        """Each input as the model is to get it, and its repairs. All are denoised in one call."""
        texts: list[list[str]] = []

        def note(text: str) -> str:
            texts[-1].append(text)
            return text

        finder = self.walker(note)
        for given in inputs:
            texts.append([])
            walk(finder, given)
        self._settle(finder.doubts)
        results = self.results(text for own in texts for text in own)
        replacer = self.walker(self._read(results).__getitem__)
        return [
            (walk(replacer, given), [(text, results[text]) for text in own])
            for given, own in zip(inputs, texts, strict=True)
        ]

    def repaired(self, given: Any, walk: Walk = Walker.texts) -> tuple[Any, list[Repair]]:
        return self.each_repaired([given], walk)[0]

    def check_mark_shows(self, return_corrections: bool) -> None:
        """For a call whose output has no place for a mark."""
        if self.on_suspicion == MARK and not return_corrections:
            raise TypeError(
                f"Expected return_corrections=True with on_suspicion={MARK!r}, since this result has no place for a "
                "mark. Each of the corrections' entries then says whether it is `suspicious`."
            )
