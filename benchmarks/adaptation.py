"""Adapt to a corpus as it is, and with 3% of its words misspelt: accuracy in the domain and outside it, time and speed.

The domain's folder holds corpus.txt.xz, and correct.jsonl and jargon_typos.jsonl with the texts noisy and clean.
"""

import argparse
import json
import lzma
import re
import string
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import mean

from transformers import pipeline

import hf_firo
from hf_firo.data.typo_sets import read_sets
from hf_firo.evaluation import denoising_scores
from hf_firo.noise.edits import edit_of_each_kind

TYPO_RATE = 0.03


def misspelt(lines: list[str], seed: int = 0) -> list[str]:
    random = Random(seed)

    def slip(match: re.Match[str]) -> str:
        is_wrong = random.random() < TYPO_RATE
        return random.choice(edit_of_each_kind(match[0], string.ascii_lowercase, random)) if is_wrong else match[0]

    return [re.sub("[A-Za-z]+", slip, line) for line in lines]


def repaired(denoise, texts: list[str]) -> list[str]:
    return [result["denoised_text"] for result in denoise(texts)]


def figures(denoise, domain: Path, data: Path) -> dict[str, float]:
    found = {}
    for name in ("jargon_typos", "correct"):
        rows = [json.loads(line) for line in (domain / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
        outputs = repaired(denoise, [row["noisy"] for row in rows])
        found[name] = 100 * mean(output == row["clean"] for output, row in zip(outputs, rows, strict=True))
    scores = [
        (one, denoising_scores(one.sources, repaired(denoise, one.sources), one.references)) for one in read_sets(data)
    ]
    found["general f1"] = 100 * mean(score["f1"] for one, score in scores if not one.is_clean)
    return found | {"general damage": mean(score["damage"] for one, score in scores if one.is_clean)}


def relative_speed(denoise, base, texts: list[str]) -> float:
    def seconds(model) -> float:
        start = time.process_time()
        model(texts)
        return time.process_time() - start

    base_times, times = zip(*((seconds(base), seconds(denoise)) for _ in range(5)), strict=True)
    return min(base_times) / min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domain", type=Path)
    parser.add_argument("data", type=Path, help="with typos/ and clean/, as for accuracy.py")
    parser.add_argument("--tenfold", action="store_true", help="also time ten copies, each with other typos")
    arguments = parser.parse_args()
    with lzma.open(arguments.domain / "corpus.txt.xz", "rt", encoding="utf-8") as file:
        lines = file.readlines()
    corpora = {"adapted": lines, "adapted, with typos": misspelt(lines)}
    if arguments.tenfold:
        corpora["tenfold, with typos"] = [line for seed in range(10) for line in misspelt(lines, seed)]
    base = pipeline("text-denoising", model=hf_firo.DEFAULT_MODEL)
    general = [text for one in read_sets(arguments.data) for text in one.sources[::4]]

    def show(name: str, row: dict[str, float]) -> None:
        print(f"{name:20}", *(f"{key} {value:.2f} " for key, value in row.items()), flush=True)

    show("built-in", figures(base, arguments.domain, arguments.data))
    for name, texts in corpora.items():
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            denoise = hf_firo.adapt(texts, Path(folder, "model"), progress=False)
            cost = {"seconds": time.process_time() - start, "speed": relative_speed(denoise, base, general)}
        show(name, figures(denoise, arguments.domain, arguments.data) | cost)


if __name__ == "__main__":
    main()
