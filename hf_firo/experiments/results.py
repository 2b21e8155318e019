"""Result files. Each holds an experiment's settings and its rows, and is written again, whole, after each row."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hf_firo._files import read_json, write_text
from hf_firo.experiments.settings import Settings

FORMAT_VERSION = 1
Row = dict[str, Any]
# These decide only some rows, which are made again if they change.
_OF_SOME_ROWS = ("noise", "noise_rate", "certified_tasks", "certified_words", "certified_budget")


def read_result(path: Path) -> dict[str, Any]:
    result = read_json(path)
    if not isinstance(result, dict) or result.get("format_version") != FORMAT_VERSION:
        raise ValueError(
            f"Expected a benchmark's result of format version {FORMAT_VERSION} in {path}. Name another --output, or "
            "upgrade hf-firo."
        )
    return result


class Results:
    def __init__(self, path: Path, settings: Settings, data: str) -> None:
        """`data` is a digest of the examples."""
        kept = {name: value for name, value in asdict(settings).items() if name not in _OF_SOME_ROWS}
        self._path, self._settings = path, json.loads(json.dumps(kept | {"data": data}))
        self._rows: dict[str, Row] = {}
        if path.exists():
            saved = read_result(path)
            if other := [name for name, value in self._settings.items() if saved["settings"].get(name, value) != value]:
                raise ValueError(
                    f"{path} holds results for another {' and '.join(other)}. Name another --output, or delete it."
                )
            self._rows = saved["rows"]

    def ensure(self, name: str, basis: Any, measure: Callable[[], Row]) -> None:
        """Measure the row unless it is there, and was measured on the same `basis`."""
        if name in self._rows and self._rows[name].get("basis") == basis:
            return
        self._rows[name] = ({} if basis is None else {"basis": basis}) | measure()
        rows = ",\n".join(
            f"  {json.dumps(key)}: {json.dumps(row, separators=(',', ':'))}" for key, row in self._rows.items()
        )
        head = f'"format_version": {FORMAT_VERSION},\n "settings": {json.dumps(self._settings)}'
        write_text(self._path, f'{{\n {head},\n "rows": {{\n{rows}\n }}\n}}\n')


def survival(levels: int, survived: list[int]) -> Row:
    """A classifier is right up to some D and wrong from there, so one number says all of an example."""
    return {"levels": levels, "levels_survived": survived}


def packed(outcomes: np.ndarray, is_classifier: bool) -> Row:
    if is_classifier:
        return survival(outcomes.shape[1], outcomes[..., 0].sum(1).tolist())
    return {"right_found_true": outcomes.tolist()}


def unpacked(row: Row) -> np.ndarray:
    if "right_found_true" in row:
        return np.array(row["right_found_true"])
    right = np.arange(row["levels"]) < np.array(row["levels_survived"])[:, None]
    return np.stack([right, np.ones_like(right), np.ones_like(right)], axis=2).astype(np.int64)
