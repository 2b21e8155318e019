"""Repair the typos in text files, standard input, or columns of a table."""

import argparse
from pathlib import Path

from hf_firo.cli.files import STANDARD_INPUT, encoding_name
from hf_firo.cli.repairing import Job
from hf_firo.data.offsets import OFFSET_UNITS
from hf_firo.data.tables import is_table, open_table
from hf_firo.engine.settings import NOISES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=[STANDARD_INPUT], metavar="FILE", help="text files; - or none for standard input")
    add("--column", action="append", metavar="NAME", help="of a CSV, TSV, JSON lines or Parquet file; may be repeated")
    add("--output-column", action="append", metavar="NAME", help="a new column for each --column, which then stays")
    add("--format", choices=["jsonl"], help="answer each line at once, as a JSON record whose --column is repaired")
    add("--output", type=Path, metavar="FILE", help="where to write (default for plain text: standard output)")
    add("--diff", action="store_true", help="show what would change; only with --output is the text written too")
    add("--review", type=Path, metavar="FILE", help="list each distinct change in a CSV file, for you to mark")
    add("--reviewed", type=Path, metavar="FILE", help="obey the marks in such a file")
    add("--workers", type=int, default=1, metavar="N", help="how many processes share the work (default: 1)")
    add("--json", action="store_true", help="write a JSON object with the corrections for each line or cell")
    add("--inspect", action="store_true", default=None, help="as --json, with findings of tampering and a suspicion")
    add("--offset-unit", choices=OFFSET_UNITS, default=OFFSET_UNITS[0], help="what --json counts (default: character)")
    add("--model", help="a model folder or Hub id (default: the built-in English model)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the files and the text written (default: utf-8)")
    add("--noise", choices=NOISES, help="what kind of text this is (default: human, or as saved with the model)")
    add("--noise-rate", type=float, help="the share of words expected to be wrong (default: set by --noise)")
    add("--threshold", type=float, help="the lowest score to act on (default: set by --noise)")
    add("--top-k", type=int, metavar="K", help="with --json, add up to K alternatives to each correction")
    add("--vocabulary", action="append", metavar="FILE", help="a file of your own words; may be repeated")
    add("--ignore", action="append", metavar="REGEX", help="leave matches within a line alone; may be repeated")
    add("--no-protect", dest="protect", action="store_false", default=None, help="correct code and addresses too")
    add("--rescorer", metavar="MODEL", help="a masked language model that re-ranks doubtful words: slower, better")
    add("--device", help="where the network runs, such as cuda:0 (default: cpu)")


def _check_text(given: argparse.Namespace) -> None:
    if given.output_column:
        raise ValueError("--output-column needs the column that it is made from. Add --column.")
    for name in filter(is_table, given.files):
        names = open_table(name, [], encoding=given.encoding).names()
        raise ValueError(f"Expected --column for the table {name}, whose columns are {names}. Name those of text.")
    if given.output and is_table(given.output) and not given.json:
        raise ValueError(f"Expected --column, and a table's name as the input, for the output {given.output}.")


def _check_table(given: argparse.Namespace) -> None:
    if len(given.files) != 1 or given.files == [STANDARD_INPUT]:
        raise ValueError(
            f"Expected one file with --column, since its name gives the format, got {given.files}. "
            "For JSON records on standard input, add --format jsonl."
        )
    if not (given.output or given.diff or given.json or given.review):
        raise ValueError("Expected a place for the repaired table. Add --output FILE, or --diff to only look.")


def _check_requests(given: argparse.Namespace) -> None:
    if not given.column:
        raise ValueError("--format jsonl needs the key that holds the text. Add --column.")
    if given.output or given.diff or given.review or given.workers > 1 or given.encoding != "utf-8-sig":
        raise ValueError(
            "--format jsonl answers one record at a time, in UTF-8, on standard output. For --output, --diff, "
            "--review, --workers or --encoding, leave it out and name a .jsonl file."
        )


def run(given: argparse.Namespace) -> None:
    given.json = given.json or bool(given.inspect)
    if (given.top_k or given.offset_unit != OFFSET_UNITS[0]) and not given.json:
        raise ValueError("--top-k and --offset-unit change the corrections, which only --json shows. Add --json.")
    if given.workers < 1:
        raise ValueError(f"Expected --workers to be at least 1, got {given.workers}.")
    if given.json and given.diff and (given.column or not given.output):
        raise ValueError("--json and --diff would both write to standard output. Drop one.")
    if given.output and given.output.resolve() in [path.resolve() for path in (given.review, given.reviewed) if path]:
        raise ValueError(f"Expected the output and the review in two files, got {given.output} for both.")
    if given.format:
        check, work = _check_requests, Job.answer_requests
    else:
        check, work = (_check_table, Job.repair_table) if given.column else (_check_text, Job.repair_text)
    check(given)
    with Job(given) as job:
        work(job)
