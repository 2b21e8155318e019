"""Find the texts in what a model is given, and put others in their places."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch

from hf_firo.data.tables.base import is_missing
from hf_firo.pipeline.denoisers import Denoiser, run_denoiser
from hf_firo.pipeline.inputs import is_stream, items

Replace = Callable[[str], str]
# Copies an input, with each text that is to be repaired passed through the function.
Walk = Callable[[Any, Replace], Any]
# A text, and what the denoiser made of it.
Repair = tuple[str, Mapping[str, Any]]

_TEXT_KEYS = {"text", "text_pair", "query", "document"}
_MEDIA_KEYS = {"image", "audio", "video", "array"}


def is_chat(given: Any) -> bool:
    return isinstance(given, list | tuple) and bool(given) and isinstance(given[0], Mapping) and "role" in given[0]


def map_chat(chat: Any, replace: Replace) -> list[Any]:
    """Only the user's words. A turn's content may be a list of parts, such as texts, images and tools' results."""

    def content(part: Any) -> Any:
        if isinstance(part, list | tuple):
            return list(map(content, part))
        if isinstance(part, Mapping) and part.get("type") == "text":
            return {**part, "text": content(part.get("text"))}
        return replace(part) if isinstance(part, str) else part

    if not all(isinstance(turn, Mapping) and "role" in turn for turn in chat):
        raise TypeError(f'Expected each turn of a chat to be {{"role": ..., "content": ...}}, got {chat!r:.80}.')
    return [{**turn, "content": content(turn.get("content"))} if turn["role"] == "user" else turn for turn in chat]


def _is_media(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.dtype.kind in "biuf"
    if isinstance(given, Mapping):
        return bool(_MEDIA_KEYS & given.keys())
    return isinstance(given, torch.Tensor) or type(given).__module__.startswith(("PIL.", "torchcodec."))


def map_texts(given: Any, replace: Replace) -> Any:
    """A text, a chat, a record, or any nest of those. What might hide a text is refused, so that none slips by."""
    if isinstance(given, str):
        return replace(given)
    if is_chat(given):
        return map_chat(given, replace)
    if isinstance(given, Mapping) and _TEXT_KEYS & given.keys():
        return {key: map_texts(value, replace) if key in _TEXT_KEYS else value for key, value in given.items()}
    if is_missing(given) or _is_media(given):
        return given
    if isinstance(given, list | tuple):
        mapped = [map_texts(item, replace) for item in given]
        return tuple(mapped) if isinstance(given, tuple) else mapped
    if isinstance(given, np.ndarray):
        return np.array(map_texts(given.tolist(), replace), dtype=str if given.dtype.kind == "U" else object)
    if is_stream(given) and not hasattr(given, "__len__"):
        raise TypeError(f"Expected a list of texts, got {type(given).__name__}. Write list(...) around it.")
    if type(given).__module__.partition(".")[0] == "pandas" and hasattr(given, "map"):
        return given.map(lambda item: map_texts(item, replace))
    return map_texts(given.to_pylist() if hasattr(given, "to_pylist") else list(items(given)), replace)


def texts_of(given: Any, walk: Walk) -> list[str]:
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    walk(given, note)
    return texts


def repairs_of(denoiser: Denoiser, texts: Iterable[str]) -> dict[str, Mapping[str, Any]]:
    """Each text is denoised once, however often it comes, as a query does in a reranker's pairs."""
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, run_denoiser(denoiser, distinct), strict=True)) if distinct else {}


def repaired(denoiser: Denoiser, given: Any, walk: Walk = map_texts) -> tuple[Any, list[Repair]]:
    """`given` with its texts denoised, all in one call."""
    texts = texts_of(given, walk)
    results = repairs_of(denoiser, texts)
    return walk(given, lambda text: results[text]["denoised_text"]), [(text, results[text]) for text in texts]
