"""Parquet files."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

from hf_firo._extras import import_extra
from hf_firo._files import open_file
from hf_firo.data.tables.arrow import check_text_type, pyarrow, read_cells, with_cells
from hf_firo.data.tables.base import BATCH_ROWS, Batch, Cell, Repair, Table, Writer

_ROW_GROUP_BYTES = 1 << 24
# Without a buffer of its own, pyarrow reads a whole row group at once, however large.
_STREAMING = {"buffer_size": 1 << 20, "pre_buffer": False}
_WRITERS_CODECS = {"UNCOMPRESSED": "NONE"}
_MAX_MICROSECONDS = 2**63 // 1000


class ParquetTable(Table):
    unit = "row"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._parquet = import_extra("pyarrow.parquet", "tables")
        with self._opened("us") as file:
            self._metadata, self.length = file.metadata, file.metadata.num_rows
            self._old_times = [column.path for column in file.schema if column.physical_type == "INT96"]
            self._time_unit = "ns" if self._fits_nanoseconds(file) else "us"
        with self._opened(self._time_unit) as file:
            self._schema = file.schema_arrow
        self._names = [self._schema.names[place] for place in self.places(self._schema.names)]
        for name in self._names:
            check_text_type(name, self._schema.field(name).type)

    @contextmanager
    def _opened(self, time_unit: str) -> Iterator[Any]:
        with open_file(self.path, "rb") as file:
            try:
                yield self._parquet.ParquetFile(file, coerce_int96_timestamp_unit=time_unit, **_STREAMING)
            except (pyarrow().ArrowException, OSError, EOFError) as error:
                raise ValueError(f"{self.path} is not Parquet, or is damaged ({error}). Copy it again.") from error

    def _fits_nanoseconds(self, file: Any) -> bool:
        """Spark's timestamps are read as nanoseconds by default, which silently wraps a date such as 9999-12-31."""
        if not set(self._old_times) <= set(file.schema_arrow.names):
            return False
        batches = file.iter_batches(columns=self._old_times) if self._old_times else ()
        times = (column.drop_null().cast("int64").to_numpy() for batch in batches for column in batch.columns)
        return all(abs(microseconds).max(initial=0) < _MAX_MICROSECONDS for microseconds in times)

    def names(self) -> list[str]:
        return self._schema.names

    def rows(self, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
        for batch in self.batches():
            yield from zip(batch.numbers, (list(row.items()) for row in batch.source.to_pylist()), strict=True)

    def batches(self) -> Iterator[Batch]:
        first = 1
        with self._opened(self._time_unit) as file:
            for rows in file.iter_batches(BATCH_ROWS, use_threads=False):
                yield Batch(range(first, first + len(rows)), [read_cells(rows, name) for name in self._names], rows)
                first += len(rows)

    def _edited(self, rows: Any, columns: list[list[Cell]], repair: Repair) -> Any:
        for name, column, target, cells in zip(self._names, self.columns, self.targets, columns, strict=True):
            rows = with_cells(rows, name, name if target == column else target, cells, repair)
        return rows

    def _writing_options(self, schema: Any) -> dict[str, Any]:
        """pyarrow writes all times in one way, so a file that mixes the ways would change its meaning."""
        codec = self._metadata.row_group(0).column(0).compression if self._metadata.num_row_groups else "SNAPPY"
        before = _times(self._metadata.schema)
        options = {
            "compression": _WRITERS_CODECS.get(codec, codec),
            "use_deprecated_int96_timestamps": bool(self._old_times),
            "write_time_adjusted_to_utc": any(meaning == ("Time", True) for _, meaning in before),
        }
        self._parquet.ParquetWriter(trial := io.BytesIO(), schema, **options).close()
        for (name, old), (_, new) in zip(before, _times(self._parquet.ParquetFile(trial).schema), strict=False):
            if old != new:
                raise ValueError(
                    f"Expected one kind of time in {self.path}, but {name!r} would lose its isAdjustedToUTC. Save the "
                    "table without INT96 timestamps, and with all times of day local or all in UTC."
                )
        return options

    @contextmanager
    def writer(self, file: IO[bytes], repair: Repair) -> Iterator[Writer]:
        # Each batch of an ordered category comes with all its categories.
        remembered = lru_cache(len(self._names))(lambda texts: repair(list(texts)))
        schema = self._edited(self._schema.empty_table(), [[] for _ in self._names], repair).schema
        group: list[Any] = []
        size = 0

        def flush() -> None:
            nonlocal size
            output.write_table(pyarrow().Table.from_batches(group, schema))
            group.clear()
            size = 0

        def write(batch: Batch, columns: list[list[Cell]]) -> None:
            nonlocal size
            group.append(self._edited(batch.source, columns, lambda texts: remembered(tuple(texts))))
            if (size := size + group[-1].nbytes) > _ROW_GROUP_BYTES:
                flush()

        with self._parquet.ParquetWriter(file, schema, **self._writing_options(schema)) as output:
            yield write
            if group:
                flush()
            footer = self._metadata.metadata or {}
            output.add_key_value_metadata({key: value for key, value in footer.items() if key != b"ARROW:schema"})


def _times(schema: Any) -> list[tuple[str, tuple[str, bool | None]]]:
    """Each column's path, and for a time its kind and whether it is in UTC."""
    types = [(column.path, json.loads(column.logical_type.to_json())) for column in schema]
    return [(path, (kind["Type"] * ("isAdjustedToUTC" in kind), kind.get("isAdjustedToUTC"))) for path, kind in types]
