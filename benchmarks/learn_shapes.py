"""Learn which letters OCR takes for which, and print the table `shapes.tsv`: meant, written, rate.

Lines of DATA/corpus are printed in many fonts, worn, and read with Tesseract. What it gets wrong is merged with the
classic confusions of older engines. It needs these Debian packages: tesseract-ocr tesseract-ocr-eng fonts-cmu
fonts-crosextra-carlito fonts-dejavu-core fonts-ebgaramond fonts-freefont-ttf fonts-liberation fonts-linuxlibertine
fonts-oldstandard fonts-open-sans
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random

from pages import CACHE, LINES_PER_PAGE, random_wear, scanned, wrapped
from rapidfuzz.distance import Levenshtein

from hf_firo._files import open_text

FONTS = [
    "LiberationSerif-Regular.ttf", "LiberationSerif-Italic.ttf", "LiberationSerif-Bold.ttf",
    "LiberationSans-Regular.ttf", "LiberationMono-Regular.ttf", "DejaVuSerif.ttf", "DejaVuSans.ttf", "FreeSerif.ttf",
    "FreeMono.ttf", "EBGaramond12-Regular.otf", "EBGaramond12-Italic.otf", "LinLibertine_R.otf", "LinBiolinum_R.otf",
    "OldStandard-Regular.ttf", "cmunrm.ttf", "Carlito-Regular.ttf", "OpenSans-Regular.ttf",
]  # fmt: skip
MAX_PIECE, MIN_SEEN = 3, 2
# Pages with more wrong words than this are past reading, and their words cannot be paired with those meant.
MAX_WRONG_SHARE = 0.65
# The learned rates are scaled to this many misread pieces a word, so that they weigh about as much as the classic ones.
PIECES_PER_WORD = 0.05
# Each piece is taken to have been read right this many more times, so that rare pieces get no wild rates.
SMOOTHING = 300

# Model-written: by rate, meant>written. Engines that read glyph by glyph made these; Tesseract's network seldom does.
CLASSIC = {
    0.02: "rn>m I>l I>1 I>| O>0",
    0.008: "m>rn h>li h>b l>1 l>I e>c c>e u>n n>u w>vv cl>d fi>h fl>H ll>U W>VV",
    0.003: "m>in m>ni in>m ni>m ri>n n>ri n>ii u>ii d>cl b>h li>h l>| l>i l>! i>l i>1 o>0 f>t t>f e>o fi>fl fl>fi "
    "ff>fi ll>H il>U li>U I>! I>[ I>T S>5 B>8 G>C C>G E>F R>E H>II N>X D>O O>Q U>V",
    0.001: "m>iii m>nn m>ui h>ii h>ll h>l1 h>lr k>lc k>h d>el d>ol b>6 g>q g>9 q>g a>o a>n a>s o>a o>c s>a s>5 s>8 s>$ "
    "t>l t>i r>t r>i v>y y>v u>v w>v j>i i>j i>! l>] l>/ l>t z>2 nn>m rm>nn ur>m ct>d tl>d M>IVI K>IC Z>2 F>P P>F B>R",
}


def classic_rates() -> dict[tuple[str, ...], float]:
    return {tuple(pair.split(">")): rate for rate, pairs in CLASSIC.items() for pair in pairs.split()}


def corpus_lines(folder: Path, random: Random) -> list[str]:
    paragraphs = []
    for path in sorted(folder.glob("*.txt*")):
        with open_text(path, "utf-8") as file:
            paragraphs += [line for line in islice(file, 0, 20_000, 10) if line.isascii()]
    random.shuffle(paragraphs)
    return wrapped(paragraphs)


def misread_words(meant: list[str], written: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of words. Where spaces were lost or added, the words do not pair up and are left out."""
    for tag, start, end, other_start, other_end in Levenshtein.opcodes(meant, written):
        if tag == "replace":
            yield from zip(meant[start:end], written[other_start:other_end], strict=True)


def misread_pieces(meant: str, written: str) -> Iterator[tuple[str, str]]:
    """The stretches that differ. A lost or an added letter takes its neighbour along, so that no side is empty."""
    if Levenshtein.normalized_distance(meant, written) > 0.5 and len(meant) > 1:
        return
    at = other_at = 0
    for block in Levenshtein.opcodes(meant, written).as_matching_blocks():
        piece, other = meant[at : block.a], written[other_at : block.b]
        if bool(piece) != bool(other):
            before, after = meant[max(at - 1, 0) : at], "" if at else meant[block.a : block.a + 1]
            # Specks beside a word are not shapes of its letters.
            is_speck = not piece and (not at or not block.size) and not other.isalnum()
            piece, other = ("", "") if is_speck else (before + piece + after, before + other + after)
        if piece.isalpha() and 0 < len(other) <= MAX_PIECE >= len(piece) and piece.lower() != other.lower():
            yield piece, other
        at, other_at = block.a + block.size, block.b + block.size


def learned_rates(lines: list[str], pages: int, random: Random, cache: Path) -> dict[tuple[str, ...], float]:
    pieces: Counter[str] = Counter()
    misread: Counter[tuple[str, ...]] = Counter()
    words = 0
    for page, font in zip(range(pages), cycle(FONTS)):
        printed = lines[page * LINES_PER_PAGE : (page + 1) * LINES_PER_PAGE]
        meant, written = " ".join(printed).split(), scanned(printed, font, random_wear(random), cache).split()
        wrong = Levenshtein.distance(meant, written)
        print(f"{font}: {wrong / len(meant):.0%} of the words wrong", file=sys.stderr)
        if wrong > MAX_WRONG_SHARE * len(meant):
            continue
        words += len(meant)
        misread.update(piece for pair in misread_words(meant, written) for piece in misread_pieces(*pair))
        for size in range(1, MAX_PIECE + 1):
            pieces.update(word[start : start + size] for word in meant for start in range(len(word) - size + 1))
    print(f"{misread.total()} misread pieces in {words} words", file=sys.stderr)
    return {
        pair: PIECES_PER_WORD * words / misread.total() * count / (pieces[pair[0]] + SMOOTHING)
        for pair, count in misread.items()
        if count >= MIN_SEEN
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=int, default=85)
    parser.add_argument("--cache", type=Path, default=CACHE)
    arguments = parser.parse_args()
    random = Random(0)
    learned = learned_rates(corpus_lines(arguments.data / "corpus", random), arguments.pages, random, arguments.cache)
    classic = classic_rates()
    for pair in sorted(learned | classic):
        print(*pair, f"{max(learned.get(pair, 0), classic.get(pair, 0)):.2g}", sep="\t")


if __name__ == "__main__":
    main()
