"""Run the experiments that are asked for, and skip what their result files already hold."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import torch
from filelock import FileLock

from hf_firo.data.typo_sets import TextSet, read_sets
from hf_firo.experiments.attacked import Attacked
from hf_firo.experiments.backbones import Backbone
from hf_firo.experiments.defences import ABLATIONS, OURS, Defences
from hf_firo.experiments.fingerprints import MEASURES, source_digest
from hf_firo.experiments.results import Results, Row
from hf_firo.experiments.settings import GLUE_TASKS, NER_TASK, Settings, digest
from hf_firo.experiments.systems import CLEAN, PROCESSED, RAW, SYSTEMS, attacks_on
from hf_firo.experiments.task_models import TaskModels
from hf_firo.experiments.tasks import evaluation_set, load_task, sample, split_file
from hf_firo.experiments.text_repair import stability, typo_correction
from hf_firo.experiments.titles import TITLES
from hf_firo.pipeline.denoisers import AnyDenoiser

_CORRECTORS = (*OURS, "paper", "scrnn_u", "scrnn_p", *ABLATIONS)
_logger = logging.getLogger(__name__)


@dataclass
class Benchmark:
    settings: Settings
    denoiser: str
    data: Path | None
    output: Path
    cache: Path
    device: torch.device
    chosen_defences: Collection[str] = tuple(TITLES)

    @cached_property
    def _defences(self) -> Defences:
        return Defences(self.denoiser, self.settings, self.data, self.cache, self.device)

    @contextmanager
    def _results(self, name: str, data: object) -> Iterator[Results]:
        """Several processes may share the folders, each at another experiment."""
        _logger.info("== %s", name)
        self.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self.cache / f"{name}.lock"):
            yield Results(self.output / f"{name}.json", self.settings, digest(data))

    def _chosen(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name in self.chosen_defences]

    def _task(self, name: str) -> None:
        task, settings, is_ner = load_task(name, self.data), self.settings, name == NER_TASK
        models = TaskModels(task, settings, self.cache / name, self.device)

        @lru_cache(maxsize=2)
        def backbone(defence: str, text: str) -> Backbone:
            if defence == "adversarial":
                return models.adversarially_trained()
            return models.fine_tuned(self._defences.denoiser(defence) if text == PROCESSED else None)

        examples = sample(task.evaluation, settings.tagged_examples if is_ner else settings.examples, settings.seed)
        with self._results(name, task) as results:
            attacked = Attacked(backbone, examples, self._defences, settings, results)
            for defence, text in SYSTEMS:
                if defence in self.chosen_defences:
                    for attack in attacks_on(defence, is_ner):
                        attacked.add(defence, text, attack)
            for defence in self._chosen(["none", *OURS]):
                attacked.add(defence, RAW, CLEAN, sample(task.evaluation, settings.clean_examples, settings.seed))
            if name in settings.certified_tasks and OURS[0] in self.chosen_defences:
                attacked.add_certified()

    def _measure_each(
        self, results: Results, names: Sequence[str], measure: Callable[[AnyDenoiser | None], Row]
    ) -> None:
        def row(name: str) -> Row:
            return measure(self._defences.denoiser(name))

        for name in self._chosen(names):
            basis = (self._defences.basis(name) or {}) | {"measures": source_digest(MEASURES)}
            results.ensure(name, basis, partial(row, name))

    def _typos(self, sets: Sequence[TextSet]) -> None:
        with self._results("typos", sets) as results:
            self._measure_each(results, _CORRECTORS, partial(typo_correction, sets=sets))

    def _stability(self) -> None:
        count, seed = self.settings.stability_texts, self.settings.seed
        tasks = (evaluation_set(name, self.data) for name in GLUE_TASKS)
        texts = [text for rows in tasks for text in sample([text for row in rows for text in row.texts], count, seed)]
        with self._results("stability", texts) as results:
            self._measure_each(results, ["none", *_CORRECTORS, "roben"], partial(stability, texts=texts, seed=seed))

    def _baselines(self) -> None:
        with self._results("baselines", None) as results:
            results.ensure("training", None, self._defences.training_report)

    def run(self, experiments: Sequence[str]) -> None:
        # What is missing is found now, not hours into the run.
        if self.data:
            for name in {*GLUE_TASKS, *experiments} & {*GLUE_TASKS, NER_TASK}:
                split_file(name, "train", self.data)
        others: dict[str, Callable[[], None]] = {"baselines": self._baselines, "stability": self._stability}
        if "typos" in experiments:
            if not self.data:
                raise ValueError("Expected --data for the experiment typos, whose sets are not on the Hub.")
            others["typos"] = partial(self._typos, read_sets(self.data))
        if self._chosen(OURS):
            self._defences.denoiser(OURS[0])
        for name in experiments:
            others.get(name, partial(self._task, name))()
