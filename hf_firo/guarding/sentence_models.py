"""Put a denoiser in front of the embedders and rerankers of sentence-transformers."""

import re
from types import MethodType
from typing import Any

import torch

from hf_firo.guarding.arguments import first_argument
from hf_firo.guarding.base import Guard, answer
from hf_firo.guarding.gate import Walk
from hf_firo.guarding.kinds import sentence_model_kind
from hf_firo.guarding.texts import Walker

_INPUT_NAMES = ("inputs", "sentences", "texts")
# These reach the model only through its other methods, so they are run with the guard as `self`.
_REBOUND = {"evaluate", "smart_batching_collate", "encode_multi_process"}
_TEXTLESS = re.compile(
    r"(get_|set_|similarity|truncate_|gradient_checkpointing_).*|.*_adapters?|.*_multi_process_pool"
    r"|supports|is_singular_input|sparsity|intersection|decode"
)


def _unchanged(walker: Walker, given: Any) -> Any:
    return given


def _first_of_pairs(walker: Walker, given: Any) -> Any:
    listed = given.tolist() if hasattr(given, "tolist") else list(given)
    if listed and not isinstance(listed[0], list | tuple):
        return [walker.texts(listed[0]), *listed[1:]]
    return [_first_of_pairs(walker, pair) for pair in listed]


class _GuardedSentenceModel(Guard):
    has_queries = True

    def _reads_no_text(self, method: str) -> bool:
        return hasattr(torch.nn.Module, method) or bool(_TEXTLESS.fullmatch(method))

    def __getattr__(self, name: str) -> Any:
        return MethodType(getattr(type(self.unguarded), name), self) if name in _REBOUND else super().__getattr__(name)

    def __getitem__(self, index: Any) -> Any:
        return self.unguarded[index]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The network, on what `preprocess` or `tokenize` gives."""
        return self.unguarded(*args, **kwargs)

    def _description(self) -> dict[str, Any]:
        return {"kind": sentence_model_kind(self.unguarded)}

    def _walk(self, kwargs: dict[str, Any]) -> Walk:
        """How to find the texts to repair in a call that need not be one on queries."""
        raise NotImplementedError

    def _run(self, method: str, walk: Walk, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.gate.check_mark_shows(return_corrections := kwargs.pop("return_corrections", False))
        inputs, args = first_argument(args, kwargs, _INPUT_NAMES)
        # The model puts its prompt in front only after this.
        inputs, repairs = self.gate.repaired(inputs, walk)
        return answer(getattr(self.unguarded, method)(inputs, *args, **kwargs), repairs, return_corrections)

    def preprocess(self, *args: Any, **kwargs: Any) -> Any:
        return self._run("preprocess", self._walk(kwargs), args, kwargs)

    def tokenize(self, *args: Any, **kwargs: Any) -> Any:
        return self._run("tokenize", self._walk(kwargs), args, kwargs)

    def save_pretrained(self, path: Any, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """With the library's name for the folder."""
        super().save_pretrained(path, *args, **kwargs)

    save = save_pretrained


class GuardedEmbedder(_GuardedSentenceModel):
    def _walk(self, kwargs: dict[str, Any]) -> Walk:
        is_query = "query" in (kwargs.get("task"), kwargs.get("prompt_name"))
        return Walker.texts if is_query or not self.queries_only else _unchanged

    def encode(self, *args: Any, **kwargs: Any) -> Any:
        return self._run("encode", self._walk({"prompt_name": args[1], **kwargs} if args[1:] else kwargs), args, kwargs)

    def encode_query(self, *args: Any, **kwargs: Any) -> Any:
        return self._run("encode_query", Walker.texts, args, kwargs)

    def encode_document(self, *args: Any, **kwargs: Any) -> Any:
        return self._run("encode_document", self._walk({}), args, kwargs)


class GuardedReranker(_GuardedSentenceModel):
    def _walk(self, kwargs: dict[str, Any]) -> Walk:
        return _first_of_pairs if self.queries_only else Walker.texts

    def predict(self, *args: Any, **kwargs: Any) -> Any:
        return self._run("predict", self._walk(kwargs), args, kwargs)

    def rank(self, query: Any, documents: Any, *args: Any, return_corrections: bool = False, **kwargs: Any) -> Any:
        self.gate.check_mark_shows(return_corrections)
        documents = list(documents)
        read, repairs = self.gate.repaired([query] if self.queries_only else [query, *documents])
        ranking = self.unguarded.rank(read[0], documents if self.queries_only else read[1:], *args, **kwargs)
        ranking = [hit | {"text": documents[hit["corpus_id"]]} if "text" in hit else hit for hit in ranking]
        return answer(ranking, repairs, return_corrections)
