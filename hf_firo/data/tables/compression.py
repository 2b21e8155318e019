"""Files that are compressed as their names say."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from hf_firo._files import staged

# gzip's level is that of its command. Python's default takes several times as long, for 1% less.
_OPENERS: dict[str, Callable[..., IO[bytes]]] = {
    ".gz": partial(gzip.open, compresslevel=6),  # type: ignore[dict-item]
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def open_bytes(path: Path, mode: str) -> IO[bytes]:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode)


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file, compressed as its name says, that appears only if all goes well. It may replace the input."""
    if path.exists() and not path.is_file():
        raise ValueError(f"Expected the output to be a file, but {path} is a folder or a device. Name a file.")
    with staged(path.resolve()) as draft:
        with _OPENERS.get(path.suffix.lower(), open)(draft, "wb") as file:
            yield file
        mode = path.stat().st_mode if path.exists() else None
    if mode is not None:
        path.chmod(mode)


def format_suffix(path: Path) -> str:
    """`.csv` for both `A.CSV` and `a.csv.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()
