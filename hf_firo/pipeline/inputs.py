"""The containers that texts may come in."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

# Larger batches take more memory and are hardly faster.
_BATCH_LENGTH = 120_000


def _is_torch(inputs: Any, kind: str) -> bool:
    """Whoever holds a torch dataset has imported torch."""
    return isinstance(inputs, getattr(sys.modules.get("torch.utils.data"), kind, ()))


def is_stream(inputs: Any) -> bool:
    """Whether the results are wanted one by one, rather than as a list. Refuses what holds no row of texts."""
    if hasattr(inputs, "column_names") or hasattr(inputs, "columns") or isinstance(inputs, Mapping):
        raise TypeError(f"Expected texts, got a table ({type(inputs).__name__}). Pass its text column: table['text'].")
    if isinstance(inputs, bytes | bytearray):
        raise TypeError("Expected text, got bytes. Decode them first: data.decode('utf-8').")
    if isinstance(inputs, set | frozenset) or not (isinstance(inputs, Iterable) or _is_torch(inputs, "Dataset")):
        raise TypeError(f"Expected a string, or a list, column or generator of strings, got {type(inputs).__name__}.")
    return _is_torch(inputs, "Dataset") or not hasattr(inputs, "__len__")


def items(inputs: Any) -> Iterable[Any]:
    """An indexed torch dataset need not know how to end a loop, so it is read up to its length."""
    is_indexed = _is_torch(inputs, "Dataset") and not _is_torch(inputs, "IterableDataset")
    return map(inputs.__getitem__, range(len(inputs))) if is_indexed else inputs


def checked_texts(inputs: Any) -> Iterator[str]:
    for position, text in enumerate(items(inputs)):
        if not isinstance(text, str):
            raise TypeError(
                f"Expected a string at position {position}, got {text!r:.60} ({type(text).__name__}). "
                "Drop missing values, or replace them with ''."
            )
        yield text


def batched(texts: Iterable[str], batch_size: int | None) -> Iterator[list[str]]:
    """Batches of at most `batch_size` texts and a bounded length. A longer text is a batch of its own."""
    batch: list[str] = []
    length = 0
    for text in texts:
        if batch and length + len(text) > _BATCH_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append(text)
        length += len(text) + 1
        if len(batch) == batch_size:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
