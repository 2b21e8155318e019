"""The options that a pipeline was made with, such as `aggregation_strategy`. Its own `save_pretrained` drops them."""

import sys
import warnings
from collections.abc import Mapping
from enum import Enum
from typing import Any

from transformers import GenerationConfig, Pipeline

# transformers offers no public way to them. Its versions keep the options of generation in one of the last two.
_ATTRIBUTES = (
    "_preprocess_params",
    "_forward_params",
    "_postprocess_params",
    "_batch_size",
    "_generate_kwargs",
    "generation_config",
)
# With these, a folder could have `generate` run code from the Hub.
_UNSAFE = {"trust_remote_code", "custom_generate"}


def _is_storable(name: str, value: Any) -> bool:
    parts = value if isinstance(value, list | tuple | set) else [value]
    plain = str | int | float | Enum | Mapping | GenerationConfig | list | tuple | None
    if name not in _UNSAFE and all(isinstance(part, plain) for part in parts):
        return True
    warnings.warn(f"The pipeline's option {name} cannot be saved. Give it again after loading.", stacklevel=2)
    return False


def _encoded(value: Any) -> Any:
    if isinstance(value, Enum):
        return {"$enum": [type(value).__module__, type(value).__name__, value.name]}
    if isinstance(value, GenerationConfig):
        return {"$generation": _encoded(value.to_diff_dict())}
    if isinstance(value, Mapping):
        return {name: _encoded(item) for name, item in value.items() if _is_storable(name, item)}
    return list(map(_encoded, value)) if isinstance(value, list | tuple | set) else value


def _decoded(value: Any) -> Any:
    if not isinstance(value, dict):
        return list(map(_decoded, value)) if isinstance(value, list) else value
    if unsafe := sorted(_UNSAFE & value.keys()):
        raise ValueError(f"A saved guard may not set {unsafe[0]}. Remove it from guard.json.")
    if "$enum" in value:
        module, name, member = value["$enum"]
        kind = vars(sys.modules[module])[name]
        if not issubclass(kind, Enum):
            raise TypeError(f"{name} is not an enumeration")
        return kind[member]
    if "$generation" in value:
        return GenerationConfig(**_decoded(value["$generation"]))
    return {name: _decoded(item) for name, item in value.items()}


def pipeline_state(pipeline: Pipeline) -> dict[str, Any]:
    return _encoded({name: value for name in _ATTRIBUTES if (value := vars(pipeline).get(name))})


def restore_state(pipeline: Pipeline, state: dict[str, Any]) -> None:
    for name, value in _decoded(state).items():
        if name in _ATTRIBUTES and name in vars(pipeline):
            setattr(pipeline, name, value)
        else:
            warnings.warn(f"This version of transformers has no place for the saved {name}: {value}.", stacklevel=3)
