"""Re-rank the candidates of doubtful words with a masked language model."""

import os
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer, Pipeline, PreTrainedModel, PreTrainedTokenizerBase

from hf_firo.engine.corrections import Correction, apply_corrections
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.lattice.choice import choose_corrections
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.lattice.wording import candidate_text
from hf_firo.engine.text.words import BOUNDARY
from hf_firo.model.loaded import is_cpu
from hf_firo.model.rescoring_terms import MIN_PROBABILITY, Answers, combine, terms_of, weights_for
from hf_firo.model.scoring import survive_fork

_MAX_CANDIDATES = 5
_CONTEXT_TOKENS = 12
_MAX_CONTEXT_PIECES = 32
_BATCH_SIZE = 48
_SUGGESTION = "distilbert/distilbert-base-uncased"
# A fast tokenizer, and a model with a hook on it, serve one thread at a time.
_MODEL_LOCK = threading.Lock()


class _Question(NamedTuple):
    """How likely is the word `pieces` between `left` and `right`?"""

    left: tuple[int, ...]
    pieces: tuple[int, ...]
    right: tuple[int, ...]


@contextmanager
def _evaluating(model: torch.nn.Module) -> Iterator[None]:
    """Without dropout for a while. The model may be the user's, and in the middle of training."""
    training = [module for module in model.modules() if module.training]
    model.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True


class Rescorer:
    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        if tokenizer.mask_token_id is None:
            raise ValueError(
                f"Expected a masked language model as rescorer, but {model.name_or_path} has no mask token."
            )
        self._model, self._tokenizer = model, tokenizer
        marked = tokenizer(tokenizer.mask_token)["input_ids"]
        place = marked.index(tokenizer.mask_token_id)
        self._opening, self._closing = marked[:place], marked[place + 1 :]

    @property
    def kind(self) -> str:
        return self._model.config.model_type

    @property
    def device(self) -> torch.device:
        return self._model.device

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        self._model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def rescore(self, analysis: Analysis, logits: np.ndarray, weights: Mapping[str, float]) -> np.ndarray:
        """New logits: the same candidates, in an order that the language model has a say in."""
        answers = self.ask(analysis, logits)
        if not answers.asked.any():
            return logits
        table = combine(answers, terms_of(analysis, answers), weights_for(self.kind, weights))
        return table[tuple(analysis.inputs["candidate_places"].T)].astype(np.float32)

    def ask(self, analysis: Analysis, logits: np.ndarray) -> Answers:
        places = tuple(analysis.inputs["candidate_places"].T)
        own = np.full((len(analysis.spans), places[1].max() + 1), -np.inf)
        own[places] = logits
        own -= np.logaddexp.reduce(own, axis=1, keepdims=True)
        asked = np.exp(own) >= MIN_PROBABILITY
        np.put_along_axis(asked, np.argsort(-own, axis=1, kind="stable")[:, _MAX_CANDIDATES:], False, axis=1)
        asked &= asked.sum(1, keepdims=True) > 1
        language, pieces = np.zeros((2, *own.shape))
        if asked.any():
            survive_fork()
            questions = self._questions(analysis, logits, *asked.nonzero())
            with _MODEL_LOCK, torch.inference_mode(), _evaluating(self._model):
                language[asked] = self._answers(questions)
            pieces[asked] = [len(question.pieces) for question in questions]
        return Answers(own, asked, language, pieces)

    def _questions(
        self, analysis: Analysis, logits: np.ndarray, doubts: np.ndarray, slots: np.ndarray
    ) -> list[_Question]:
        tokens, spans, text = analysis.tokens, analysis.spans, analysis.text
        context = _Context(analysis, choose_corrections(Lattice(analysis, logits), threshold=0.0))
        parts = []
        for doubt, slot in zip(doubts.tolist(), slots.tolist(), strict=True):
            first, last = spans[doubt]
            original = text[tokens.starts[first] : tokens.ends[last]]
            left, right = context.around(first, last)
            candidate = analysis.candidates.starts[doubt] + slot
            word = candidate_text(analysis, candidate, original, tokens.starts.item(first)) if slot else original
            # The space goes with the word, which is where byte-level tokenizers want it.
            parts += [left.rstrip(), left[len(left.rstrip()) :] + word, right]
        distinct = list(dict.fromkeys(parts))
        readable = [part.encode(errors="replace").decode() for part in distinct]
        with _MODEL_LOCK:
            encoded = self._tokenizer(readable, add_special_tokens=False, verbose=False)["input_ids"]
        pieces = dict(zip(distinct, map(tuple, encoded), strict=True))
        return [
            _Question(pieces[left][-_MAX_CONTEXT_PIECES:], pieces[word], pieces[right][:_MAX_CONTEXT_PIECES])
            for left, word, right in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        ]

    def _answers(self, questions: list[_Question]) -> np.ndarray:
        """Log-probabilities by the chain rule: each piece is predicted with itself and the later pieces masked."""
        wanted: defaultdict[tuple[tuple[int, ...], int], list[tuple[int, int]]] = defaultdict(list)
        for number, (left, pieces, right) in enumerate(questions):
            for known, piece in enumerate(pieces):
                masks = [self._tokenizer.mask_token_id] * (len(pieces) - known)
                before = (*self._opening, *left, *pieces[:known])
                wanted[(*before, *masks, *right, *self._closing), len(before)].append((number, piece))
        answers = np.zeros(len(questions))
        # Inputs of one length need no padding.
        for _, same_length in groupby(sorted(wanted, key=lambda key: len(key[0])), key=lambda key: len(key[0])):
            keys = list(same_length)
            for start in range(0, len(keys), _BATCH_SIZE):
                batch = keys[start : start + _BATCH_SIZE]
                ids, places = (torch.tensor(column, device=self._model.device) for column in zip(*batch, strict=True))
                for key, row in zip(batch, self._predict(ids, places), strict=True):
                    for number, piece in wanted[key]:
                        answers[number] += row[piece]
        return answers

    def _predict(self, ids: torch.Tensor, places: torch.Tensor) -> np.ndarray:
        """[inputs, pieces]: the log-probabilities at one place of each input."""
        rows = torch.arange(len(ids), device=ids.device)

        def keep_places(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
            return inputs[0][rows, places][:, None], *inputs[1:]

        # The output layer is a third of the work, and only one place of it is needed.
        head = self._model.get_output_embeddings()
        with head.register_forward_pre_hook(keep_places) if head is not None else nullcontext():
            logits = self._model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits
        return logits[rows, places * (logits.shape[1] > 1)].float().log_softmax(1).cpu().numpy()


class _Context:
    """The text around a word on its line, with the denoiser's own corrections made."""

    def __init__(self, analysis: Analysis, corrections: list[Correction]) -> None:
        self._analysis, self._corrections = analysis, corrections
        self._starts = [correction["start"] for correction in corrections]
        self._boundaries = np.flatnonzero(analysis.tokens.ids == BOUNDARY).tolist()

    def around(self, first: int, last: int) -> tuple[str, str]:
        tokens, after = self._analysis.tokens, bisect_left(self._boundaries, first)
        begin = max(first - _CONTEXT_TOKENS, self._boundaries[after - 1] + 1)
        finish = min(last + _CONTEXT_TOKENS, self._boundaries[bisect_left(self._boundaries, last)] - 1)
        return self._corrected(tokens.starts[begin], tokens.starts[first]), self._corrected(
            tokens.ends[last], tokens.ends[finish]
        )

    def _corrected(self, start: int, end: int) -> str:
        inside = self._corrections[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return apply_corrections(self._analysis.text, [fix for fix in inside if fix["end"] <= end], start, end)


@lru_cache(maxsize=2)
def _load(name: str, device: Any, **hub: Any) -> Rescorer:
    try:
        model, info = AutoModelForMaskedLM.from_pretrained(name, use_safetensors=True, output_loading_info=True, **hub)
    except ValueError as error:
        raise ValueError(f"Expected a masked language model as rescorer, got {name}. Try {_SUGGESTION}.") from error
    if info["missing_keys"]:
        raise ValueError(f"Expected a masked language model as rescorer, but {name} lacks its head. Try {_SUGGESTION}.")
    return Rescorer(model if is_cpu(device) else model.to(device), AutoTokenizer.from_pretrained(name, **hub))


def load_rescorer(rescorer: Any, device: Any = None, **hub: Any) -> Rescorer:
    """From a Hub id or a folder, onto `device`. A loaded model or a fill-mask pipeline stays where it is.

    `hub` holds options of `from_pretrained`, such as `token`.
    """
    if isinstance(rescorer, Rescorer):
        return rescorer
    if isinstance(rescorer, str | os.PathLike):
        return _load(os.fspath(rescorer), device, **hub)
    model = rescorer.model if isinstance(rescorer, Pipeline) else rescorer
    if not isinstance(model, PreTrainedModel) or not type(model).__name__.endswith("ForMaskedLM"):
        raise TypeError(
            "Expected rescorer to be a masked language model, its name or a fill-mask pipeline, got "
            f"{type(model).__name__}. Try {_SUGGESTION}."
        )
    tokenizer = getattr(rescorer, "tokenizer", None) or AutoTokenizer.from_pretrained(model.name_or_path, **hub)
    return Rescorer(model, tokenizer)
