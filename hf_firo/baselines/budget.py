"""The sizes of the baselines' training. docs/benchmark.md explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    firo_width: int = 768
    firo_learning_rate: float = 0.001
    scrnn_learning_rate: float = 0.01
    batch_words: int = 5000
    round_batches: int = 200
    max_rounds: int = 1000
    word_frequencies: tuple[str, ...] = ("wordfreq:en",)
