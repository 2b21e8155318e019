"""Put a denoiser in front of any function of texts."""

import asyncio
import inspect
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing
from functools import partial, reduce
from typing import Any

from hf_firo.guarding.arguments import Call, Parameters
from hf_firo.guarding.base import Guard, answer
from hf_firo.guarding.fields import Role
from hf_firo.guarding.gate import Gate, Repair
from hf_firo.guarding.texts import is_generator

# Frameworks read a function's name and signature, and `inspect` tells from the last four whether it is async.
_COPIED = ("__name__", "__qualname__", "__module__", "__doc__", "__globals__")
_COPIED += ("__code__", "__defaults__", "__kwdefaults__", "__annotations__")  # type: ignore[assignment]


def _is_stream(value: Any, role: Role) -> bool:
    if role is Role.TEXT:
        return isinstance(value, Iterator | AsyncIterator)
    return role in (Role.OTHER, Role.HANDLE) and (is_generator(value) or inspect.isasyncgen(value))


async def _answer_later(output: Awaitable[Any], repairs: list[Repair]) -> Any:
    return answer(await output, repairs, return_corrections=True)


class GuardedFunction(Guard):
    """The texts among its arguments are repaired, and keep their form."""

    _parameters: Parameters

    def __init__(self, function: Callable[..., Any], gate: Gate) -> None:
        super().__init__(function, gate)
        copied = {name: getattr(function, name) for name in _COPIED if hasattr(function, name)}
        vars(self).update(copied, __wrapped__=function, _parameters=Parameters(function))

    def __get__(self, instance: Any, owner: type | None = None) -> "GuardedFunction":
        """A guarded method binds as the bare one does."""
        bind = getattr(type(self.unguarded), "__get__", None)
        bound = bind(self.unguarded, instance, owner) if bind else self.unguarded
        return self if bound is self.unguarded else GuardedFunction(bound, self.gate)

    def __reduce__(self) -> Any:
        # A decorated function travels by its name, which now stands for the guard.
        name, module = vars(self).get("__qualname__", ""), sys.modules.get(self.__module__)
        is_decorated = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module) is self
        return name if is_decorated else (GuardedFunction, (self.unguarded, self.gate))

    def _is(self, test: Callable[[Any], bool]) -> bool:
        return test(self.unguarded) or test(type(self.unguarded).__call__)

    def _lazily(self, stream: Any, name: str, role: Role) -> Any:
        repaired = partial(self.gate.repaired, walk=lambda walker, item: walker.value(item, name, role))
        if isinstance(stream, Iterator):
            return (repaired(item)[0] for item in stream)
        return ((await asyncio.to_thread(repaired, item))[0] async for item in stream)

    def _repaired(self, call: Call, return_corrections: bool, reads_ahead: bool) -> tuple[Call, list[Repair]]:
        self.gate.check_mark_shows(return_corrections)
        listed: dict[int, list[Any]] = {}

        def read_ahead(value: Any, name: str, role: Role) -> Any:
            if _is_stream(value, role) and isinstance(value, Iterator) and reads_ahead:
                listed[id(value)] = list(value)
            elif _is_stream(value, role) and return_corrections:
                raise TypeError(f"Expected a list as {name} with return_corrections=True, got an async stream.")

        def walk(walker: Any, call: Call) -> Call:
            def change(value: Any, name: str, role: Role) -> Any:
                if id(value) in listed:
                    return iter(walker.value(listed[id(value)], name, role))
                return self._lazily(value, name, role) if _is_stream(value, role) else walker.value(value, name, role)

            return self._parameters.each(walker, call, change)

        self._parameters.each(self.gate.walker(), call, read_ahead)
        return self.gate.repaired(call, walk)

    async def _awaited(self, call: Call, return_corrections: bool) -> Any:
        # Repair takes time in step with a text's length, and the event loop has others to serve.
        call, repairs = await asyncio.to_thread(self._repaired, call, return_corrections, reads_ahead=True)
        return answer(await self.unguarded(*call.args, **call.kwargs), repairs, return_corrections)

    async def _streamed(self, call: Call, return_corrections: bool) -> AsyncGenerator[Any, Any]:
        call, repairs = await asyncio.to_thread(self._repaired, call, return_corrections, reads_ahead=True)
        _, entries = answer(None, repairs if return_corrections else [], return_corrections=True)
        async with aclosing(self.unguarded(*call.args, **call.kwargs)) as outputs:
            advance = partial(outputs.asend, None)
            while True:
                try:
                    output = await advance()
                except StopAsyncIteration:
                    return
                try:
                    advance = partial(outputs.asend, (yield (output, entries) if return_corrections else output))
                except Exception as error:
                    advance = partial(outputs.athrow, error)

    def __call__(self, /, *args: Any, return_corrections: bool = False, **kwargs: Any) -> Any:
        if self._is(inspect.iscoroutinefunction):
            return self._awaited(Call(args, kwargs), return_corrections)
        if self._is(inspect.isasyncgenfunction):
            return self._streamed(Call(args, kwargs), return_corrections)
        call, repairs = self._repaired(Call(args, kwargs), return_corrections, reads_ahead=return_corrections)
        output = self.unguarded(*call.args, **call.kwargs)
        if return_corrections and inspect.isawaitable(output):
            return _answer_later(output, repairs)
        return answer(output, repairs, return_corrections)
