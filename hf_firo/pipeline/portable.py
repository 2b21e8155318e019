"""A denoiser that travels as its name and options, and is loaded once in each process."""

import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from hf_firo import DEFAULT_MODEL, __version__
from hf_firo.engine.corrections import Denoised
from hf_firo.model.folder import CONFIG
from hf_firo.model.locating import HUB_OPTIONS, Source
from hf_firo.pipeline.denoiser import Denoiser
from hf_firo.pipeline.options import CALL_OPTIONS, checked_options

_LOADING_OPTIONS = (*HUB_OPTIONS, "device", "rescorer", "batch_size", "num_workers")
_LOADING_LOCK = threading.Lock()


@lru_cache(maxsize=64)
def _file_digest(path: Path, *stamp: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _folder_digest(folder: str) -> str:
    files = [(path, path.stat()) for path in sorted(Path(folder).iterdir()) if path.is_file()]
    digests = (_file_digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _name(option: str, value: Any) -> str:
    """A Hub id, or a path that holds in a process with another working folder."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"Expected {option} to be a folder or a Hub id, got {type(value).__name__}. Save it first.")
    return str(Path(value).resolve()) if Path(value).is_dir() else os.fspath(value)


@lru_cache(maxsize=2)
def _load(model: str | None, options: tuple[tuple[str, Any], ...], identity: tuple[str, ...]) -> Denoiser:
    return Denoiser(model, **dict(options))


class PortableDenoiser:
    """Its pickle is the same for as long as its results are, which is what `datasets` takes for a fingerprint."""

    def __init__(self, model: str | os.PathLike | None = None, **options: Any) -> None:
        loading = {name: value for name in _LOADING_OPTIONS if (value := options.pop(name, None)) is not None}
        if isinstance(options.get("vocabulary"), set | frozenset):
            options["vocabulary"] = sorted(options["vocabulary"], key=str)
        of_call = {name: options.pop(name) for name in CALL_OPTIONS if name in options}
        self.options = dict(sorted((checked_options(options) | of_call).items()))
        model = _name("model", DEFAULT_MODEL if model is None else model)
        if not Path(model).is_dir():
            # So all workers load the same commit.
            source = Source(model, CONFIG, **{key: loading[key] for key in HUB_OPTIONS if key in loading})
            loading["revision"] = source.folder.name
        if "rescorer" in loading:
            loading["rescorer"] = _name("rescorer", loading["rescorer"])
        folders = [name for name in (model, loading.get("rescorer")) if name and Path(name).is_dir()]
        self._identity = (__version__, *map(_folder_digest, folders))
        # The built-in model may have another path on a worker's machine.
        self._model = None if model == _name("model", DEFAULT_MODEL) else model
        self._loading = tuple(sorted(loading.items()))

    def __call__(self, texts: list[str]) -> list[Denoised]:
        with _LOADING_LOCK:
            denoise = _load(self._model, self._loading, self._identity)
        return denoise(texts, **self.options)
