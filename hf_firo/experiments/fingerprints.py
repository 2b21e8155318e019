"""Digests of the files that a row's figures depend on."""

import hashlib
from pathlib import Path

from hf_firo.experiments.settings import digest

_PACKAGE = Path(__file__).parents[1]
ENGINE, CERTIFIER, MEASURES = ("engine", "model", "pipeline"), ("certification", "guarding", "noise"), ("evaluation",)


def folder_digest(folder: Path) -> str:
    """Of every file's name and bytes, but for hidden files and compiled code."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        is_derived = any(part.startswith((".", "__pycache__")) for part in name.parts) or ".nb" in name.suffix
        if path.is_file() and not is_derived:
            with path.open("rb") as file:
                found[name.as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(sorted(found.items()))


def source_digest(subpackages: tuple[str, ...]) -> str:
    return digest([folder_digest(_PACKAGE / name) for name in subpackages])
