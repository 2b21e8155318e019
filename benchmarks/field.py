"""Accuracy on disguised words, evasions, search queries, scans and medical jargon, beside the peers' stored outputs.

The data folder has a subfolder for each part, with JSON Lines files. A line has `noisy` and `clean`, and may have
`peer`, another system's output. The figures are in per cent, in a Markdown table.
"""

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from transformers import pipeline

import hf_firo
from hf_firo.data.rows import json_rows

_WORD = re.compile(r"[^\W_]+")
_INNER_HYPHEN = re.compile(r"\b-\n?\b")
_NO_APOSTROPHES = str.maketrans("", "", "'’")


def bare_words(text: str) -> list[str]:
    """Without case or punctuation, which the peers do not keep."""
    return _WORD.findall(text.lower().translate(_NO_APOSTROPHES))


def unhyphenated_words(text: str) -> list[str]:
    """A scan's ground truth does not tell a word's own hyphen from one at a line end."""
    return bare_words(_INNER_HYPHEN.sub("", text))


class Part(NamedTuple):
    """`units` cuts a text into what is right or wrong as a whole."""

    noise: str
    measure: str
    units: Callable[[str], Sequence[str]]

    def accuracy(self, outputs: Sequence[str], references: Sequence[str]) -> float:
        """100, less the units to insert, delete or replace for each hundred of the references'."""
        truths = list(map(self.units, references))
        errors = sum(Levenshtein.distance(self.units(text), truth) for text, truth in zip(outputs, truths, strict=True))
        return 100 * (1 - errors / sum(map(len, truths)))


PARTS = {
    "disguised": Part("attack", "words", bare_words),
    "evasions": Part("attack", "texts", lambda text: [" ".join(bare_words(text))]),
    "queries": Part("query", "queries", lambda text: [" ".join(bare_words(text))]),
    "scans": Part("ocr", "words", unhyphenated_words),
    "medical": Part("human", "exact sentences", lambda text: [text]),
}


def scores(folder: Path, part: Part, denoise: Callable[..., list]) -> Iterator[tuple[str, list[float]]]:
    """For each file: the accuracy of its input, of our output, and of the peer's if it is there."""
    single_kinds = []
    for path in sorted(folder.glob("*.jsonl")):
        rows = [row for _, row in json_rows(path)]
        noisy, clean = ([row[column] for row in rows] for column in ("noisy", "clean"))
        systems = [noisy, [result["denoised_text"] for result in denoise(noisy, noise=part.noise)]]
        if "peer" in rows[0]:
            systems.append([row["peer"] for row in rows])
        figures = [part.accuracy(outputs, clean) for outputs in systems]
        yield path.stem, figures
        # An underscore marks the mixtures of disguises, and the correct text.
        if folder.name == "disguised" and not path.stem.startswith("_"):
            single_kinds.append(figures)
    if single_kinds:
        yield "mean of the single kinds", np.mean(single_kinds, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path)
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--noise", help="instead of the setting that suits each part")
    add("--model", default=hf_firo.DEFAULT_MODEL)
    add("--rescorer")
    given = parser.parse_args()
    if missing := [name for name in given.parts if not any((given.data / name).glob("*.jsonl"))]:
        parser.error(f"expected {given.data / missing[0]}/*.jsonl, found none. Check the folder, or give --parts.")
    denoise = pipeline("text-denoising", model=given.model, rescorer=given.rescorer)
    print("| Set | `noise` | Share right of | Input | hf-firo | Peer |\n|---|---|---|---|---|---|")
    for name in given.parts:
        part = PARTS[name]._replace(noise=given.noise or PARTS[name].noise)
        for title, figures in scores(given.data / name, part, denoise):
            cells = [*(f"{figure:.1f}" for figure in figures), ""][:3]
            print("|", " | ".join([f"{name}/{title}", part.noise, part.measure, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
