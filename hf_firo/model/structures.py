"""Search structures are built once for each model, and then mapped from a cache, so that processes share them."""

import shutil
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from hf_firo import _cache
from hf_firo.engine.clusters.vocabulary import Derive, build_now
from hf_firo.model.damage import checksum
from hf_firo.model.tensor_files import read_tensors

_PREFIX = "structures-"
# Those of a smaller vocabulary are built in a few hundredths of a second.
_MIN_WORDS = 20_000
_MODELS_KEPT = 4


def _checksums(arrays: Sequence[np.ndarray]) -> dict[str, str]:
    return {"checksums": " ".join(f"{array.dtype}{array.shape}{checksum(array)}" for array in arrays)}


def _mapped(path: Path) -> Sequence[np.ndarray] | None:
    """Compiled code checks no bounds, so a file is used only if it holds what was written."""
    with suppress(OSError, ValueError, KeyError):
        by_place, metadata = read_tensors(path, mapped=True)
        arrays = [by_place[str(place)] for place in range(len(by_place))]
        if metadata == _checksums(arrays):
            return arrays
    return None


def _write(arrays: Sequence[np.ndarray], path: Path) -> None:
    # They hold the model's words, which may be private.
    path.chmod(0o600)
    try:
        save_file({str(place): array for place, array in enumerate(arrays)}, path, _checksums(arrays))
    except SafetensorError as error:
        raise OSError(error) from error


def _forget_older(folder: Path) -> None:
    with suppress(OSError):
        for old in sorted(folder.glob(f"{_PREFIX}*"), key=lambda path: path.stat().st_mtime)[:-_MODELS_KEPT]:
            shutil.rmtree(old)


@dataclass(frozen=True)
class _Structures:
    key: str

    def __call__(self, name: str, build: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
        name = f"{_PREFIX}{self.key}/{name}.safetensors"
        for path in _cache.copies(name, name):
            if arrays := _mapped(path):
                return arrays
        arrays = [np.ascontiguousarray(array) for array in build()]
        if not (kept := _cache.keep(name, partial(_write, arrays))):
            return arrays
        _forget_older(kept.parents[1])
        return _mapped(kept) or arrays


@cache
def _code() -> str:
    files = [*sorted((_cache.PACKAGE / "engine").rglob("*.py")), _cache.PACKAGE / "model" / "conversion.py"]
    return _cache.digest(unicodedata.unidata_version, *(checksum(file.read_bytes()) for file in files))


def cached_structures(checksums: Mapping[str, str], tables: Mapping[str, np.ndarray], settings: Any) -> Derive:
    """For the lexicon with these checksums. All that bounds an index is in the key in full."""
    if len(tables["flags"]) < _MIN_WORDS:
        return build_now
    shapes = sorted((name, table.shape) for name, table in tables.items())
    return _Structures(_cache.digest(_code(), sorted(checksums.items()), shapes, settings))
