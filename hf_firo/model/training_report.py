"""The file in which the trainer leaves its figures beside a model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hf_firo._files import read_json, write_json

REPORT = "training.json"
# The titles of the figures that `firo adapt` adds.
ADAPTATION_MEASURES = {
    "typos_repaired": "Made-up typos repaired (%)",
    "new_word_typos_repaired": "Made-up typos in new words repaired (%)",
    "changes": "Changes per 1,000 words",
    "pairs_f1": "F1 on the pairs (%)",
}


def read_report(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Empty if the folder has none."""
    path = Path(folder, REPORT)
    return read_json(path) if path.is_file() else {}


def write_report(folder: str | os.PathLike[str], report: Mapping[str, Any]) -> None:
    write_json(Path(folder, REPORT), report)
