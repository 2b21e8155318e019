"""The beam of the attacks' search, for the TextAttack recipes and for the benchmark."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

Text = TypeVar("Text")


class Beam(Generic[Text]):
    """The most harmful texts so far. Each of `steps` gives a text's variants with one more word edited.

    The caller scores the candidates, so that it can put those of many beams in one batch.
    """

    def __init__(
        self,
        start: Text,
        steps: Iterable[Callable[[Text], Iterable[Text]]],
        width: int,
        identity: Callable[[Text], Hashable] = lambda text: text,
    ) -> None:
        self._kept, self._steps, self._width, self._identity = [start], iter(steps), width, identity

    def next_level(self) -> list[Text]:
        """The distinct candidates of the next step that has any. None are left after the last."""
        for step in self._steps:
            if found := {self._identity(variant): variant for text in self._kept for variant in step(text)}:
                return list(found.values())
        return []

    def keep(self, candidates: Sequence[Text], harms: Sequence[Any]) -> int:
        """Keep the most harmful, and return the place of the worst. Of equals, the first wins."""
        places = sorted(range(len(harms)), key=lambda place: harms[place], reverse=True)
        self._kept = [candidates[place] for place in places[: self._width]]
        return places[0]
