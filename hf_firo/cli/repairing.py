"""The jobs of `firo denoise`: plain text, a table, and a pipe of requests. Each imports only what it needs."""

import argparse
import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from itertools import count, tee
from pathlib import Path
from typing import TYPE_CHECKING

from hf_firo._files import format_suffix, open_file
from hf_firo.cli.diff import diff_line
from hf_firo.cli.files import STANDARD_INPUT, Bystander, open_output, read_lines, read_pieces, read_words, text_writer
from hf_firo.cli.passages import LinePassages, Passage, add_to_review, as_json
from hf_firo.data.tables.base import as_text
from hf_firo.data.tables.formats import FORMATS, checked_targets, open_table

if TYPE_CHECKING:
    from hf_firo.engine.streaming import LinePart
    from hf_firo.pipeline.denoiser import Denoiser

_OPTIONS = ("noise", "noise_rate", "threshold", "top_k", "ignore", "protect", "rescorer", "reviewed", "inspect")
_SECONDS_BETWEEN_LOGS = 30


class Job(ExitStack):
    """One run. Its files appear when it ends well."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__()
        self._given, self._sheet = arguments, None
        if arguments.review:
            from hf_firo.review.sheet import ReviewSheet

            self._sheet = ReviewSheet(arguments.review, arguments.reviewed)
        self._screen = Bystander(sys.stdout.buffer) if arguments.output or arguments.review else sys.stdout.buffer

    def _load(self) -> "Denoiser":
        given = self._given
        # An option that is left out keeps the value that was saved with the model.
        options = {name: value for name in _OPTIONS if (value := getattr(given, name)) is not None}
        if given.vocabulary:
            options["vocabulary"] = read_words(given.vocabulary, given.encoding)
        if given.model and given.model.startswith((".", "/", "~")) and not Path(given.model).expanduser().is_dir():
            raise FileNotFoundError(f"Expected a model folder at {given.model}, found none. Check --model.")
        if given.rescorer or given.device not in (None, "cpu"):
            from hf_firo.cli.arguments import checked_device, quieten_transformers

            quieten_transformers()
            checked_device(given.device or "cpu")
        # The collector would walk all that is imported, again and again and once more at exit, and find nothing.
        atexit.register(gc.freeze)
        gc.disable()
        try:
            from hf_firo.pipeline.denoiser import Denoiser

            return Denoiser(given.model, device=given.device, num_workers=given.workers, **options)
        finally:
            gc.freeze()
            gc.enable()
            self.callback(gc.unfreeze)

    def _reporter(self, write_json: Callable[[str], None] | None = None) -> Callable[[Iterator[Passage]], None]:
        given = self._given
        show = self.enter_context(text_writer(self._screen, sys.stdout.encoding, "backslashreplace"))

        def report(lazy: Iterator[Passage]) -> None:
            passages = list(lazy) if given.diff or given.json or given.review else []
            if given.diff:
                show("".join(map(diff_line, passages)))
            if given.json:
                (write_json or show)("".join(as_json(passage, given.offset_unit) for passage in passages))
            if self._sheet is not None:
                add_to_review(self._sheet, passages)

        return report

    def _save_review(self) -> None:
        if self._sheet is not None:
            self._sheet.save()
            advice = "Write reject beside the wrong ones, and give the file as --reviewed."
            print(f"{self._sheet.path} lists {len(self._sheet):,} changes. {advice}", file=Bystander(sys.stderr))

    def repair_text(self) -> None:
        given = self._given
        # A missing or undecodable file is found before anything is written. Pipes can be read only once.
        for name in given.files:
            if name != STANDARD_INPUT and (Path(name).is_file() or Path(name).is_dir() or not Path(name).exists()):
                for _ in read_pieces(name, given.encoding):
                    pass
        denoise, file = self._load(), self.enter_context(open_output(given.output))
        write = self.enter_context(
            text_writer(file if given.output else self._screen, "utf-8" if given.json else given.encoding)
        )
        writes_text = not given.json and (given.output or not (given.diff or given.review))
        report, line_end, is_open = self._reporter(write), "\n", False
        for name in given.files:
            if given.inspect:
                for inspected in _inspected(denoise, name, given.encoding):
                    report(inspected)
                continue
            # A file's last line need not end, but it must not run into the next file's first.
            passages, gap = LinePassages(name, given.offset_unit), line_end * is_open
            for parts in _lines(denoise, name, given.encoding):
                report(passages(parts))
                if parts and writes_text:
                    write(gap + "".join(part.denoised_text + part.line_end for part in parts))
                    gap, is_open, line_end = "", not parts[-1].line_end, parts[0].line_end or line_end
        self._save_review()

    def repair_table(self) -> None:
        from tqdm import tqdm

        given = self._given
        [name] = given.files
        table = open_table(name, given.column, given.output_column, given.encoding)
        if given.output and FORMATS.get(format_suffix(given.output), type(table)) is not type(table):
            raise ValueError(
                f"Expected the output to have the format of {name}, got {given.output}. "
                f"End its name in {format_suffix(table.path)}."
            )
        denoise, report = partial(self._load(), batch_size=sys.maxsize), self._reporter()
        from hf_firo.pipeline.cells import repaired_batches

        if given.output:
            file = self.enter_context(open_output(given.output))
            write = self.enter_context(
                table.writer(file, lambda texts: [one["denoised_text"] for one in denoise(texts)])
            )
        seconds = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGS
        bar = partial(tqdm, file=Bystander(sys.stderr), disable=given.diff or given.json, mininterval=seconds)
        with bar(total=table.length, unit=f" {table.unit}s") as progress:
            for repaired in repaired_batches(table, denoise):
                batch = repaired.batch
                report(
                    Passage(name, number, as_text(cells[row]), results[row], column)
                    for row, number in enumerate(batch.numbers)
                    for column, cells, results in zip(table.columns, batch.columns, repaired.results, strict=True)
                    if cells[row] is not None
                )
                if given.output:
                    write(batch, repaired.cells())
                progress.update(batch.numbers[-1] - progress.n)
        self._save_review()

    def answer_requests(self) -> None:
        from hf_firo.cli.requests import Server

        given = self._given
        targets = checked_targets(given.column, given.output_column)
        server = Server(self._load(), given.column, targets, given.offset_unit if given.json else None)
        write = self.enter_context(text_writer(self.enter_context(open_output(None)), "utf-8"))
        for name in given.files:
            with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else open_file(Path(name), "rb") as file:
                server.serve(file, "standard input" if name == STANDARD_INPUT else name, write)
        if server.errors:
            print(f"firo: records that got an error in reply: {server.errors:,}", file=sys.stderr)


def _inspected(denoise: "Denoiser", name: str, encoding: str) -> Iterator[Iterator[Passage]]:
    """A suspicion is of a whole text, so here each line is one."""
    from hf_firo.pipeline.workers import map_in_workers

    (ahead, behind), numbers = tee(read_lines(name, encoding)), count(1)
    in_one_process = partial(type(denoise).__call__, num_workers=1)
    for results in map_in_workers(in_one_process, denoise.with_options, ahead, denoise.workers()):
        yield (Passage(name, next(numbers), *row) for row in zip(next(behind), results, strict=True))


def _lines(denoise: "Denoiser", name: str, encoding: str) -> Iterator[list["LinePart"]]:
    """If the input breaks off, the lines that the engine still holds come out before the error does."""
    errors: list[ValueError] = []

    def pieces() -> Iterator[str]:
        try:
            yield from read_pieces(name, encoding)
        except ValueError as error:
            errors.append(error)

    yield from denoise.stream(pieces())
    if errors:
        raise errors[0]
