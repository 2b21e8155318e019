"""What typos cost a search, and what the guard wins back: QNLI's questions against their answer sentences."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from hf_firo import DEFAULT_MODEL, guard
from hf_firo._files import open_text
from hf_firo.engine.settings import NOISES
from hf_firo.noise.edits import LETTER_RUN, edit_of_each_kind

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT = 0


def with_typo(question: str, random: Random) -> str:
    """One edit, at any place of a word of four or more letters that is no stop word. Names are such words too."""
    words = [word for word in LETTER_RUN.finditer(question) if len(word[0]) > 3]
    if not (words := [word for word in words if word[0].lower() not in ENGLISH_STOP_WORDS]):
        return question
    word = random.choice(words)
    typo = random.choice(edit_of_each_kind(word[0], ascii_lowercase, random))
    return question[: word.start()] + typo + question[word.end() :]


def cpu_seconds(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="QNLI's validation set, as JSON lines with question, sentence and label"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the denoiser")
    parser.add_argument("--noise", nargs="+", choices=NOISES, default=["human", "query"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="an .npz file that keeps the bare model's vectors for the next run")
    arguments = parser.parse_args()
    with open_text(arguments.data, "utf-8") as file:
        pairs = [row for row in map(json.loads, file) if row["label"] == ENTAILMENT]
    sentences = list(dict.fromkeys(pair["sentence"] for pair in pairs))
    answers = np.array([sentences.index(pair["sentence"]) for pair in pairs])
    clean, random = [pair["question"] for pair in pairs], Random(arguments.seed)
    noisy = [with_typo(question, random) for question in clean]

    embedder = SentenceTransformer(EMBEDDER, device="cpu")
    known: dict[str, np.ndarray] = {}
    if arguments.cache and arguments.cache.exists():
        with np.load(arguments.cache) as saved:
            known = dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))

    def vectors(texts: list[str]) -> np.ndarray:
        """Most repaired questions are the clean ones, and need no second encoding."""
        new = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(new, embedder.encode(new), strict=True))
        return np.stack([known[text] for text in texts])

    documents = vectors(sentences)

    def recall(questions: list[str]) -> float:
        return 100 * float(np.mean((vectors(questions) @ documents.T).argmax(1) == answers))

    best, worst = recall(clean), recall(noisy)
    print(f"{len(pairs)} questions, {len(sentences)} sentences. Recall at 1: clean {best:.2f}, with typos {worst:.2f}")
    for noise in arguments.noise:
        guarded = guard(embedder, model=arguments.model, noise=noise, queries_only=True)
        on_clean, on_noisy = (
            recall([result["denoised_text"] for result in guarded.denoiser(questions)]) for questions in (clean, noisy)
        )
        # The guard's own share is timed around an embedder that does nothing, which the encoder's jitter would hide.
        around_nothing = guard(len, guarded.denoiser)
        shares = []
        for calls in ([noisy[:512]], noisy[:100]):
            own, bare = (
                sum(cpu_seconds(function, call)[1] for call in calls)
                for function in (around_nothing, embedder.encode_query)
            )
            shares.append(own / bare)
        print(
            f"noise={noise}: clean {on_clean:.2f} ({on_clean - best:+.2f}), with typos {on_noisy:.2f} "
            f"({(on_noisy - worst) / (best - worst):.1%} won back). "
            f"Time added: {shares[0]:.1%} in batches, {shares[1]:.1%} one by one",
            flush=True,
        )
    if arguments.cache:
        np.savez(arguments.cache, texts=list(known), vectors=np.stack(list(known.values())))


if __name__ == "__main__":
    main()
