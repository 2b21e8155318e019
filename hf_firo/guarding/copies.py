"""A guarded function gets copies of the containers whose texts were repaired. What it adds to them must not be lost."""

import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class Copy:
    _original: Any
    _twin: Any

    def __init__(self, original: Any, twin: Any) -> None:
        # An object's fields are a dict too.
        self._original, self._twin = (
            one if isinstance(one, list | dict | set) else vars(one) for one in (original, twin)
        )
        self._handed = self._twin.copy()

    def write_back(self) -> None:
        """Make the function's own changes in the original, whose texts stay as the caller wrote them."""
        original, twin, handed = self._original, self._twin, self._handed
        if isinstance(twin, dict):
            for key in handed.keys() - twin.keys():
                original.pop(key, None)
            original.update(
                {key: value for key, value in twin.items() if key not in handed or value is not handed[key]}
            )
        elif isinstance(twin, set):
            original -= handed - twin
            original |= twin - handed
        elif len(twin) != len(handed) or any(map(operator.is_not, twin, handed)):
            written = dict(zip(map(id, handed), original, strict=False))
            original[:] = [written.get(id(item), item) for item in twin]


def is_mutable_copy(original: Any, twin: Any) -> bool:
    is_record = hasattr(original, "__dataclass_fields__") or hasattr(type(original), "model_fields")
    return twin is not original and (
        isinstance(original, list | dict | set) or (is_record and hasattr(original, "__dict__"))
    )


@contextmanager
def writing_back(copies: Iterable[Copy]) -> Iterator[None]:
    try:
        yield
    finally:
        for copy in copies:
            copy.write_back()
