"""The sizes of the baselines' training. docs/benchmark.md explains each."""

from dataclasses import dataclass

from hf_firo.training.validation import PositiveAmount, PositiveCount


@dataclass(frozen=True)
class Budget:
    firo_width: PositiveCount = 768
    firo_learning_rate: PositiveAmount = 0.001
    scrnn_learning_rate: PositiveAmount = 0.01
    batch_words: PositiveCount = 5000
    round_batches: PositiveCount = 200
    max_rounds: PositiveCount = 1000
    word_frequencies: tuple[str, ...] = ("wordfreq:en",)
