"""Arguments that several commands take."""

import argparse
import tomllib
from typing import Any

import torch
import transformers

from hf_firo.cli.files import encoding_name
from hf_firo.data.labelled_files import Example, read_labelled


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


def load_classifier(name: str, device: torch.device | None) -> Any:
    """A text-classification pipeline. A model without a trained head would answer at random, so it is refused."""
    model, info = transformers.AutoModelForSequenceClassification.from_pretrained(name, output_loading_info=True)
    if info["missing_keys"] or model.config.num_labels < 2:
        lack = f"lacks the weights {sorted(info['missing_keys'])[:2]}" if info["missing_keys"] else "gives one score"
        raise ValueError(f"Expected a fine-tuned classifier with two or more classes, but {name} {lack}.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, device=device)


def add_column_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--text-column", action="append", metavar="NAME", help="twice for a pair (default: text, or GLUE's columns)")
    add("--label-column", default="label", metavar="NAME", help="the classifier's names or numbers (default: label)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the file (default: utf-8)")


def read_examples(arguments: argparse.Namespace, classifier: Any) -> list[Example]:
    classes = classifier.model.config.id2label
    return read_labelled(arguments.data, classes, arguments.text_column, arguments.label_column, arguments.encoding)
