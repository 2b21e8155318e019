"""Fine-tune a classifier on what gets past the denoiser. After an interruption, the same command goes on."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from accelerate import PartialState

from hf_firo.certification.targets import Target
from hf_firo.cli.arguments import toml_setting
from hf_firo.cli.classifiers import add_classifier_arguments, load_defended, read_file
from hf_firo.hardening.card import summary
from hf_firo.hardening.hardening import harden, training_device
from hf_firo.hardening.settings import ATTACKS, Settings
from hf_firo.training.sources import dataset_texts, files
from hf_firo.training.validation import reject_unknown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="*", metavar="FILE", help="tables of texts, with or without labels, or .txt files of lines")
    add("--output", "-o", type=Path, required=True, metavar="FOLDER", help="for the hardened model and its guard")
    add_classifier_arguments(parser)
    add("--dataset", metavar="NAME", help="read the texts of this data set of the `datasets` library instead of files")
    add("--dataset-config", metavar="NAME", help="the data set's configuration")
    add("--split", default="train", help="the data set's split (default: train)")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help=f"for preparing and training (default: {Settings.time_limit:g})",
    )
    add(
        "--attacks",
        nargs="+",
        metavar="NAME",
        help=f"some of {', '.join(ATTACKS)}, or kinds of disguise (default: all)",
    )
    add("--mask", action=argparse.BooleanOptionalAction, help="hide unsure repairs from it (default: if that helps)")
    add("--seed", type=int)
    add("--set", type=toml_setting, action="append", default=[], metavar="KEY=VALUE", help="any other setting, in TOML")
    add("--held-out", type=Path, metavar="FILE", help="texts to measure on (default: a tenth, and at most 1,000)")
    add("--report", type=Path, metavar="PAGE", help="an HTML file for the figures and for flipped examples")
    add("--report-limit", type=float, default=240, metavar="SECONDS", help="for the measuring (default: %(default)s)")
    add("--no-progress", dest="progress", action="store_false", help="show no progress bars")


def _texts(arguments: argparse.Namespace, target: Target) -> tuple[Sequence[Any], list[Any] | None]:
    if arguments.dataset:
        [column, *others] = arguments.text_column or ["text"]
        if others or arguments.label_column:
            raise ValueError("Expected one column and no labels with --dataset. Save it as a table, and name that.")
        return list(dataset_texts(arguments.dataset, arguments.dataset_config, arguments.split, column)), None
    read = [read_file(path, target, arguments) for path in files(arguments.corpus)]
    if len({labels is None for _, labels in read}) > 1:
        raise ValueError("Expected labels in all files or in none, got some. Remove them: they are not needed.")
    labels = [label for _, own in read for label in own or ()]
    return [text for own, _ in read for text in own], labels or None


def run(arguments: argparse.Namespace) -> None:
    if bool(arguments.corpus) == bool(arguments.dataset):
        raise ValueError("Expected either files or a data set to train on. Give FILE arguments or --dataset.")
    if arguments.denoiser == "none":
        raise ValueError("Expected a denoiser to harden the classifier behind, got none. Leave out --denoiser.")
    names = {setting.name for setting in fields(Settings)}
    settings = {name: value for one in arguments.set for name, value in one.items()}
    reject_unknown(settings, names)
    settings |= {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
    Settings(**settings)
    arguments.device = training_device(arguments.device)
    guarded = load_defended(arguments)
    target = Target.of(guarded)
    texts, settings["labels"] = _texts(arguments, target)
    if arguments.held_out:
        settings["held_out"], settings["held_out_labels"] = read_file(arguments.held_out, target, arguments)
    settings |= {name: getattr(arguments, name) for name in ("report", "report_limit", "progress")}
    harden(guarded, texts, arguments.output, **settings)
    if PartialState().is_main_process and not arguments.progress:
        print(summary(arguments.output))
    PartialState().destroy_process_group()
