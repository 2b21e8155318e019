"""Put a denoiser in front of any function of texts."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from hf_firo.guarding.base import Guard, answer, first_argument
from hf_firo.guarding.texts import Repair, repaired
from hf_firo.pipeline.denoisers import Denoiser


class GuardedFunction(Guard):
    """Its first argument is repaired, and keeps its form."""

    def __init__(self, function: Callable[..., Any], denoiser: Denoiser, queries_only: bool = False) -> None:
        super().__init__(function, denoiser, queries_only)
        # Frameworks read a function's name and signature.
        names = {name: getattr(function, name) for name in ("__name__", "__doc__") if hasattr(function, name)}
        vars(self).update(names, __wrapped__=function)

    def __call__(self, *args: Any, return_corrections: bool = False, **kwargs: Any) -> Any:
        name = None if args else next(iter(inspect.signature(self.unguarded).parameters), None)
        given, args = first_argument(args, kwargs, filter(None, [name]))
        repairs: list[Repair]
        if isinstance(given, Iterator) and not return_corrections:
            given, repairs = (repaired(self.denoiser, item)[0] for item in given), []
        elif isinstance(given, Iterator):
            listed, repairs = repaired(self.denoiser, list(given))
            given = iter(listed)
        else:
            given, repairs = repaired(self.denoiser, given)
        output = self.unguarded(**{name: given}, **kwargs) if name else self.unguarded(given, *args, **kwargs)
        return answer(output, repairs, return_corrections)
