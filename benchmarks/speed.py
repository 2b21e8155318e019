"""Speed and accuracy beside other correctors, text in to text out, on one core and in one run.

Times are the process's CPU time, or on a GPU the wall clock's. Every corrector is warmed up on other text, and
then sees each text once.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import peers
import torch
from accuracy import formatted
from transformers import pipeline

import hf_firo
from hf_firo.data.typo_sets import TextSet, read_sets
from hf_firo.experiments.text_repair import typo_scores

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WARM_UP = ["Thsi sentense only wakes the corrector up, with `code` and a w0rd."] * 64
# Each peer, and the share of the lines that it gets: one in so many.
PEERS: dict[str, tuple[Callable[[], peers.Corrector], int]] = {
    "symspellpy lookup": (peers.symspell_lookup, 1),
    "symspellpy lookup, lower case only": (partial(peers.symspell_lookup, lower_case_only=True), 1),
    "symspellpy lookup_compound": (peers.symspell_compound, 5),
    "autocorrect": (peers.autocorrect, 20),
    "pyspellchecker": (peers.pyspellchecker, 40),
}
Timer = Callable[[], float]


def seconds(clock: Timer, function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = clock()
    result = function(*arguments)
    return clock() - start, result


def compare(clock: Timer, name: str, ours: peers.Corrector, peer: peers.Corrector, sets: list[TextSet]) -> None:
    """The two take turns, a set at a time, so that both meet the same load on the machine."""
    words = sum(len(text.split()) for text_set in sets for text in text_set.sources)
    peer(WARM_UP)
    runs = [[seconds(clock, correct, text_set.sources) for correct in (peer, ours)] for text_set in sets]
    totals = []
    for label, column in zip((name, "hf-firo, same text"), zip(*runs, strict=True), strict=True):
        totals.append(sum(spent for spent, _ in column))
        scores = typo_scores(sets, [output for _, output in column])["mean"]
        print(f"{label:36}{words / totals[-1]:10,.0f} words/s  {formatted(scores)}")
    print(f"{'':36}{totals[0] / totals[1]:10,.2f} times as fast, on {words:,} words", flush=True)


def one_sentence_a_call(clock: Timer, denoise: Any, texts: list[str], device: str) -> None:
    classify = partial(pipeline("text-classification", model=CLASSIFIER, device=device), truncation=True)
    classify(WARM_UP)
    blocks = [texts[start : start + 50] for start in range(0, len(texts), 50)]
    turns = [[seconds(clock, list, map(call, block))[0] for call in (denoise, classify)] for block in blocks]
    ours, theirs = (1000 * sum(column) / len(texts) for column in zip(*turns, strict=True))
    print(f"one sentence a call: {ours:.2f} ms, DistilBERT {theirs:.1f} ms, 1/{theirs / ours:.0f} of it")


def growth(clock: Timer, denoise: Any, texts: list[str]) -> None:
    for name, inputs in (("a list", texts), ("one line", " ".join(texts) + " ")):
        # Ten short runs around the long one, so that the machine's drift falls on both.
        spent = [seconds(clock, denoise, inputs * size)[0] for size in (1, 1, 1, 1, 1, 10, 1, 1, 1, 1, 1)]
        long = spent.pop(5)
        print(f"ten times the input, as {name}: {10 * long / sum(spent):.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.device == "cpu" else time.perf_counter
    torch.set_num_threads(1)
    sets = read_sets(arguments.data)
    denoise = pipeline("text-denoising", model=hf_firo.DEFAULT_MODEL, device=arguments.device)

    def ours(texts: list[str]) -> list[str]:
        return [result["denoised_text"] for result in denoise(texts)]

    ours(WARM_UP)
    for name, (build, step) in PEERS.items():
        compare(clock, name, ours, build(), [text_set.every(step) for text_set in sets])
    texts = [text for text_set in sets for text in text_set.sources]
    one_sentence_a_call(clock, denoise, texts[::20], arguments.device)
    growth(clock, denoise, texts)


if __name__ == "__main__":
    main()
