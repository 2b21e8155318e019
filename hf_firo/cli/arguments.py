"""Arguments that several commands take."""

import argparse
import tomllib
from typing import Any

import torch
import transformers

from hf_firo.cli.files import encoding_name


def toml_setting(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise argparse.ArgumentTypeError(f'expected TOML such as seed=2 or name="text", got {text!r}') from None


def checked_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"Cannot use --device {name} ({error}). Try cpu.") from error


def quieten_transformers() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def add_column_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--text-column", action="append", metavar="NAME", help="twice for a pair (default: text, or GLUE's columns)")
    add("--label-column", default="label", metavar="NAME", help="the classifier's names or numbers (default: label)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the file (default: utf-8)")
