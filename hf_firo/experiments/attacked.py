"""A model under attack behind each defence: the rows of a GLUE task or of CoNLL-2003."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from tqdm.auto import tqdm

from hf_firo.certification.proving import prove
from hf_firo.certification.targets import Target
from hf_firo.data.labelled_files import Example
from hf_firo.evaluation.counts import f1
from hf_firo.experiments.backbones import Backbone, Classifier
from hf_firo.experiments.defences import OURS, Defences
from hf_firo.experiments.fingerprints import CERTIFIER, source_digest
from hf_firo.experiments.outcomes import outcomes
from hf_firo.experiments.results import Results, Row, packed, survival, unpacked
from hf_firo.experiments.search import search
from hf_firo.experiments.settings import Settings
from hf_firo.experiments.systems import BLACK_BOX, CERTIFIED, CLEAN, INNER, RAW, row_name
from hf_firo.guarding.classifiers import Texts
from hf_firo.hardening.workspace import weights_digest

_logger = logging.getLogger(__name__)


def _scores(table: np.ndarray) -> list[float]:
    return f1(table.sum(0)).round(2).tolist()


class Attacked:
    """`backbone` gives the model for a defence and its kind of training text."""

    def __init__(
        self,
        backbone: Callable[[str, str], Backbone],
        examples: Sequence[Example],
        defences: Defences,
        settings: Settings,
        results: Results,
    ) -> None:
        self._backbone, self._examples, self._defences = backbone, examples, defences
        self._settings, self._results = settings, results

    def _search(self, defence: str, text: str, attack: str) -> list[list[Texts]]:
        backbone, denoiser, settings = self._backbone(defence, text), self._defences.denoiser(defence), self._settings
        depths = [settings.max_words] * len(self._examples)
        options = {"until_wrong": attack != BLACK_BOX, "inner": attack == INNER}
        return search(backbone, denoiser, self._examples, depths, settings.beam_width, settings.seed, **options)

    @cached_property
    def _black_box_texts(self) -> list[list[Texts]]:
        """One search, on the bare raw-text backbone, serves every defence."""
        return self._search("none", RAW, BLACK_BOX)

    def _measure(self, defence: str, text: str, attack: str, examples: Sequence[Example]) -> Row:
        if attack == CLEAN:
            levels = [[example.texts] for example in examples]
        else:
            levels = self._black_box_texts if attack == BLACK_BOX else self._search(defence, text, attack)
        backbone, most = self._backbone(defence, text), 0 if attack == CLEAN else self._settings.max_words
        table = outcomes(backbone, self._defences.denoiser(defence), examples, levels, most)
        scores = _scores(table)
        _logger.info("%s: %s", row_name(defence, text, attack), scores)
        return {"scores": scores, "backbone": weights_digest(backbone.model)} | packed(
            table, isinstance(backbone, Classifier)
        )

    def add(self, defence: str, text: str, attack: str, examples: Sequence[Example] | None = None) -> None:
        """Only `CLEAN` may have `examples` of its own."""
        measure = partial(self._measure, defence, text, attack, examples or self._examples)
        self._results.ensure(row_name(defence, text, attack), self._defences.basis(defence), measure)

    def _certify(self) -> Row:
        backbone, most = self._backbone(OURS[0], RAW), self._settings.certified_words
        names = [str(number) for number in range(backbone.model.config.num_labels)]

        def logits(inputs: Sequence[Texts]) -> np.ndarray:
            return np.concatenate(backbone.logits(list(inputs)))

        survived, unknown, calls, brute_force_calls = [], 0, 0, 0
        texts, labels = zip(*self._examples, strict=True)
        target, answers = Target(logits, names, self._defences.ours), [frozenset([label]) for label in labels]
        certificates = prove(target, texts, most, self._settings.certified_budget, answers=answers)
        for label, certificate in zip(tqdm(labels, "certifying", leave=False, disable=None), certificates, strict=True):
            survived.append(certificate.certified_words + 1 if certificate.label == names[label] else 0)
            unknown += certificate.verdict == "unknown"
            calls += certificate.classifier_calls
            brute_force_calls += certificate.brute_force_calls
        counts = survival(most + 1, survived)
        scores = _scores(unpacked(counts))
        _logger.info("Certified: %s, with %d unknown", scores, unknown)
        row = {"scores": scores, "unknown": unknown, "classifier_calls": calls, "brute_force_calls": brute_force_calls}
        return row | counts

    def add_certified(self) -> None:
        if self._settings.certified_words:
            basis = [self._defences.basis(OURS[0]), self._settings.certified_words, self._settings.certified_budget]
            self._results.ensure(row_name(OURS[0], RAW, CERTIFIED), [*basis, source_digest(CERTIFIER)], self._certify)
