"""Register the model and the task as soon as the program has imported transformers, and no sooner."""

import importlib
import sys
from functools import partial
from types import ModuleType

from wrapt import register_post_import_hook

_REGISTRATION = "hf_firo.pipeline.registration"
# The registration imports these. Any of them may be what sets off the import of transformers, and is then half made.
_NEEDED = (
    "transformers",
    *(f"hf_firo.model.{name}" for name in ("configuration", "layers", "network", "scoring", "tokenizer")),
    "hf_firo.pipeline.denoising",
)
_imported: set[str] = set()


def _note_import(name: str, _: ModuleType) -> None:
    _imported.add(name)
    if _REGISTRATION not in sys.modules and all(other in _imported for other in _NEEDED if other in sys.modules):
        importlib.import_module(_REGISTRATION)


def register_with_transformers() -> None:
    for name in reversed(_NEEDED):
        register_post_import_hook(partial(_note_import, name), name)
