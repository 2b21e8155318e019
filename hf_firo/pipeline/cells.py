"""Repair the cells of a table: texts, and lists of words."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from hf_firo.data.offsets import recount, recount_result
from hf_firo.data.tables.base import Batch, Cell, Table, as_text

Result = Mapping[str, Any]


def cell_result(cell: Cell, result: Result, offset_unit: str = "character") -> Result:
    """The result for `as_text(cell)`, in the form that the cell has."""
    if cell is None:
        return {**result, "denoised_text": None}
    if isinstance(cell, str):
        return recount_result(offset_unit, cell, result)
    from hf_firo.pipeline.split_words import word_result

    result = word_result(cell, result)
    for span in (*result["corrections"], *result.get("findings", ())):
        recount(offset_unit, cell[span["word"]], [span])
    return result


class Repaired(NamedTuple):
    """A batch, and for each chosen column the result for each cell's text."""

    batch: Batch
    results: list[list[Result]]

    def cells(self) -> list[list[Cell]]:
        return [
            [
                cell_result(cell, result)["denoised_text"] if result["corrections"] else cell
                for cell, result in zip(cells, results, strict=True)
            ]
            for cells, results in zip(self.batch.columns, self.results, strict=True)
        ]


def repaired_batches(table: Table, denoise: Callable[[Iterable[str]], Iterable[Result]]) -> Iterator[Repaired]:
    """`denoise` gets all texts as one stream, so that its workers never wait for the end of a batch."""
    waiting: list[Batch] = []

    def texts() -> Iterator[str]:
        for batch in table.batches():
            waiting.append(batch)
            # Missing cells go along as empty ones, or a long run of them would all be read ahead.
            yield from (as_text(cell) for cells in batch.columns for cell in cells)

    results = iter(denoise(texts()))
    for first in results:
        batch = waiting.pop(0)
        rows, width = len(batch.numbers), len(batch.columns)
        own = [first, *islice(results, rows * width - 1)]
        yield Repaired(batch, [own[start : start + rows] for start in range(0, len(own), rows)])
