"""Text columns in Arrow's memory format."""

from typing import Any

from hf_firo._extras import import_extra
from hf_firo.data.tables.base import Cell, Repair, is_cell


def pyarrow() -> Any:
    return import_extra("pyarrow", "tables")


def holds_lists(kind: Any) -> bool:
    return isinstance(kind, pyarrow().ListType | pyarrow().LargeListType | pyarrow().FixedSizeListType)


def check_text_type(column: str, kind: Any) -> None:
    pa = pyarrow()
    values = kind.value_type if pa.types.is_dictionary(kind) or holds_lists(kind) else kind
    if values not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise ValueError(f"Expected text in the column {column!r}, got {kind}. Name another, or cast it to string.")


def read_cells(table: Any, column: str) -> list[Cell]:
    cells = table[column].to_pylist()
    if holds_lists(table[column].type) and not all(map(is_cell, cells)):
        raise ValueError(f"Expected lists of words in the column {column!r}, got a missing word. Fill it in.")
    return cells


def _in_order(old: Any, cells: list[Any], repair: Repair) -> Any:
    """The cells of an ordered category, whose order is that of its dictionary. Unused values keep their place."""
    pa = pyarrow()
    categories = [value for chunk in getattr(old, "chunks", [old]) for value in chunk.dictionary.to_pylist()]
    values = [*repair([value for value in dict.fromkeys(categories) if value is not None]), *cells]
    codes = {value: code for code, value in enumerate(dict.fromkeys(value for value in values if value is not None))}
    indices = pa.array([None if cell is None else codes[cell] for cell in cells], old.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, pa.array(list(codes), old.type.value_type), ordered=True)


def with_cells(table: Any, column: str, target: str, cells: list[Cell], repair: Repair) -> Any:
    """An Arrow table or record batch whose column `target` holds `cells`, with the type that `column` has."""
    field = table.schema.field(column).with_name(target)
    is_ordered = getattr(field.type, "ordered", False)
    array = _in_order(table[column], cells, repair) if is_ordered else pyarrow().array(cells, field.type)
    if target == column:
        return table.set_column(table.schema.get_field_index(column), field, array)
    return table.append_column(field.remove_metadata(), array)
