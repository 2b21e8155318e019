"""What all guards have in common."""

import dataclasses
import inspect
import os
from collections.abc import Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from hf_firo.guarding.alignment import with_corrections
from hf_firo.guarding.gate import Gate, Repair
from hf_firo.guarding.saving import push_guard, saving_guard
from hf_firo.pipeline.inputs import checked_texts

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo

_OPTIONS = {field.name for field in dataclasses.fields(Gate)}


class Guard:
    """Has the attributes of the object `unguarded`, but of its methods only those that cannot go round the denoiser.

    `denoiser` and the guard's options are attributes too, which `gate` holds.
    """

    unguarded: Any
    gate: Gate
    has_queries: ClassVar[bool] = False

    def __init__(self, unguarded: Any, gate: Gate) -> None:
        vars(self).update(unguarded=unguarded, gate=gate)

    def _mask_token(self) -> str:
        raise TypeError(f"Expected a text-classification pipeline with mask=True, got {type(self.unguarded).__name__}.")

    def read(self, texts: Iterable[str]) -> list[str]:
        """What the model gets for each text: repaired, and masked if the guard masks. None is refused."""
        if isinstance(texts, str):
            raise TypeError("Expected a list of texts, got one string. Write read([text]).")
        return self.gate.read(list(checked_texts(texts)))

    def _reads_no_text(self, method: str) -> bool:
        """A method that we do not know is refused, since a later release of its library may add any."""
        return False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("unguarded", "gate"):
            raise AttributeError(name)
        if name in _OPTIONS:
            return getattr(self.gate, name)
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
        if name in _OPTIONS:
            if name == "mask":
                if value not in (True, False, None) and value != self._mask_token():
                    raise TypeError(f"Expected mask to be True or False, got {value!r}.")
                value = self._mask_token() if value else None
            self.gate = dataclasses.replace(self.gate, **{name: value})
        elif name in vars(self) or hasattr(type(self), name):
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
        with saving_guard(Path(save_directory), self.gate, self._description()):
            self.unguarded.save_pretrained(os.fspath(save_directory), *args, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> "CommitInfo":
        """Upload what `save_pretrained` writes, in one commit. docs/guard.md has the options."""
        return push_guard(self.save_pretrained, repo_id, **options)


def answer(output: Any, repairs: Iterable[Repair], return_corrections: bool) -> Any:
    return (output, [with_corrections(*repair) for repair in repairs]) if return_corrections else output
