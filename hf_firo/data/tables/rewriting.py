"""Repair the chosen columns of a table."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hf_firo._files import format_suffix
from hf_firo.data.tables.base import Batch, Cell, Table
from hf_firo.data.tables.formats import FORMATS

Result = Mapping[str, Any]


class Repaired(NamedTuple):
    """A batch, and for each chosen column the pipeline's result for each cell."""

    batch: Batch
    results: list[list[Result]]

    def cells(self) -> list[list[Cell]]:
        return [
            [cell and result["denoised_text"] for cell, result in zip(cells, results, strict=True)]
            for cells, results in zip(self.batch.columns, self.results, strict=True)
        ]


def repaired_batches(table: Table, denoise: Callable[[Iterable[str]], Iterable[Result]]) -> Iterator[Repaired]:
    """`denoise` gets all texts as one stream, so that its workers never wait for the end of a batch."""
    waiting: list[Batch] = []

    def texts() -> Iterator[str]:
        for batch in table.batches():
            waiting.append(batch)
            # Missing cells go along as empty ones, or a long run of them would all be read ahead.
            yield from (cell or "" for cells in batch.columns for cell in cells)

    results = iter(denoise(texts()))
    for first in results:
        batch = waiting.pop(0)
        rows, width = len(batch.numbers), len(batch.columns)
        own = [first, *islice(results, rows * width - 1)]
        yield Repaired(batch, [own[start : start + rows] for start in range(0, len(own), rows)])


def check_output_format(table: Table, output: Path) -> None:
    if FORMATS.get(format_suffix(output), type(table)) is not type(table):
        raise ValueError(
            f"Expected the output to have the format of {table.path}, got {output}. "
            f"End its name in {format_suffix(table.path)}."
        )
