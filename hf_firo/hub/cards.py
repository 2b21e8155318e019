"""The model card."""

import json
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from huggingface_hub import EvalResult, ModelCard, ModelCardData
from huggingface_hub.utils import validate_repo_id

from hf_firo import DEFAULT_MODEL, TASK
from hf_firo.hub.shipped import shipped_folder
from hf_firo.model.architecture import ROWS
from hf_firo.model.folder import CONFIG, read_network
from hf_firo.model.loaded import LoadedModel
from hf_firo.model.locating import Source
from hf_firo.model.training_report import ADAPTATION_MEASURES

_HELD_OUT = {"human": "made-up human typos", "attack": "an attacker's edits", "clean": "no noise"}
_MEASURES = {"precision": "Precision (%)", "recall": "Recall (%)", "f1": "F1 (%)", "damage": "Changes per 1,000 words"}


def _as_text(text: str) -> str:
    """One line that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&#!$~]|^[-+=])", r"\\\1", " ".join(text.split()))


def _identifiers(name: str, given: Any, example: str) -> list[str]:
    values = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    for value in values:
        if not isinstance(value, str) or not re.fullmatch(r"\w[\w./+:-]*", value):
            raise ValueError(f"Expected {name} to be an identifier of the Hub, such as {example!r}, got {value!r}.")
    return values


def _checked_results(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    for row in results:
        is_named = isinstance(row, Mapping) and all(isinstance(row.get(key), str) for key in ("dataset", "metric"))
        if not is_named or not isinstance(row.get("value"), Real):
            raise ValueError(
                f'Expected results like [{{"dataset": "Tickets", "metric": "F1", "value": 80.5}}], got the row {row!r}.'
            )
    return [{"dataset": row["dataset"], "metric": row["metric"], "value": float(row["value"])} for row in results]


def _has_default_weights(model: LoadedModel) -> bool:
    """So that the built-in model keeps its credits and licence, wherever it has been saved since."""
    default = read_network(Source(DEFAULT_MODEL, CONFIG)).weights
    # Adapting appends rows for new words, and changes no weight. A lower precision rounds them to 8 bits.
    own = model.weights | {ROWS: model.weights[ROWS][: len(default[ROWS])]}
    return default.keys() == own.keys() and all(
        weights.shape == own[name].shape and np.allclose(weights, own[name], rtol=2**-8 * (name != ROWS), atol=0)
        for name, weights in default.items()
    )


def _default_facts() -> dict[str, Any]:
    folder = shipped_folder("hub_cards")
    return json.loads((folder / "default_results.json").read_text(encoding="utf-8")) | {
        "training_data": (folder / "default_training_data.md").read_text(encoding="utf-8").strip(),
        "license": "cc-by-sa-4.0",
        "language": "en",
    }


def _trainer_facts(report: Mapping[str, Any]) -> dict[str, Any]:
    """What `firo train` recorded."""
    if not {"held_out", "corpus_lines"} <= report.keys():
        return {"training_data": "Not recorded."}
    figures = [(*name.partition("_")[::2], value) for name, value in report["held_out"].items()]
    return {
        "training_data": f"{report['corpus_lines']:,} lines of text, into which typos were put by a program.",
        "language": report.get("language"),
        "method": "Held-out lines come from the training text and their noise from the program that made the "
        "training noise, so real typos will score lower.",
        "results": [
            {"dataset": f"Held-out lines with {_HELD_OUT[noise]}", "metric": _MEASURES[measure], "value": value}
            for noise, measure, value in figures
            if noise in _HELD_OUT and measure in _MEASURES
        ],
    }


def _adapted_facts(base: Mapping[str, Any], adaptations: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The credits and licence of the model that was adapted, with the figures of `firo adapt` in place of its own."""
    steps = [
        f"It was then adapted with `firo adapt` to {step['corpus_words']:,} words of other text, from which it learned "
        f"{step['words']:,} words and {step['typos']:,} typos that were each in at least {step['min_count']:d} texts."
        for step in adaptations
    ]
    return dict(base) | {
        "training_data": "\n\n".join([base["training_data"], *steps]),
        "method": "The held-out text is a sample of the last text that it was adapted to, and may have typos of its "
        "own. A made-up typo is one random edit.",
        "results": [
            {"dataset": f"Held-out text, {when} adapting", "metric": ADAPTATION_MEASURES[name], "value": value}
            for when, figures in adaptations[-1]["held_out"].items()
            for name, value in figures.items()
            if name in ADAPTATION_MEASURES
        ],
    }


def _facts(model: LoadedModel) -> dict[str, Any]:
    report = model.report
    facts = _default_facts() if _has_default_weights(model) else _trainer_facts(report)
    return _adapted_facts(facts, report["adaptations"]) if report.get("adaptations") else facts


def _eval_result(row: Mapping[str, Any]) -> EvalResult:
    dataset, metric = (" ".join(row[key].split()) for key in ("dataset", "metric"))
    dataset_type, metric_type = (re.sub(r"\W+", "-", name.lower()).strip("-") for name in (dataset, metric))
    return EvalResult(TASK, dataset_type, dataset, metric_type, row["value"], metric_name=metric)


def model_card(
    denoise: Any,
    repo_id: str,
    *,
    license: str | None = None,
    language: str | Sequence[str] | None = None,
    datasets: str | Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    training_data: str | None = None,
    results: Sequence[Mapping[str, Any]] = (),
) -> ModelCard:
    """The card that `push_to_hub` uploads for a pipeline or a `Denoiser`.

    Args:
        license, language, datasets, tags: The Hub's identifiers, such as `"mit"`, `"fr"` and `"owner/name"`.
        training_data: What the model was trained on, as plain text.
        results: Rows with `dataset`, `metric` and `value`, shown after those that the model came with.
    """
    validate_repo_id(repo_id)
    if not isinstance(training_data, str | None) or not isinstance(license, str | None):
        raise TypeError(f"Expected training_data and license to be strings, got {training_data!r} and {license!r}.")
    model = getattr(denoise, "light", denoise).model
    config, facts = model.config, _facts(model)
    rows = _checked_results([*facts.get("results", []), *results])
    license = next(iter(_identifiers("license", license or facts.get("license"), "apache-2.0")), None)
    metadata = ModelCardData(
        pipeline_tag=TASK,
        library_name="transformers",
        license=license,
        language=_identifiers("language", language or facts.get("language"), "en") or None,
        datasets=_identifiers("datasets", datasets, "owner/name") or None,
        tags=["firo", TASK, "spelling-correction", "robustness", *_identifiers("tags", tags, "medical")],
        model_name=repo_id.split("/")[-1],
        eval_results=[_eval_result(row) for row in rows] or None,
    )
    return ModelCard.from_template(
        metadata,
        template_str=(shipped_folder("hub_cards") / "model.md.jinja").read_text(encoding="utf-8"),
        repo_id=repo_id,
        title=_as_text(repo_id.split("/")[-1]),
        vocabulary=f"{config['vocab_size']:,}",
        user_words=len(denoise.user_words()),
        context="one line at a time"
        if config["context"] == "global_attention"
        else "only a few words around each word",
        training_data=f"{_as_text(training_data or '')}\n\n{facts['training_data']}".strip(),
        results=[row | {key: _as_text(row[key]) for key in ("dataset", "metric")} for row in rows],
        method=facts.get("method"),
    )
