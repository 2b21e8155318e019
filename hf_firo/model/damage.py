"""What the checks of a model folder share: their error, and checksums."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np


def damaged(file: object, expected: str, got: object) -> ValueError:
    return ValueError(
        f"Expected {expected} in {file}, got {str(got)[:200]}. "
        "The file is damaged or belongs to another model: copy or download the model folder again."
    )


def checksum(content: bytes | np.ndarray) -> str:
    """Of content rather than of a file, so that line ends and the precision of storage do not matter."""
    return f"{zlib.crc32(content if isinstance(content, bytes) else content.reshape(-1).data):08x}"


def verify_checksums(file: object, found: Mapping[str, str], saved: Any, saved_in: str) -> None:
    """`saved` is None for a folder from before checksums."""
    if saved is None:
        return
    if not isinstance(saved, Mapping):
        raise damaged(saved_in, "checksums by name", saved)
    for name, value in found.items():
        if saved.get(name) != value:
            raise ValueError(
                f"Expected {name} in {file} to have the checksum {saved.get(name)}, got {value}. Copy or download "
                f'the model folder again. If you edited it on purpose, delete "checksums" from {saved_in}.'
            )
