"""How a defended model fares on each example at each D."""

from collections.abc import Sequence

import numpy as np

from hf_firo.data.labelled_files import Example
from hf_firo.experiments.backbones import Backbone, Classifier, Counts, mistakes
from hf_firo.guarding.classifiers import Texts
from hf_firo.pipeline.denoisers import AnyDenoiser


def outcomes(
    backbone: Backbone,
    denoiser: AnyDenoiser | None,
    examples: Sequence[Example],
    levels: Sequence[Sequence[Texts]],
    max_words: int,
) -> np.ndarray:
    """[examples, D, 3]: the counts of the worst answer to the texts of levels 0 to D."""
    worst: dict[int, Counts] = {}
    table = np.zeros((len(examples), max_words + 1, 3), dtype=np.int64)
    for level in range(max_words + 1):
        numbers = [number for number, texts in enumerate(levels) if level < len(texts)]
        if level and isinstance(backbone, Classifier):
            numbers = [number for number in numbers if not mistakes(worst[number])]
        answers = backbone.logits(backbone.inputs([levels[number][level] for number in numbers], denoiser))
        for number, logits in zip(numbers, answers, strict=True):
            counts = backbone.counts(logits, examples[number].label)
            worst[number] = max(worst.get(number, counts), counts, key=mistakes)
        table[:, level] = list(worst.values())
    return table
