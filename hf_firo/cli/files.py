"""Reading text for the commands."""

import argparse
import codecs
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from hf_firo.engine.text.sections import SECTION_LENGTH

STANDARD_INPUT = "-"


def encoding_name(name: str) -> str:
    """The codec to read with. For UTF-8 it is the one that skips a byte order mark."""
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(
            f"expected an encoding such as utf-8, utf-16 or cp1252, got {name!r}"
        ) from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def read_pieces(name: str, encoding: str) -> Iterator[str]:
    """A file's text in pieces, each as soon as it arrives, with its line ends as they are."""
    file: Any
    with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else Path(name).open("rb") as file:
        try:
            yield from codecs.iterdecode(iter(lambda: file.read1(SECTION_LENGTH), b""), encoding)
        except UnicodeError as error:
            raise ValueError(
                f"{'Standard input' if name == STANDARD_INPUT else name} is not {encoding.removesuffix('-sig')} text "
                f"({getattr(error, 'reason', error)}). Name its encoding with --encoding, such as cp1252 or utf-16."
            ) from error


def read_words(names: Iterable[str], encoding: str) -> list[str]:
    return [word for name in names for word in "".join(read_pieces(name, encoding)).split()]
