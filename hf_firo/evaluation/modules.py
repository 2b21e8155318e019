"""Where the `evaluate` modules are, and what they share."""

from collections.abc import Iterable, Mapping
from typing import Any

from hf_firo._extras import import_extra
from hf_firo.hub.shipped import METRICS, shipped_folder


def metric_path(name: str) -> str:
    """What to give `evaluate.load` for `"robustness"`, `"fidelity"` or `"denoising"`."""
    if name not in METRICS:
        raise ValueError(f"Expected a metric out of {METRICS}, got {name!r}.")
    return str(shipped_folder("metrics") / name)


def copies_metric_info(description: str, returns: str) -> Any:
    """The `evaluate.MetricInfo` of a metric over the denoised copies of clean texts."""
    evaluate, datasets = import_extra("evaluate", "metrics"), import_extra("datasets", "metrics")
    text = datasets.Value("string")
    return evaluate.MetricInfo(
        description=description,
        citation="FiRo: Finite-context Indexing of Restricted Output Space for NLP Models Facing Noisy Input",
        inputs_description=(
            "\nArgs:\n    predictions: for each clean text, a list with the denoised versions of its noisy copies.\n"
            f"    references: the clean texts.\nReturns:\n    {returns}\n"
        ),
        features=datasets.Features({"predictions": datasets.Sequence(text), "references": text}),
    )


def text_list(name: str, texts: Any) -> list[str]:
    if isinstance(texts, str | Mapping) or not isinstance(texts, Iterable):
        raise TypeError(f"Expected {name} to be a list of texts, got {texts!r:.60}. Put a single text in a list.")
    listed = list(texts)
    for position, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"Expected a string at position {position} of {name}, got {text!r:.60}.")
    return listed


class EveryRowChecked:
    """For an `evaluate.Metric`, which checks only a batch's first row, and then casts the others to fit."""

    features: Any

    def _checked(self, name: str, column: Any) -> Any:
        if column is None or name not in self.features:
            return column
        try:
            if isinstance(column, str) or not hasattr(self.features[name], "feature"):
                return text_list(name, column)
            return [text_list(f"{name}[{number}]", row) for number, row in enumerate(column)]
        except TypeError as error:
            raise ValueError(str(error)) from None  # As `evaluate` raises for the first row.

    def add_batch(self, **columns: Any) -> None:
        """Add a batch of examples."""
        super().add_batch(**{name: self._checked(name, column) for name, column in columns.items()})  # type: ignore[misc]

    def add(self, *, prediction: Any = None, reference: Any = None, **others: Any) -> None:
        """Add one example."""
        example = {"predictions": prediction, "references": reference, **others}
        self.add_batch(**{name: [value] for name, value in example.items()})


def check_lengths(**columns: list[Any]) -> None:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) != 1 or 0 in lengths.values():
        raise ValueError(f"Expected lists of one length, with at least one example, got the lengths {lengths}.")
