"""The baseline that changes the model instead of the text."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from hf_firo._files import read_json, staged, write_json
from hf_firo.data.labelled_files import Example
from hf_firo.evaluation.counts import f1
from hf_firo.experiments.backbones import Backbone
from hf_firo.experiments.fine_tuning import fine_tune
from hf_firo.experiments.outcomes import outcomes
from hf_firo.experiments.search import search
from hf_firo.experiments.settings import Settings
from hf_firo.experiments.tasks import sample

SCORES_FILE = "held_out_scores.json"
_PATIENCE = 2
# The model is already trained, and each round warms up anew.
_RATE_SHARE = 0.5
_logger = logging.getLogger(__name__)


def train_adversarially(
    start: Backbone,
    load: Callable[[Path], Backbone],
    training: Sequence[Example],
    held_out: Sequence[Example],
    settings: Settings,
    output: Path,
) -> None:
    """Train on clean rows and as many attacked ones, in rounds, until the held-out score under attack stops rising.

    Each round attacks the model as it then is. The held-out rows are attacked once, on `start`. The best round's
    model is left in `output`, as a transformers model.
    """
    width, most, work = settings.adversarial_beam_width, settings.max_words, output.with_name(f"{output.name}-rounds")
    attacked = search(start, None, held_out, [most] * len(held_out), width, settings.seed)

    def score(backbone: Backbone) -> float:
        return round(float(f1(outcomes(backbone, None, held_out, attacked, most).sum(0))[1:].mean()), 2)

    backbone, scores = None, [score(start)]
    while len(scores) == 1 or len(scores) - 2 - np.argmax(scores[1:]) < _PATIENCE:
        folder, seed = work / str(len(scores)), settings.seed + len(scores)
        if not folder.exists():
            rows, random = sample(training, settings.adversarial_rows, seed), Random(seed)
            backbone = backbone or load(Path(start.model.name_or_path))
            levels = search(backbone, None, rows, [random.randint(1, most) for _ in rows], width, seed)
            inputs = backbone.inputs([texts[end] for texts in levels for end in (0, -1)], None)
            labels = [row.label for row in rows for _ in range(2)]
            one_pass = replace(settings, epochs=1, seed=seed, learning_rate=_RATE_SHARE * settings.learning_rate)
            fine_tune(backbone, inputs, labels, one_pass, folder.with_suffix(".safetensors"))
            with staged(folder) as draft:
                backbone.save(draft)
                write_json(draft / SCORES_FILE, [*scores, score(backbone)])
        backbone, scores = load(folder), read_json(folder / SCORES_FILE)
        _logger.info("Adversarial training, held-out scores by round: %s", scores)
    best = work / str(1 + np.argmax(scores[1:]))
    write_json(best / SCORES_FILE, scores)
    best.rename(output)
    shutil.rmtree(work)
