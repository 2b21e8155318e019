"""Score a corrector's output on the evaluation sets."""

from statistics import mean

from hf_firo.data.typo_sets import TextSet
from hf_firo.evaluation import denoising_scores


def figures(text_set: TextSet, predictions: list[str]) -> dict[str, float]:
    scores = denoising_scores(text_set.sources, predictions, text_set.references)
    if text_set.is_clean:
        return {"damage": scores["damage"] or 0.0}
    return {name: 100 * (scores[name] or 0.0) for name in ("precision", "recall", "f1")}


def means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: mean(row[name] for row in rows if name in row) for name in ("precision", "recall", "f1", "damage")}


def formatted(row: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:6.2f}" for name, value in row.items())
