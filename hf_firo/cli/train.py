"""Train a model on text files or a data set. After an interruption, the same command goes on where it stopped."""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from hf_firo.cli.arguments import toml_setting
from hf_firo.cli.files import encoding_name
from hf_firo.training.recipe import Recipe, load_recipe, model_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="*", metavar="FILE", help="correct text, plain or compressed (.gz, .bz2, .xz)")
    add("--output", type=Path, required=True, metavar="FOLDER", help="the new model's folder")
    add("--language", metavar="CODE", help="such as de: take words, frequencies and usual slips from wordfreq")
    add("--recipe", help="a TOML file of settings, or a built-in recipe: english, paper")
    add("--data", type=Path, metavar="FOLDER", help="what {data} stands for in the recipe's paths")
    add("--dataset", metavar="NAME", help="train on this data set of the `datasets` library instead of files")
    add("--dataset-config", metavar="NAME", help="the data set's configuration")
    add("--split", help="the data set's split (default: train)")
    add("--text-column", metavar="NAME", help="the data set's column of text (default: text)")
    add("--encoding", type=encoding_name, help="of all text files (default: utf-8)")
    for flag, name, what in (
        ("--word-list", "word_lists", "right words"),
        ("--word-frequencies", "word_frequencies", "rows of a word and its count, or wordfreq:LANGUAGE"),
        ("--misspellings", "misspellings", "rows of a misspelling and its correction"),
    ):
        add(flag, dest=name, action="append", metavar="FILE", help=f"{what}; may be repeated")
    add("--epochs", type=float, help="passes over the corpus with noise")
    add("--seed", type=int)
    add("--set", type=toml_setting, action="append", default=[], metavar="KEY=VALUE", help="any other setting, in TOML")
    add("--cpu", action="store_true", help="train on the CPU even if there is a GPU")


def run(arguments: argparse.Namespace) -> None:
    # Imported here so that the other commands do not wait for accelerate.
    from hf_firo.training.trainer import train

    given = {setting.name: getattr(arguments, setting.name, None) for setting in fields(Recipe)}
    overrides = {name: value for name, value in given.items() if value not in (None, [])}
    for setting in arguments.set:
        overrides |= setting | {"model": model_settings(overrides, setting)}
    if report := train(load_recipe(arguments.recipe, arguments.data, **overrides), arguments.output, arguments.cpu):
        print(json.dumps(report, indent=2))
