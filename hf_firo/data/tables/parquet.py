"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from hf_firo._extras import import_extra
from hf_firo.data.tables.arrow import check_text_type, pyarrow, with_cells
from hf_firo.data.tables.base import BATCH_ROWS, Batch, Cell, Table, Writer
from hf_firo.data.tables.compression import open_bytes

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
        with open_bytes(self.path, "rb") as file:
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

    def batches(self) -> Iterator[Batch]:
        first = 1
        with self._opened(self._time_unit) as file:
            for rows in file.iter_batches(BATCH_ROWS, use_threads=False):
                yield Batch(range(first, first + len(rows)), [rows[name].to_pylist() for name in self._names], rows)
                first += len(rows)

    def _edited(self, rows: Any, columns: list[list[Cell]]) -> Any:
        for name, column, target, cells in zip(self._names, self.columns, self.targets, columns, strict=True):
            rows = with_cells(rows, name, name if target == column else target, cells)
        return rows

    @contextmanager
    def writer(self, file: IO[bytes]) -> Iterator[Writer]:
        schema = self._edited(self._schema.empty_table(), [[] for _ in self._names]).schema
        codec = self._metadata.row_group(0).column(0).compression if self._metadata.num_row_groups else "SNAPPY"
        group: list[Any] = []
        size = 0

        def flush() -> None:
            nonlocal size
            output.write_table(pyarrow().Table.from_batches(group, schema))
            group.clear()
            size = 0

        def write(batch: Batch, columns: list[list[Cell]]) -> None:
            nonlocal size
            group.append(self._edited(batch.source, columns))
            if (size := size + group[-1].nbytes) > _ROW_GROUP_BYTES:
                flush()

        with self._parquet.ParquetWriter(
            file,
            schema,
            compression=_WRITERS_CODECS.get(codec, codec),
            use_deprecated_int96_timestamps=bool(self._old_times),
        ) as output:
            yield write
            if group:
                flush()
