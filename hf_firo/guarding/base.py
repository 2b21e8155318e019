"""What all guards have in common."""

import inspect
import os
from collections.abc import Iterable
from functools import wraps
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo

from hf_firo.guarding.alignment import with_corrections
from hf_firo.guarding.saving import push_guard, saving_guard
from hf_firo.guarding.texts import Repair
from hf_firo.pipeline.denoisers import Denoiser


class Guard:
    """Has the attributes of the object `unguarded`, but of its methods only those that cannot go round `denoiser`."""

    unguarded: Any
    denoiser: Denoiser
    queries_only: bool

    def __init__(self, unguarded: Any, denoiser: Denoiser, queries_only: bool = False) -> None:
        vars(self).update(unguarded=unguarded, denoiser=denoiser, queries_only=queries_only)

    def _reads_no_text(self, method: str) -> bool:
        """A method that we do not know is refused, since a later release of its library may add any."""
        return False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "unguarded":
            raise AttributeError(name)
        value = getattr(self.unguarded, name)
        if not inspect.ismethod(value) or value.__self__ is not self.unguarded:
            return value
        if not self._reads_no_text(name):
            raise AttributeError(
                f"A guard has no method {name}, which could go round the denoiser. "
                f"If that is what you want, write .unguarded.{name}."
            )

        @wraps(value)
        def method(*args: Any, **kwargs: Any) -> Any:
            # So that `guarded.to("cuda")` is still guarded.
            result = value(*args, **kwargs)
            return self if result is self.unguarded else result

        return method

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or hasattr(type(self), name):
            super().__setattr__(name, value)
        else:
            setattr(self.unguarded, name, value)

    def __repr__(self) -> str:
        return f"guard({self.unguarded!r})"

    def _description(self) -> dict[str, Any]:
        """What `load_guarded` needs to know of the model, besides its files."""
        raise TypeError("Expected a guarded model, got a function, which cannot be saved. Save its .denoiser.")

    def save_pretrained(self, save_directory: str | os.PathLike, *args: Any, **kwargs: Any) -> None:
        """Save the model as it saves itself, and the denoiser with its options in a subfolder."""
        if kwargs.pop("push_to_hub", False):
            self.save_pretrained(save_directory)
            self.push_to_hub(kwargs.pop("repo_id", Path(save_directory).resolve().name), **kwargs)
            return
        description = self._description() | {"queries_only": self.queries_only}
        with saving_guard(Path(save_directory), self.denoiser, description):
            self.unguarded.save_pretrained(os.fspath(save_directory), *args, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:
        """Upload what `save_pretrained` writes, in one commit. docs/guard.md has the options."""
        return push_guard(self.save_pretrained, repo_id, **options)


def answer(output: Any, repairs: Iterable[Repair], return_corrections: bool) -> Any:
    return (output, [with_corrections(*repair) for repair in repairs]) if return_corrections else output


def first_argument(args: tuple[Any, ...], kwargs: dict[str, Any], names: Iterable[str]) -> tuple[Any, tuple[Any, ...]]:
    """The first argument, taken out of `kwargs` if it came by one of these names, and the other `args`."""
    if args:
        return args[0], args[1:]
    for name in names:
        if name in kwargs:
            return kwargs.pop(name), ()
    raise TypeError("Expected the text or texts as the first argument.")
