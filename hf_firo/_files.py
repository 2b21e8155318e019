"""Read text files, and write files and folders that appear whole or not at all."""

import bz2
import codecs
import gzip
import json
import lzma
import os
import shutil
import signal
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

# gzip's level is that of its command. Python's default takes several times as long, for 1% less.
_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# Each with the process that made it, because a fork inherits them.
_scratch_folders: dict[Path, int] = {}


def format_suffix(path: Path) -> str:
    """`.csv` for both `A.CSV` and `a.csv.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def open_file(path: Path, mode: str, **options: Any) -> Any:
    """Compressed as its name says."""
    return _OPENERS.get(path.suffix.lower(), open)(path, mode, **options)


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
    try:
        with open_file(path, "rt", encoding=reading_codec(encoding), newline=newline) as file:
            yield file
    except UnicodeError as error:
        name = encoding.removesuffix("-sig")
        raise ValueError(f"{path} is not {name} text ({error}). Name its encoding with --encoding.") from error
    except (EOFError, lzma.LZMAError, zlib.error, OSError) as error:
        # gzip and bz2 report bad data as an OSError without a number.
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path} is damaged ({error}). Copy or download it again.") from error


def _remove_scratch_and_end(number: int, _: object) -> None:
    for folder, process in list(_scratch_folders.items()):
        if process == os.getpid():
            shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder that also goes when a signal ends the process. A program's own handler stays in charge."""
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    folder = Path(tempfile.mkdtemp(prefix=".partial-", dir=parent))
    _scratch_folders[folder] = os.getpid()
    try:
        for number in unhandled:
            signal.signal(number, _remove_scratch_and_end)
        yield folder
    finally:
        try:
            shutil.rmtree(folder)
        finally:
            del _scratch_folders[folder]
            for number in unhandled:
                if signal.getsignal(number) is _remove_scratch_and_end:
                    signal.signal(number, signal.SIG_DFL)


def apply_umask(*paths: Path) -> None:
    """Give these files the mode of any new file in their folder. safetensors writes 0600, whatever the umask."""
    for path in paths:
        # The umask cannot be read without changing it for all threads, but a new file shows it.
        with scratch_folder(path.parent) as folder:
            (folder / "new").touch()
            if (folder / "new").stat().st_mode != path.stat().st_mode:
                shutil.copymode(folder / "new", path)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Where to write the file or folder that becomes `path` if all goes well. It replaces a file, but no folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as stage:
        yield stage / path.name
        apply_umask(*[file for file in stage.rglob("*") if file.is_file()])
        (stage / path.name).replace(path)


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


def check_unused(output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise FileExistsError(f"Expected a new or empty output folder, but {output} is in use. Name another.")


def working_folder(output: Path, command: str, *marks: str) -> Path:
    """Where a run keeps its state. It is deleted in the end, so one that has none of a run's `marks` is refused."""
    work = output.with_name(f"{output.name}.partial")
    if work.is_symlink() or (work.exists() and not any((work / mark).is_file() for mark in marks)):
        raise FileExistsError(
            f"The run would keep its state in {work}, which exists and is not from `{command}`. "
            "Move it, or name another output folder."
        )
    return work
