"""Teach a model the words, phrases and typos of your own text."""

import argparse
import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hf_firo import DEFAULT_MODEL
from hf_firo.adaptation.adapting import MIN_COUNT, adapt
from hf_firo.adaptation.sources import file_pairs, file_texts
from hf_firo.adaptation.word_table import FILE_NAME, TYPO, WORD
from hf_firo.cli.arguments import quieten_transformers
from hf_firo.cli.files import encoding_name
from hf_firo.data.tables import is_table
from hf_firo.model.training_report import ADAPTATION_MEASURES
from hf_firo.training.sources import dataset_texts, files

_EXAMPLES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="*", metavar="FILE", help="text files, or CSV, TSV, JSON lines or Parquet; may be compressed")
    add("--output", type=Path, required=True, metavar="FOLDER", help="the new model's folder")
    add("--model", default=DEFAULT_MODEL, help="the model folder or Hub id to start from (default: the built-in one)")
    add("--column", "--text-column", metavar="NAME", help="the column of text in a table or data set (default: text)")
    add("--dataset", metavar="NAME", help="read this data set of the `datasets` library instead of files")
    add("--dataset-config", metavar="NAME", help="the data set's configuration")
    add("--split", default="train", help="the data set's split (default: train)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the text and the pairs (default: utf-8)")
    add("--pairs", action="append", metavar="FILE", help="a table with the columns noisy and clean; may be repeated")
    add("--words", type=Path, metavar="FILE", help=f"a corrected copy of an earlier run's {FILE_NAME}")
    add("--reviewed", type=Path, metavar="FILE", help="a marked review file, whose verdicts the model keeps")
    add("--min-count", type=int, default=MIN_COUNT, metavar="N", help="texts needed for a word (default: %(default)s)")
    add("--no-progress", dest="progress", action="store_false", help="show no progress bars")


def _texts(arguments: argparse.Namespace) -> Iterable[str]:
    if bool(arguments.corpus) == bool(arguments.dataset) and (arguments.corpus or not arguments.pairs):
        raise ValueError("Expected either files or a data set to adapt to. Give FILE arguments or --dataset.")
    if arguments.dataset:
        return dataset_texts(arguments.dataset, arguments.dataset_config, arguments.split, arguments.column or "text")
    paths = files(arguments.corpus)
    if arguments.column and not any(map(is_table, paths)):
        raise ValueError(
            f"Expected a table to go with --column, got {arguments.corpus}. "
            "A table's name ends in .csv, .tsv, .jsonl or .parquet: rename the file, or leave out --column."
        )
    return file_texts(paths, arguments.column or "text", arguments.encoding)


def _print_summary(facts: Mapping[str, Any], table: Path) -> None:
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    words = [row["word"] for row in rows if row["kind"] == WORD]
    typos = [f"{row['word']} -> {row['correction']}" for row in rows if row["kind"] == TYPO]
    print(f"Read {facts['corpus_words']:,} words.")
    for title, examples in (("New words", words), ("Taken for typos", typos)):
        print(f"\n{title}: {len(examples):,}")
        if examples:
            print("  " + ", ".join(examples[:_EXAMPLES]) + ", ..." * (len(examples) > _EXAMPLES))
    if figures := facts["held_out"]:
        print(f"\n{'On held-out text':42}{'before':>8}{'after':>8}")
        for name, before in figures["before"].items():
            print(f"{ADAPTATION_MEASURES[name]:42}{before:8.1f}{figures['after'][name]:8.1f}")
    else:
        print("\nThere is too little text for held-out figures.")
    print(f"\nAll are listed in {table}. To overrule any, correct a copy and give it with --words.")


def run(arguments: argparse.Namespace) -> None:
    quieten_transformers()
    pairs = file_pairs(files(arguments.pairs), arguments.encoding) if arguments.pairs else None
    options = {name: getattr(arguments, name) for name in ("model", "words", "reviewed", "min_count", "progress")}
    denoise = adapt(_texts(arguments), arguments.output, pairs=pairs, **options)
    _print_summary(denoise.training_report()["adaptations"][-1], arguments.output / FILE_NAME)
