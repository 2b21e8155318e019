"""Reading and writing text for the commands."""

import argparse
import codecs
import errno
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

from hf_firo._files import open_file, reading_codec, whole_file
from hf_firo.data.tables.base import MAX_ROW_LENGTH, too_long

STANDARD_INPUT = "-"
_PIECE_LENGTH = 60_000
_ENTRY = re.compile(r"[^,\t\r\n]+")


def encoding_name(name: str) -> str:
    try:
        return reading_codec(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _decoded(file: Any, encoding: str) -> Iterator[str]:
    """All the text that comes before a bad byte, and then the error."""
    decoder = codecs.getincrementaldecoder(encoding)()
    while data := file.read1(_PIECE_LENGTH):
        state = decoder.getstate()
        try:
            yield decoder.decode(data)
        except UnicodeError:
            decoder.setstate(state)
            yield from (decoder.decode(bytes([byte])) for byte in data)
    yield decoder.decode(b"", final=True)


def read_pieces(name: str, encoding: str) -> Iterator[str]:
    """A file's text as it arrives, with its line ends as they are. Only a very long line is cut between pieces."""
    shown = "Standard input" if name == STANDARD_INPUT else name
    rest, line = "", 1
    with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else open_file(Path(name), "rb") as file:
        try:
            for text in _decoded(file, encoding):
                rest += text
                line += text.count("\n")
                end = max(rest.rfind("\n"), rest.rfind("\r")) + 1
                if end := end or (len(rest) if len(rest) >= _PIECE_LENGTH else 0):
                    yield rest[:end]
                    rest = rest[end:]
        except UnicodeError as error:
            raise ValueError(
                f"{shown} is not {encoding.removesuffix('-sig')} text ({getattr(error, 'reason', error)} in line "
                f"{line}). Name its encoding with --encoding, such as cp1252 or utf-16."
            ) from error
        except (EOFError, lzma.LZMAError, zlib.error, OSError) as error:
            raise ValueError(f"Cannot read {shown} ({error}). Copy or download it again.") from error
    if rest:
        yield rest


def read_lines(name: str, encoding: str) -> Iterator[list[str]]:
    """A file's whole lines as they arrive, without their ends."""
    line_ends, number = io.IncrementalNewlineDecoder(None, translate=True), 1
    open_line: list[str] = []
    for piece in chain(read_pieces(name, encoding), [""]):
        first, *others = line_ends.decode(piece, final=not piece).split("\n")
        open_line.append(first)
        if sum(map(len, open_line)) > MAX_ROW_LENGTH:
            raise too_long(name, number)
        if others:
            yield ["".join(open_line), *others[:-1]]
            open_line, number = others[-1:], number + len(others)
    if any(open_line):
        yield ["".join(open_line)]


def read_words(names: Iterable[str], encoding: str) -> list[str]:
    """The entries of vocabulary files. Blanks do not part them, because an entry may be a phrase."""
    entries = (entry for name in names for entry in _ENTRY.findall("".join(read_pieces(name, encoding))))
    return list(filter(None, map(str.strip, entries)))


class Bystander:
    """A stream whose reader may leave, as `head` does, while the work for a file goes on."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, data: Any) -> None:
        try:
            self._stream.write(data)
            self._stream.flush()
        except BrokenPipeError:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def open_output(path: Path | None) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all, or else standard output."""
    try:
        with nullcontext(sys.stdout.buffer) if path is None else whole_file(path) as file:
            yield file
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        loss = "The output is incomplete" if path is None else f"Nothing was written to {path}"
        raise OSError(f"{error.strerror}. {loss}. Free some space, or write to another disk.") from error


@contextmanager
def text_writer(file: Any, encoding: str, errors: str = "strict") -> Iterator[Callable[[str], None]]:
    encoder = codecs.getincrementalencoder(encoding.removesuffix("-sig"))(errors)
    has_written = False

    def write(text: str, final: bool = False) -> None:
        nonlocal has_written
        if has_written := has_written or bool(text):
            file.write(encoder.encode(text, final))
            file.flush()

    try:
        yield write
    finally:
        # An encoding such as ISO-2022-JP holds characters back, and must return to its first state.
        write("", final=True)
