"""Files that are compressed as their names say."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

# gzip's level is that of its command. Python's default takes several times as long, for 1% less.
_OPENERS: dict[str, Callable[..., IO[bytes]]] = {
    ".gz": partial(gzip.open, compresslevel=6),  # type: ignore[dict-item]
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def open_bytes(path: Path, mode: str) -> IO[bytes]:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode)


def format_suffix(path: Path) -> str:
    """`.csv` for both `A.CSV` and `a.csv.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()
