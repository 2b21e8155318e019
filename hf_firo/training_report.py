"""The file in which the trainer leaves its figures beside a model."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_FILE = "training.json"


def read_report(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Empty if the folder has none."""
    path = Path(folder, _FILE)
    return json.loads(path.read_bytes()) if path.is_file() else {}


def write_report(folder: str | os.PathLike[str], report: Mapping[str, Any]) -> None:
    Path(folder, _FILE).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
