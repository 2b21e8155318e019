"""Tell the libraries' objects apart without importing the libraries."""

from typing import Any

SENTENCE_MODELS = ("CrossEncoder", "SentenceTransformer", "SparseEncoder", "MultiVectorEncoder")


def is_a(model: Any, library: str, name: str) -> bool:
    return any(kind.__name__ == name and kind.__module__.partition(".")[0] == library for kind in type(model).__mro__)


def sentence_model_kind(model: Any) -> str | None:
    return next((kind for kind in SENTENCE_MODELS if is_a(model, "sentence_transformers", kind)), None)
