"""Sets of human typos and of correct text. docs/results.md describes their folder."""

from pathlib import Path
from typing import NamedTuple

from hf_firo._files import open_text
from hf_firo.data.rows import json_rows


class TextSet(NamedTuple):
    name: str
    sources: list[str]
    references: list[str]

    @property
    def is_clean(self) -> bool:
        return self.name.startswith("clean/")

    def every(self, step: int) -> "TextSet":
        return TextSet(self.name, self.sources[::step], self.references[::step])


def _pairs(path: Path) -> list[tuple[str, str]]:
    if path.suffix == ".txt":
        with open_text(path, "utf-8-sig") as file:
            return [(line.removesuffix("\n"),) * 2 for line in file if line.strip()]
    rows = json_rows(path)
    for number, row in rows:
        if not isinstance(row.get("noisy"), str) or not isinstance(row.get("clean"), str):
            raise ValueError(f"Expected the texts noisy and clean on line {number} of {path}, got {row!r:.80}.")
    return [(row["noisy"], row["clean"]) for _, row in rows]


def read_sets(folder: Path) -> list[TextSet]:
    sets = [
        TextSet(f"{path.parent.name}/{path.name.partition('.')[0]}", *map(list, zip(*pairs, strict=True)))
        for path in [*sorted(folder.glob("typos/*.jsonl")), *sorted(folder.glob("clean/*.txt"))]
        if (pairs := _pairs(path))
    ]
    if {text_set.is_clean for text_set in sets} != {True, False}:
        raise FileNotFoundError(f"Expected typos/*.jsonl and clean/*.txt in {folder}, found {len(sets)} such files.")
    return sets
