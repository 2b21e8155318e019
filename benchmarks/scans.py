"""The share of Tesseract's word errors that `noise="ocr"` removes.

Each text file of CLEAN is printed once in each of six fonts that learn_shapes.py does not use, on pages worn at random.
Words are compared without case or punctuation. No word is broken at a line end, as those errors would be easy gains.
It needs these Debian packages: tesseract-ocr tesseract-ocr-eng fonts-crosextra-caladea fonts-lato fonts-sil-charis
fonts-urw-base35
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from pages import CACHE, LINES_PER_PAGE, random_wear, scanned, wrapped
from rapidfuzz.distance import Levenshtein
from transformers import pipeline

from hf_firo import DEFAULT_MODEL
from hf_firo._files import write_text

FONTS = [
    "C059-Roman.otf", "P052-Roman.otf", "URWBookman-Light.otf", "Caladea-Regular.ttf", "CharisSIL-Regular.ttf",
    "Lato-Regular.ttf",
]  # fmt: skip
QUALITIES = {"Under 5% wrong": 0.05, "5% to 15% wrong": 0.15, "Over 15% wrong": float("inf")}


def read_pages(clean: Path, cache: Path, random: Random) -> Iterator[dict[str, str]]:
    for path in sorted(clean.glob("*.txt")):
        lines = wrapped([path.read_text("utf-8-sig")])
        for start, font in zip(range(0, len(lines), LINES_PER_PAGE), FONTS, strict=False):
            printed = lines[start : start + LINES_PER_PAGE]
            scan = scanned(printed, font, random_wear(random), cache)
            yield {"source": path.stem, "font": font, "scan": scan, "truth": "\n".join(printed)}


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower()))


def errors(page: dict[str, str], text: str) -> int:
    return Levenshtein.distance(words(page[text]), words(page["truth"]))


def quality(page: dict[str, str]) -> str:
    share = errors(page, "scan") / len(words(page["truth"]))
    return next(name for name, limit in QUALITIES.items() if share < limit)


def print_row(name: str, pages: list[dict[str, str]]) -> None:
    total = sum(len(words(page["truth"])) for page in pages)
    before, after = (sum(errors(page, text) for page in pages) for text in ("scan", "repaired"))
    removed = f"{1 - after / before:.1%}" if before else ""
    print(f"| {name} | {len(pages)} | {total} | {before} | {after} | {removed} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clean", type=Path, help="a folder of .txt files with right text")
    add("--denoiser", default=DEFAULT_MODEL)
    add("--noise", default="ocr")
    add("--seed", type=int, default=0)
    add("--cache", type=Path, default=CACHE)
    add("--pairs", type=Path, help="write each page's scan and truth to this file, as JSON lines")
    given = parser.parse_args()
    pages = list(read_pages(given.clean, given.cache, Random(given.seed)))
    if not pages:
        parser.error(f"Expected .txt files with text in {given.clean}, found none.")
    if given.pairs:
        write_text(given.pairs, "".join(json.dumps(page) + "\n" for page in pages))
    denoise = pipeline("text-denoising", model=given.denoiser, noise=given.noise)
    for page in pages:
        page["repaired"] = denoise([page["scan"]])[0]["denoised_text"]
    print("| | Pages | Words | Errors in the scan | Errors left | Removed |\n|---|---|---|---|---|---|")
    for source in dict.fromkeys(page["source"] for page in pages):
        print_row(source, [page for page in pages if page["source"] == source])
    for name in QUALITIES:
        print_row(name, [page for page in pages if quality(page) == name])
    print_row("All", pages)


if __name__ == "__main__":
    main()
