"""Repair the typos in text files, standard input, or columns of a table."""

import argparse
import gc
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import transformers
from tqdm import tqdm

from hf_firo.cli.arguments import checked_device
from hf_firo.cli.diff import TextDiff, table_diff
from hf_firo.cli.files import (
    STANDARD_INPUT,
    Bystander,
    encoding_name,
    open_output,
    read_pieces,
    read_words,
    text_writer,
)
from hf_firo.data.tables import is_table, open_table
from hf_firo.data.tables.rewriting import check_output_format, repaired_batches
from hf_firo.engine.settings import NOISES
from hf_firo.engine.streaming import LinePart
from hf_firo.pipeline.denoising import TASK, TextDenoisingPipeline
from hf_firo.pipeline.options import Options
from hf_firo.pipeline.registration import DEFAULT_MODEL
from hf_firo.pipeline.workers import stream_in_workers

_SECONDS_BETWEEN_LOGS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, defaults = parser.add_argument, Options()
    add("files", nargs="*", default=[STANDARD_INPUT], metavar="FILE", help="text files; - or none for standard input")
    add("--column", action="append", metavar="NAME", help="of a CSV, TSV, JSON lines or Parquet file; may be repeated")
    add("--output-column", action="append", metavar="NAME", help="a new column for each --column, which then stays")
    add("--output", type=Path, metavar="FILE", help="where to write (default for plain text: standard output)")
    add("--diff", action="store_true", help="show what would change; only with --output is anything else written")
    add("--workers", type=int, default=1, metavar="N", help="how many processes share the work (default: 1)")
    add("--json", action="store_true", help="write a JSON object with the corrections for each line")
    add("--model", default=DEFAULT_MODEL, help="a model folder or Hub id (default: the built-in English model)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the files and the text written (default: utf-8)")
    add("--noise", choices=NOISES, default=defaults.noise, help="what kind of text this is (default: %(default)s)")
    add("--noise-rate", type=float, help="the share of words expected to be wrong (default: set by --noise)")
    add("--threshold", type=float, help="the lowest score to act on (default: 0.5, less if the noise rate is high)")
    add("--top-k", type=int, metavar="K", help="with --json, add up to K alternatives to each correction")
    add("--vocabulary", action="append", default=[], metavar="FILE", help="a file of your own words; may be repeated")
    add("--ignore", action="append", metavar="REGEX", help="leave matches within a line alone; may be repeated")
    add("--no-protect", dest="protect", action="store_false", help="correct code, markup and addresses too")
    add("--rescorer", metavar="MODEL", help="a masked language model that re-ranks doubtful words: slower, better")
    add("--device", help="where the network runs, such as cuda:0 (default: cpu)")


def _check_flags(arguments: argparse.Namespace) -> None:
    if arguments.top_k and not arguments.json:
        raise ValueError("--top-k adds alternatives to the corrections, which only --json shows. Add --json.")
    if arguments.workers < 1:
        raise ValueError(f"Expected --workers to be at least 1, got {arguments.workers}.")
    if arguments.json and arguments.diff and not arguments.output:
        raise ValueError("--json and --diff would both write to standard output. Drop one, or add --output.")
    if not arguments.column:
        if arguments.output_column:
            raise ValueError("--output-column needs the column that it is made from. Add --column.")
        for name in filter(is_table, arguments.files):
            names = open_table(name, [], encoding=arguments.encoding).names()
            raise ValueError(f"Expected --column for the table {name}, whose columns are {names}. Name those of text.")
        if arguments.output and is_table(arguments.output) and not arguments.json:
            raise ValueError(f"Expected --column, and a table's name as the input, for the output {arguments.output}.")
    elif len(arguments.files) != 1 or arguments.files == [STANDARD_INPUT]:
        raise ValueError(f"Expected one file with --column, since its name gives the format, got {arguments.files}.")
    elif arguments.json:
        raise ValueError("--json is for plain text. To see the corrections of a table, use --diff.")
    elif not arguments.output and not arguments.diff:
        raise ValueError("Expected a place for the repaired table. Add --output FILE, or --diff to only look.")


def _load(arguments: argparse.Namespace) -> TextDenoisingPipeline:
    options = {name: getattr(arguments, name) for name in Options._fields}
    options["vocabulary"] = read_words(arguments.vocabulary, arguments.encoding)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if arguments.model.startswith((".", "/", "~")) and not Path(arguments.model).is_dir():
        raise FileNotFoundError(f"Expected a model folder at {arguments.model}, found none. Check --model.")
    if arguments.device:
        checked_device(arguments.device)
    options |= {"model": arguments.model, "device": arguments.device, "num_workers": arguments.workers}
    return transformers.pipeline(TASK, **options)  # type: ignore[call-overload]


def _as_json(name: str, part: LinePart) -> str:
    record = {"file": name, "line": part.number, "denoised_text": part.denoised_text, "corrections": part.corrections}
    return json.dumps(record) + "\n"


def _lines(denoise: TextDenoisingPipeline, name: str, encoding: str) -> Iterator[list[LinePart]]:
    """If the input breaks off, the lines that the engine still holds come out before the error does."""
    errors: list[ValueError] = []

    def pieces() -> Iterator[str]:
        try:
            yield from read_pieces(name, encoding)
        except ValueError as error:
            errors.append(error)

    yield from stream_in_workers(denoise.engine, pieces(), denoise.workers())
    if errors:
        raise errors[0]


def _repair_text(arguments: argparse.Namespace, show: Callable[[str], None]) -> None:
    # A missing or undecodable file is found before anything is written. Pipes can be read only once.
    for name in arguments.files:
        if name != STANDARD_INPUT and (Path(name).is_file() or Path(name).is_dir() or not Path(name).exists()):
            for _ in read_pieces(name, arguments.encoding):
                pass
    denoise = _load(arguments)
    encoding, line_end, is_open = "utf-8" if arguments.json else arguments.encoding, "\n", False
    with open_output(arguments.output) as file, text_writer(file, encoding) as write:
        for name in arguments.files:
            # A file's last line need not end, but it must not run into the next file's first.
            diff, gap = TextDiff(name), line_end * is_open
            for parts in _lines(denoise, name, arguments.encoding):
                if arguments.diff:
                    show("".join(map(diff.line, parts)))
                if arguments.json:
                    write("".join(_as_json(name, part) for part in parts))
                elif parts and (arguments.output or not arguments.diff):
                    write(gap + "".join(part.denoised_text + part.line_end for part in parts))
                    gap, is_open = "", not parts[-1].line_end
                    line_end = parts[0].line_end or line_end


def _repair_table(arguments: argparse.Namespace, show: Callable[[str], None]) -> None:
    [name] = arguments.files
    table = open_table(name, arguments.column, arguments.output_column, arguments.encoding)
    if arguments.output:
        check_output_format(table, arguments.output)
    denoise = partial(_load(arguments), batch_size=sys.maxsize)
    with ExitStack() as stack:
        # The collector would otherwise spend a tenth of the time on the objects of torch and transformers.
        gc.freeze()
        stack.callback(gc.unfreeze)
        if arguments.output:
            file = stack.enter_context(open_output(arguments.output))
            write = stack.enter_context(table.writer(file, lambda texts: [r["denoised_text"] for r in denoise(texts)]))
        seconds = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGS
        bar = partial(tqdm, disable=True) if arguments.diff else partial(tqdm, file=Bystander(sys.stderr))
        progress = stack.enter_context(bar(total=table.length, unit=f" {table.unit}s", mininterval=seconds))
        for repaired in repaired_batches(table, denoise):
            if arguments.diff:
                show(table_diff(name, table.columns, repaired))
            if arguments.output:
                write(repaired.batch, repaired.cells())
            progress.update(repaired.batch.numbers[-1] - progress.n)


def run(arguments: argparse.Namespace) -> None:
    _check_flags(arguments)
    screen = Bystander(sys.stdout.buffer) if arguments.output else sys.stdout.buffer
    with text_writer(screen, sys.stdout.encoding, "backslashreplace") as show:
        (_repair_table if arguments.column else _repair_text)(arguments, show)
