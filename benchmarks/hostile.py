"""Search for the text that costs most, for each character, as a multiple of ordinary prose under the same noise.

A motif is repeated to 5,000 characters, with a fresh letter for each `?` and a fresh common word for each `¶`. The
search keeps the dearest motifs and mutates them.
"""

import argparse
import string
import time
from pathlib import Path
from random import Random

import hf_firo
from hf_firo.engine.settings import NOISES

LENGTH = 5000
PIECES = [
    *"?????¶¶   ****..--!|$@134aeilc'`<>\n\\&%_([",
    *(
        "??",
        "????",
        "????????",
        "¶¶",
        "\u200b",
        "\u0301",
        "е",
        "é",
        "𝐚",
        "\ufffd",
        "Ã©",
        "🇫",
        "😀",
        "%41",
        "&#65;",
        "I",
    ),
]
STARTS = [
    "c*******v** ",
    "???????? ",
    "????????????? ",
    "¶¶¶¶? ",
    "? ",
    "?? ",
    "?*?*?*?*?* ",
    "?.?.?.?.?.? ",
    "?1|!?1 ",
]
KEPT = 6


def text_of(motif: str, words: list[str], random: Random) -> str:
    fill = {"?": lambda: random.choice(string.ascii_lowercase), "¶": lambda: random.choice(words)}
    text = ""
    while len(text) < LENGTH:
        text += "".join(fill[sign]() if sign in fill else sign for sign in motif)
    return text


def mutated(motif: str, random: Random) -> str:
    start = random.randrange(len(motif) + 1)
    if random.random() < 0.15:
        return (motif[:start] * 2 + motif[start:])[:200]
    return (
        motif[:start] + random.choice(PIECES) * random.choice((0, 1, 1, 2)) + motif[start + random.randrange(2) :]
        or "?"
    )


def cost(denoise: hf_firo.Denoiser, texts: list[str], runs: int) -> float:
    """CPU seconds for a character, in the quickest run."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        denoise(texts)
        times.append(time.process_time() - start)
    return min(times) / sum(map(len, texts))


def worst(denoise: hf_firo.Denoiser, prose: list[str], tries: int, seed: int) -> list[tuple[float, str]]:
    random = Random(seed)
    words = [word for word in " ".join(prose[:300]).split() if word.isalpha()]
    usual, found = cost(denoise, prose, 3), {}
    for number in range(tries):
        dearest = sorted(found, key=found.get)[-KEPT:]
        motif = STARTS[number] if number < len(STARTS) else mutated(random.choice(dearest), random)
        found[motif] = cost(denoise, [text_of(motif, words, Random(seed))], 1 + (number < len(STARTS)))
    dearest = sorted(found, key=found.get)[-KEPT:]
    return sorted(((cost(denoise, [text_of(one, words, random)], 3) / usual, one) for one in dearest), reverse=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", type=Path, help="a file of ordinary text")
    parser.add_argument("--noise", choices=NOISES, nargs="+", default=NOISES)
    parser.add_argument("--tries", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    lines = given.prose.read_text(encoding="utf-8-sig").splitlines()
    for noise in given.noise:
        ratios = worst(hf_firo.Denoiser(noise=noise), lines, given.tries, given.seed)
        print(f"{noise:7}", *(f"{ratio:.0f}x {motif!a}" for ratio, motif in ratios[:3]), sep="   ", flush=True)
