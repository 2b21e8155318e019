"""Find the texts in what a model is given, and put others in their places."""

import copy
import dataclasses
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from hf_firo.guarding.fields import Role, how_to_say, usual_role
from hf_firo.pipeline.inputs import is_stream, items

# Any other role is taken for the user's.
_OTHER_SPEAKERS = {"system", "developer", "assistant", "ai", "model", "bot", "chatbot", "tool", "function", "ipython"}
_TOOL_PARTS = {"tool_use", "tool_result", "function_call", "function_call_output"}
# An id or a label rather than prose. Some scripts are written without blanks, hence the bound.
_ONE_WORD = re.compile(r"[!-~]*|\S{1,24}")
# What cannot be a word in disguise: an option's value, a hash, Base64 or an address.
_UNDISGUISED = re.compile(r"[A-Za-z]{2,}([_-][A-Za-z]+)*|[\dA-Fa-f-]{8,}|[A-Za-z\d+/=_-]{64,}|(https?|data):.*")


class Doubt(NamedTuple):
    """A single word under a name that does not say whether it is text."""

    name: str
    word: str
    role: Role


def is_chat(given: Any) -> bool:
    return isinstance(given, list | tuple) and bool(given) and isinstance(given[0], Mapping) and "role" in given[0]


def is_generator(given: Any) -> bool:
    """A plain iterator, unlike a file or a cursor, which has other uses."""
    return isinstance(given, Iterator) and type(given).__module__ in ("builtins", "itertools")


def _holds_no_text(given: Any) -> bool:
    if isinstance(given, np.ndarray | np.generic):
        return given.dtype.kind not in "OSUVT"
    module = type(given).__module__
    is_media = module in ("torch", "torch.nn.parameter") or module.startswith(("PIL.", "torchcodec."))
    return (
        given is None or is_media or isinstance(given, Number | Enum) or type(given).__name__ in ("NAType", "NaTType")
    )


def _is_not_the_users(record: Mapping[Any, Any]) -> bool:
    role, kind = (value.lower() if isinstance(value, str) else "" for value in map(record.get, ("role", "type")))
    return kind in _TOOL_PARTS or (role in _OTHER_SPEAKERS and bool({"content", "parts", "tool_calls"} & record.keys()))


class Walker:
    """Passes each text of an input through `replace`. A container is copied only if a text in it changes."""

    def __init__(self, replace: Callable[[str], str], text_fields: Collection[str], keep_fields: Collection[str]):
        self._replace, self._text_fields, self._keep_fields = replace, text_fields, keep_fields
        self._changes = 0
        self._open: set[int] = set()
        self.doubts: list[Doubt] = []
        self.copies: list[tuple[Any, Any]] = []  # each after its original

    def said(self, name: str) -> Role | None:
        """What the user said of this name."""
        return Role.TEXT if name in self._text_fields else Role.KEPT if name in self._keep_fields else None

    def role(self, name: str) -> Role:
        return self.said(name) or usual_role(name)

    def texts(self, given: Any) -> Any:
        """A text, a chat, a record, or any nest of those. What might hide a text is refused."""
        return self.value(given, "the input", Role.TEXT)

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.value(value, name, self.role(name)) for name, value in given.items()}

    def value(self, given: Any, name: str, role: Role) -> Any:
        if role is Role.KEPT or (type(given) is not str and (_holds_no_text(given) or id(given) in self._open)):
            return given
        if role is Role.UNCLEAR:
            raise TypeError(f"Expected to be told whether {name} is to be repaired. {how_to_say(name)}")
        if isinstance(given, str):
            return self._string(given, name, role)
        before = self._changes
        self._open.add(id(given))
        walked = self._container(given, name, role)
        self._open.remove(id(given))
        if self._changes == before:
            return given
        self.copies.append((given, walked))
        return walked

    def _string(self, given: str, name: str, role: Role) -> str:
        if role is Role.TEXT or (role is not Role.LABEL and not _ONE_WORD.fullmatch(given) and given.strip()):
            if (replaced := self._replace(given)) != given:
                self._changes += 1
                return replaced
        elif role is Role.ONLY or (role is Role.OTHER and not _UNDISGUISED.fullmatch(given)):
            self.doubts.append(Doubt(name, given, role))
        return given

    def _record(self, given: Mapping[Any, Any], role: Role) -> dict[Any, Any]:
        if _is_not_the_users(given):
            return dict(given)
        roles = {key: self.role(str(key)) for key in given}
        if role is Role.TEXT and Role.TEXT not in roles.values():
            roles = {key: Role.ONLY if own is Role.OTHER else own for key, own in roles.items()}
        return {key: self.value(value, str(key), roles[key]) for key, value in given.items()}

    def _container(self, given: Any, name: str, role: Role) -> Any:
        if isinstance(given, dict):
            twin = copy.copy(given)
            twin.update(self._record(given, role))
            return twin
        if isinstance(given, Mapping):
            return self._record(given, role)
        if isinstance(given, tuple) and hasattr(given, "_asdict"):
            return type(given)(**self._record(given._asdict(), role))
        if isinstance(given, list | tuple | set | frozenset):
            kind = next(kind for kind in (list, tuple, set, frozenset) if isinstance(given, kind))
            return kind(self.value(item, name, role) for item in given)
        if isinstance(given, np.ndarray):
            return np.array(self.value(given.tolist(), name, role), dtype=str if given.dtype.kind == "U" else object)
        if type(given).__module__.partition(".")[0] == "pandas" and hasattr(given, "map"):
            return self._pandas(given, name, role)
        return self._object(given, name, role)

    def _pandas(self, given: Any, name: str, role: Role) -> Any:
        if given.ndim > 1:
            if not given.columns.is_unique:
                raise TypeError(f"Expected a name of its own for each column of {name}, got {list(given.columns)}.")
            twin = given.copy()
            for column, values in self._record(dict(given.items()), role).items():
                twin[column] = values
            return twin
        # The row of a table, as `apply` gives it.
        if hasattr(given, "index") and "text" in given.index and given.index.is_unique:
            return type(given)(self._record(given.to_dict(), role), name=given.name)
        return given.map(lambda item: self.value(item, name, role)) if given.dtype.kind in "OU" else given

    def _object(self, given: Any, name: str, role: Role) -> Any:
        if isinstance(given, type) and role is not Role.TEXT:
            return given
        if dataclasses.is_dataclass(given) or hasattr(type(given), "model_fields"):
            twin = copy.copy(given)
            names = [field.name for field in dataclasses.fields(given)] if dataclasses.is_dataclass(given) else None
            fields = dict(given) if names is None else {field: getattr(given, field, None) for field in names}
            for field, value in self._record(fields, role).items():
                if value is not fields[field]:
                    object.__setattr__(twin, field, value)
            return twin
        is_column = hasattr(given, "__len__") and type(given).__name__.endswith(("Array", "Column", "Series", "deque"))
        if role is not Role.TEXT and not is_column and not is_generator(given):
            return given
        try:
            if is_stream(given) and not hasattr(given, "__len__"):
                raise TypeError(f"Expected a list, got {type(given).__name__}. Write list(...) around it.")
        except TypeError as error:
            advice = "" if " " in name else f" Or give guard() keep_fields=[{name!r}] to let it pass."
            raise TypeError(f"A text could hide in {name}. {error}{advice}") from None
        # Texts reach the model as a list, whether or not any is repaired.
        self._changes += role is Role.TEXT
        return self.value(given.to_pylist() if hasattr(given, "to_pylist") else list(items(given)), name, role)
