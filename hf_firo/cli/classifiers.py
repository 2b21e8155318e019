"""The classifier, its guard and its texts, as `firo audit` and `firo certify` take them."""

import argparse
from pathlib import Path
from typing import Any

import transformers

from hf_firo.certification.examples import read_examples
from hf_firo.certification.loading import load_model
from hf_firo.certification.targets import Target
from hf_firo.cli.arguments import checked_device
from hf_firo.cli.files import encoding_name, read_words
from hf_firo.engine.settings import NOISES
from hf_firo.guarding.base import Guard
from hf_firo.guarding.classifiers import Texts
from hf_firo.guarding.guards import guard


def add_classifier_arguments(parser: argparse.ArgumentParser, denoiser_help: str = "") -> None:
    add = parser.add_argument
    add("--classifier", required=True, metavar="MODEL", help="a text classifier or a saved guard: a folder or Hub id")
    add(
        "--text-column", "--column", action="append", metavar="NAME", help="twice for a pair (default: text, or GLUE's)"
    )
    add("--label-column", metavar="NAME", help="the classifier's names or numbers (default: label, if there is one)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the file (default: utf-8)")
    add("--denoiser", metavar="MODEL", help=f"a model folder or Hub id{denoiser_help} (default: the built-in)")
    add("--noise", choices=NOISES, help="the kind of text that the denoiser expects (default: attack)")
    add("--noise-rate", type=float, help="the share of wrong words that it expects (default: that of --noise)")
    add("--threshold", type=float, help="of the denoiser")
    add("--vocabulary", action="append", default=[], metavar="FILE", help="a file of your own words; may be repeated")
    add("--no-protect", dest="protect", action="store_false", default=None, help="also repair what looks like code")
    add("--device", help="of the classifier, such as cpu or cuda:0 (default: a GPU if there is one)")


def load_defended(arguments: argparse.Namespace) -> Any:
    """A saved guard as it is, or a classifier behind the guard that the flags describe."""
    options = {name: getattr(arguments, name) for name in ("noise", "noise_rate", "threshold", "protect")}
    options |= {"vocabulary": read_words(arguments.vocabulary, arguments.encoding) or None, "model": arguments.denoiser}
    options = {name: value for name, value in options.items() if value is not None}
    transformers.logging.disable_progress_bar()
    model = load_model(arguments.classifier, checked_device(arguments.device) if arguments.device else None)
    if options == {"model": "none"}:
        return model.unguarded if isinstance(model, Guard) else model
    if options and (isinstance(model, Guard) or arguments.denoiser == "none"):
        reason = "--denoiser none" if arguments.denoiser == "none" else "a saved guard, which has its own"
        raise ValueError(f"Expected no settings of the denoiser with {reason}. Leave them out.")
    options.setdefault("noise", "attack")
    return model if isinstance(model, Guard) else guard(model, **options)


def read_file(path: Path, target: Target, arguments: argparse.Namespace) -> tuple[list[Texts], list[Any] | None]:
    return read_examples(path, target, arguments.text_column, arguments.label_column, arguments.encoding)
