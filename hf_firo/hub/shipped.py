"""The folders that lie beside the package in a clone, and inside it in a wheel."""

from pathlib import Path

METRICS = ("robustness", "fidelity", "denoising")


def shipped_folder(name: str) -> Path:
    """`metrics` or `hub_cards`."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
