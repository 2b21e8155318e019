"""Read text files, and write files and folders that appear whole or not at all."""

import bz2
import codecs
import gzip
import json
import lzma
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_OPENERS: dict[str, Callable[..., IO[str]]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


def reading_codec(encoding: str) -> str:
    """The codec to read this encoding with. For UTF-8 it is the one that skips a byte order mark."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise ValueError(f"Expected an encoding such as utf-8, utf-16 or cp1252, got {encoding!r}.") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


@contextmanager
def open_text(path: Path, encoding: str, newline: str | None = None) -> Iterator[IO[str]]:
    """A text file to read, plain or compressed."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding=reading_codec(encoding), newline=newline) as file:
            yield file
    except UnicodeError as error:
        name = encoding.removesuffix("-sig")
        raise ValueError(f"{path} is not {name} text ({error}). Name its encoding with --encoding.") from error
    except (EOFError, lzma.LZMAError, zlib.error, OSError) as error:
        # gzip and bz2 report bad data as an OSError without a number.
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path} is damaged ({error}). Copy or download it again.") from error


def apply_umask(*paths: Path) -> None:
    """Give these files the mode of any new file in their folder. safetensors writes 0600, whatever the umask."""
    for path in paths:
        # The umask cannot be read without changing it for all threads, but a new file shows it.
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            Path(folder, "new").touch()
            if Path(folder, "new").stat().st_mode != path.stat().st_mode:
                shutil.copymode(Path(folder, "new"), path)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Where to write the file or folder that becomes `path` if all goes well. It replaces a file, but no folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".partial-", dir=path.parent))
    try:
        yield stage / path.name
        apply_umask(*[file for file in stage.rglob("*") if file.is_file()])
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
