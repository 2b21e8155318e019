"""Put a denoiser in front of any function of texts."""

import asyncio
import inspect
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import aclosing
from functools import partial, reduce
from typing import Any, NamedTuple

from hf_firo.guarding.alignment import with_corrections
from hf_firo.guarding.arguments import Call, Parameters
from hf_firo.guarding.base import Guard
from hf_firo.guarding.copies import Copy, is_mutable_copy, writing_back
from hf_firo.guarding.fields import Role
from hf_firo.guarding.gate import Gate
from hf_firo.guarding.texts import Walker, is_generator

# Frameworks read a function's name and signature, and `inspect` tells from the last four whether it is async.
_NAMES = ("__name__", "__qualname__", "__module__", "__doc__", "__globals__")
_COPIED = (*_NAMES, "__code__", "__defaults__", "__kwdefaults__", "__annotations__")
_KINDS = (inspect.iscoroutinefunction, inspect.isasyncgenfunction, inspect.isgeneratorfunction)


def _is_stream(value: Any, role: Role) -> bool:
    if role is Role.TEXT:
        return isinstance(value, Iterator | AsyncIterator)
    return role in (Role.OTHER, Role.HANDLE) and (is_generator(value) or inspect.isasyncgen(value))


class _Ready(NamedTuple):
    """A call with its texts repaired. `entries` is None unless the caller asked for the corrections."""

    call: Call
    copies: list[Copy]
    entries: list[dict[str, Any]] | None

    def answer(self, output: Any) -> Any:
        return output if self.entries is None else (output, self.entries)

    async def answer_later(self, output: Awaitable[Any]) -> Any:
        return self.answer(await output)

    def yield_from(self, outputs: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        with writing_back(self.copies):
            return (yield from outputs)


class GuardedFunction(Guard):
    """The texts among its arguments are repaired, and keep their form."""

    _parameters: Parameters
    _kind: Callable[[Any], bool] | None  # the one of `_KINDS` that holds

    def __init__(self, function: Callable[..., Any], gate: Gate) -> None:
        super().__init__(function, gate)
        copied = {name: getattr(function, name) for name in _COPIED if hasattr(function, name)}
        kind = next((test for test in _KINDS if test(function) or test(type(function).__call__)), None)
        vars(self).update(copied, __wrapped__=function, _parameters=Parameters(function), _kind=kind)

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

    def _lazily(self, stream: Any, name: str, role: Role) -> Any:
        repaired = partial(self.gate.repaired, walk=lambda walker, item: walker.value(item, name, role))

        async def awaited() -> AsyncIterator[Any]:
            async for item in stream:
                yield (await asyncio.to_thread(repaired, item))[0]

        return (repaired(item)[0] for item in stream) if isinstance(stream, Iterator) else awaited()

    def _ready(self, call: Call, return_corrections: bool, reads_ahead: bool) -> _Ready:
        self.gate.check_mark_shows(return_corrections)
        listed: dict[int, list[Any]] = {}

        def read_ahead(value: Any, name: str, role: Role) -> None:
            if _is_stream(value, role) and isinstance(value, Iterator):
                listed.setdefault(id(value), list(value))
            elif _is_stream(value, role) and return_corrections:
                raise TypeError(f"Expected a list as {name} with return_corrections=True, got an async stream.")

        def walk(walker: Walker, call: Call) -> tuple[Call, list[tuple[Any, Any]]]:
            def change(value: Any, name: str, role: Role) -> Any:
                if id(value) in listed:
                    return iter(walker.value(listed[id(value)], name, role))
                return self._lazily(value, name, role) if _is_stream(value, role) else walker.value(value, name, role)

            return self._parameters.each(walker, call, change), walker.copies

        if reads_ahead:
            self._parameters.each(self.gate.walker(), call, read_ahead)
        (call, pairs), repairs = self.gate.repaired(call, walk)
        entries = [with_corrections(*repair) for repair in repairs] if return_corrections else None
        return _Ready(call, [Copy(*pair) for pair in pairs if is_mutable_copy(*pair)], entries)

    async def _awaited(self, call: Call, return_corrections: bool) -> Any:
        # Repair takes time in step with a text's length, and the event loop has others to serve.
        ready = await asyncio.to_thread(self._ready, call, return_corrections, reads_ahead=True)
        with writing_back(ready.copies):
            return await ready.answer_later(self.unguarded(*ready.call.args, **ready.call.kwargs))

    async def _streamed(self, call: Call, return_corrections: bool) -> AsyncGenerator[Any, Any]:
        ready = await asyncio.to_thread(self._ready, call, return_corrections, reads_ahead=True)
        with writing_back(ready.copies):
            async with aclosing(self.unguarded(*ready.call.args, **ready.call.kwargs)) as outputs:
                advance = partial(outputs.asend, None)
                while True:
                    try:
                        output = await advance()
                    except StopAsyncIteration:
                        return
                    try:
                        advance = partial(outputs.asend, (yield ready.answer(output)))
                    except Exception as error:
                        advance = partial(outputs.athrow, error)

    def __call__(self, /, *args: Any, return_corrections: bool = False, **kwargs: Any) -> Any:
        if self._kind is inspect.iscoroutinefunction:
            return self._awaited(Call(args, kwargs), return_corrections)
        if self._kind is inspect.isasyncgenfunction:
            return self._streamed(Call(args, kwargs), return_corrections)
        ready = self._ready(Call(args, kwargs), return_corrections, reads_ahead=return_corrections)
        if self._kind is inspect.isgeneratorfunction:
            return ready.answer(ready.yield_from(self.unguarded(*ready.call.args, **ready.call.kwargs)))
        with writing_back(ready.copies):
            output = self.unguarded(*ready.call.args, **ready.call.kwargs)
        return (
            ready.answer_later(output) if return_corrections and inspect.isawaitable(output) else ready.answer(output)
        )
