"""Precision, recall and F1 on human typos, damage to correct text, and the calibration of the scores."""

import argparse
from pathlib import Path

import numpy as np
from transformers import pipeline

import hf_firo
from hf_firo.data.typo_sets import read_sets
from hf_firo.engine.corrections import Correction, apply_corrections
from hf_firo.evaluation import denoising_scores
from hf_firo.experiments.text_repair import typo_scores

BINS = 10


def formatted(figures: dict[str, list[float]]) -> str:
    return "  ".join(f"{name} {value:6.2f}" for name, (value, *_) in figures.items())


def is_right(correction: Correction, source: str, reference: str) -> bool:
    return denoising_scores([source], [apply_corrections(source, [correction])], [reference])["precision"] == 1


def report_calibration(outcomes: list[tuple[float, bool]]) -> None:
    scores, right = np.array(outcomes).T
    bins, error = np.minimum(scores * BINS, BINS - 1).astype(int), 0.0
    for chosen in (bins == number for number in np.unique(bins)):
        print(f"{chosen.sum():6} corrections: mean score {scores[chosen].mean():.3f}, right {right[chosen].mean():.3f}")
        error += chosen.mean() * abs(scores[chosen].mean() - right[chosen].mean())
    print(f"expected calibration error {error:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=hf_firo.DEFAULT_MODEL)
    parser.add_argument("--rescorer")
    parser.add_argument("--noise-rate", type=float)
    parser.add_argument("--threshold", type=float)
    options = vars(parser.parse_args())
    sets = read_sets(options.pop("data"))
    denoise = pipeline("text-denoising", **options)
    predictions, outcomes = [], []
    for text_set in sets:
        results = denoise(text_set.sources)
        predictions.append([result["denoised_text"] for result in results])
        if not text_set.is_clean:
            for result, *texts in zip(results, text_set.sources, text_set.references, strict=True):
                outcomes += [(fix["score"], is_right(fix, *texts)) for fix in result["corrections"]]
    for name, figures in typo_scores(sets, predictions).items():
        print(f"{name:22}{formatted(figures)}")
    report_calibration(outcomes)


if __name__ == "__main__":
    main()
