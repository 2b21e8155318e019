"""Read text files, and write files and folders that appear whole or not at all."""

import bz2
import gzip
import json
import lzma
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_OPENERS: dict[str, Callable[..., IO[str]]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


@contextmanager
def open_text(path: Path, encoding: str, newline: str | None = None) -> Iterator[IO[str]]:
    """A text file to read, plain or compressed."""
    try:
        with _OPENERS.get(path.suffix, open)(path, "rt", encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeError as error:
        raise ValueError(f"{path} is not {encoding} text ({error}). Name its encoding with --encoding.") from error
    except (EOFError, lzma.LZMAError) as error:
        raise ValueError(f"{path} is damaged ({error}). Copy or download it again.") from error


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Where to write the file or folder that becomes `path` if all goes well. It replaces a file, but no folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".partial-", dir=path.parent))
    try:
        yield stage / path.name
        (stage / path.name).replace(path)
    finally:
        shutil.rmtree(stage)


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"Expected JSON in {path}, got: {error}. Restore the file, or make it anew.") from error
