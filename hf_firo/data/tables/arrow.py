"""Text columns in Arrow's memory format."""

from typing import Any

from hf_firo._extras import import_extra
from hf_firo.data.tables.base import Cell


def pyarrow() -> Any:
    return import_extra("pyarrow", "tables")


def check_text_type(column: str, kind: Any) -> None:
    pa = pyarrow()
    values = kind.value_type if pa.types.is_dictionary(kind) else kind
    if values not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise ValueError(f"Expected text in the column {column!r}, got {kind}. Name another, or cast it to string.")


def with_cells(table: Any, column: str, target: str, cells: list[Cell]) -> Any:
    """An Arrow table or record batch whose column `target` holds `cells`, with the type that `column` has."""
    field = table.schema.field(column).with_name(target)
    array = pyarrow().array(cells, field.type)
    if target == column:
        return table.set_column(table.schema.get_field_index(column), field, array)
    return table.append_column(field.remove_metadata(), array)
