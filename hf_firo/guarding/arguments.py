"""Which arguments of a call hold text."""

import inspect
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple

from hf_firo.guarding.fields import Role, is_id
from hf_firo.guarding.texts import Walker

_Parameter = inspect.Parameter


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Parameters:
    """A function's first parameter holds text whatever its name; the others go by their names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            own = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):  # Some functions in C have no signature.
            own = []
        self._positional = [one.name for one in own if one.kind < _Parameter.VAR_POSITIONAL]
        self._rest = next((one.name for one in own if one.kind is _Parameter.VAR_POSITIONAL), "args")
        self._owner = self._positional[:1] if self._positional[:1] in (["self"], ["cls"]) else []
        self._names = [one.name for one in own if one.kind is not _Parameter.VAR_KEYWORD][len(self._owner) :]

    def _role(self, walker: Walker, name: str, is_first: bool) -> Role:
        if name in self._owner:
            return Role.KEPT
        role = walker.role(name)
        if not is_first or walker.said(name) or is_id(name):
            return role
        # As in create(model, messages).
        is_elsewhere = role is not Role.OTHER and Role.TEXT in map(walker.role, self._names[1:])
        return role if is_elsewhere else Role.TEXT

    def each(self, walker: Walker, call: Call, change: Callable[[Any, str, Role], Any]) -> Call:
        """The call with `change(value, name, role)` for each argument."""
        names: Iterator[str] = chain(self._positional, repeat(self._rest))
        args = tuple(
            change(value, name, self._role(walker, name, place == len(self._owner)))
            for place, (value, name) in enumerate(zip(call.args, names, strict=False))
        )
        kwargs = {
            name: change(value, name, self._role(walker, name, [name] == self._names[:1]))
            for name, value in call.kwargs.items()
        }
        return Call(args, kwargs)

    def walk(self, walker: Walker, call: Call) -> Call:
        return self.each(walker, call, walker.value)


def first_argument(
    args: tuple[Any, ...], kwargs: dict[str, Any], names: tuple[str, ...]
) -> tuple[Any, tuple[Any, ...]]:
    """The first argument, taken out of `kwargs` if it came by one of these names, and the other `args`."""
    if args:
        return args[0], args[1:]
    for name in names:
        if name in kwargs:
            return kwargs.pop(name), ()
    raise TypeError("Expected the text or texts as the first argument.")
