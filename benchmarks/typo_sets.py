"""Read the evaluation sets, and score a corrector's output on them. docs/results.md describes the data folder."""

import json
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from hf_firo.evaluation import denoising_scores


class TextSet(NamedTuple):
    name: str
    sources: list[str]
    references: list[str]

    @property
    def is_clean(self) -> bool:
        return self.name.startswith("clean/")

    def every(self, step: int) -> "TextSet":
        return TextSet(self.name, self.sources[::step], self.references[::step])


def read_sets(folder: Path) -> list[TextSet]:
    sets = []
    for path in [*sorted(folder.glob("typos/*.jsonl")), *sorted(folder.glob("clean/*.txt"))]:
        lines = [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
        rows = [json.loads(line) if path.suffix == ".jsonl" else {"noisy": line, "clean": line} for line in lines]
        name = f"{path.parent.name}/{path.name.partition('.')[0]}"
        sets.append(TextSet(name, [row["noisy"] for row in rows], [row["clean"] for row in rows]))
    if {text_set.is_clean for text_set in sets} != {True, False}:
        raise SystemExit(f"Expected typos/*.jsonl and clean/*.txt in {folder}, found {len(sets)} such files.")
    return sets


def figures(text_set: TextSet, predictions: list[str]) -> dict[str, float]:
    scores = denoising_scores(text_set.sources, predictions, text_set.references)
    if text_set.is_clean:
        return {"damage": scores["damage"] or 0.0}
    return {name: 100 * (scores[name] or 0.0) for name in ("precision", "recall", "f1")}


def means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: mean(row[name] for row in rows if name in row) for name in ("precision", "recall", "f1", "damage")}


def formatted(row: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:6.2f}" for name, value in row.items())
