"""safetensors files as NumPy arrays. The library's own reader copies each array twice, and refuses bfloat16."""

import json
import mmap
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

_TYPES = {"BOOL": "?", "BF16": "<u2"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}


def read_tensors(path: Path, mapped: bool = False) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The arrays and the metadata, or a ValueError.

    Processes share `mapped` arrays until they write to them. The file must then never change in place.
    """
    try:
        # This checks that the header is sound, and fits the file.
        with safe_open(path, framework="numpy") as checked:
            metadata = checked.metadata() or {}
    except SafetensorError as error:
        raise ValueError(str(error)) from error
    arrays = {}
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        start, pages = file.tell(), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if mapped else None
        for name, entry in header.items():
            if entry["dtype"] not in _TYPES:
                raise ValueError(f"{name} has the type {entry['dtype']}")
            dtype, offset = _TYPES[entry["dtype"]], start + entry["data_offsets"][0]
            if pages is not None:
                array = np.ndarray(entry["shape"], dtype, pages, offset)
            else:
                # NumPy asks for huge pages for a large array of its own, which halves the cost of a look-up.
                array = np.empty(entry["shape"], dtype)
                file.seek(offset)
                file.readinto(array.reshape(-1).view(np.uint8).data)
            # A bfloat16 is the upper half of a float32.
            arrays[name] = (array.astype(np.uint32) << 16).view(np.float32) if entry["dtype"] == "BF16" else array
    return arrays, metadata
