"""How a model was fetched, so that its rescorer is fetched the same way.

`pipeline()` gives its `token` and `cache_dir` to `from_pretrained` alone. They are kept beside the model, not on it,
so that no copy, pickle or saved file of it holds the token.
"""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

_OPTIONS = ("token", "cache_dir", "local_files_only")
_BY_MODEL: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()


def note_hub_access(model: Any, options: Mapping[str, Any]) -> None:
    """Remember those of `options` that say how to reach the Hub."""
    _BY_MODEL.setdefault(model, {}).update({name: options[name] for name in _OPTIONS if options.get(name) is not None})


def hub_access(model: Any) -> dict[str, Any]:
    return dict(_BY_MODEL.get(model, {}))
