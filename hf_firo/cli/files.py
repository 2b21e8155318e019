"""Reading and writing text for the commands."""

import argparse
import codecs
import errno
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from hf_firo._files import reading_codec
from hf_firo.data.tables.compression import open_bytes, whole_file
from hf_firo.engine.text.sections import SECTION_LENGTH

STANDARD_INPUT = "-"
_ENTRY = re.compile(r"[^,\t\r\n]+")


def encoding_name(name: str) -> str:
    try:
        return reading_codec(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _decoded(file: Any, encoding: str) -> Iterator[str]:
    """All the text that comes before a bad byte, and then the error."""
    decoder = codecs.getincrementaldecoder(encoding)()
    while data := file.read1(SECTION_LENGTH):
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
    with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else open_bytes(Path(name), "rb") as file:
        try:
            for text in _decoded(file, encoding):
                rest += text
                line += text.count("\n")
                end = max(rest.rfind("\n"), rest.rfind("\r")) + 1
                if end := end or (len(rest) if len(rest) >= SECTION_LENGTH else 0):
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


def read_words(names: Iterable[str], encoding: str) -> list[str]:
    """The entries of vocabulary files. Blanks do not part them, because an entry may be a phrase."""
    entries = (entry for name in names for entry in _ENTRY.findall("".join(read_pieces(name, encoding))))
    return list(filter(None, map(str.strip, entries)))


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
def text_writer(path: Path | None, encoding: str, errors: str = "strict") -> Iterator[Callable[[str], None]]:
    encoder = codecs.getincrementalencoder(encoding.removesuffix("-sig"))(errors)
    has_written = False

    def write(text: str, final: bool = False) -> None:
        nonlocal has_written
        if has_written := has_written or bool(text):
            file.write(encoder.encode(text, final))
            file.flush()

    with open_output(path) as file:
        try:
            yield write
        finally:
            # An encoding such as ISO-2022-JP holds characters back, and must return to its first state.
            write("", final=True)
