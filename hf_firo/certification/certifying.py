"""`certify`, for transformers' text-classification pipelines."""

from functools import partial
from string import ascii_lowercase
from typing import Any

import numpy as np
import torch
from transformers import TextClassificationPipeline

from hf_firo.certification.verdicts import Certificate, Prover
from hf_firo.engine.text.words import MAX_TOKEN_LENGTH
from hf_firo.guarding.classifiers import Texts, can_batch, token_limit
from hf_firo.guarding.guards import guard
from hf_firo.guarding.pipelines import GuardedPipeline
from hf_firo.noise.edited_texts import find_words
from hf_firo.pipeline.denoising import TextDenoisingPipeline
from hf_firo.pipeline.options import whole_number

DEFAULT_BUDGET = 20_000
MAX_TEXT_LENGTH = 10_000
_BATCH_SIZE = 32


def _check_fits(classifier: Any, texts: Texts) -> None:
    tokens = len(classifier.tokenizer(*texts, verbose=False)["input_ids"])
    limit = token_limit(classifier.model, classifier.tokenizer)
    if tokens > limit and not classifier._preprocess_params.get("truncation"):
        raise ValueError(
            f"Expected the text and its edits to fit the classifier's {limit} tokens, got {tokens} in "
            f"{texts[0]!r:.60}. Shorten it, or certify a pipeline that was made with truncation=True."
        )


def _logits(classifier: Any, examples: list[Texts]) -> np.ndarray:
    for texts in examples:
        _check_fits(classifier, texts)
    inputs = [dict(zip(("text", "text_pair"), texts, strict=False)) for texts in examples]
    order = {label: number for number, label in classifier.model.config.id2label.items()}

    def run(some: list[Any], batch_size: int) -> np.ndarray:
        answers: Any = classifier(some, top_k=None, function_to_apply="none", batch_size=batch_size)
        return np.array([[one["score"] for one in sorted(row, key=lambda one: order[one["label"]])] for row in answers])

    can_pad = can_batch(classifier.model, classifier.tokenizer)
    logits = run(inputs, _BATCH_SIZE if can_pad else 1)
    # A batch rounds differently from a text alone, which matters only near a tie.
    tolerance = 1e-3 if classifier.model.dtype in (torch.float32, torch.float64) else 0.5
    for row in np.flatnonzero(np.diff(np.sort(logits)[:, -2:])[:, 0] < tolerance) if can_pad else ():
        logits[row] = run([inputs[row]], 1)[0]
    return logits


def _checked_guard(classifier: Any, denoiser: Any, options: dict[str, Any]) -> tuple[Any, TextDenoisingPipeline]:
    if isinstance(classifier, GuardedPipeline):
        if denoiser is not None or options:
            raise TypeError("Expected a guard or a denoiser's options, got both. Give the options to the guard.")
        classifier, denoiser = classifier.pipeline, classifier.denoiser
    if not isinstance(classifier, TextClassificationPipeline):
        raise TypeError(
            f"Expected a text classifier, got {classifier!r:.60}. Write pipeline('text-classification', model=...)."
        )
    names = list((classifier.model.config.id2label or {}).values())
    if len(set(names)) != len(names) or len(names) < 2:
        raise ValueError(
            f"Expected a classifier with two or more classes, each with its own name, got {names}. "
            "A single score has no prediction that could change."
        )
    denoiser = guard(classifier, denoiser, **options).denoiser
    if not isinstance(denoiser, TextDenoisingPipeline):
        raise TypeError(
            f"Expected a text-denoising pipeline, whose context is known to be finite, got {denoiser!r:.60}. "
            "Give its options to pipeline() instead of wrapping it."
        )
    if denoiser.options().rescorer is not None:
        raise ValueError(
            "Expected a denoiser without a rescorer, got one with. A rescorer would have to read every edited "
            "text, which is slower than classifying them all. Leave out `rescorer`."
        )
    return classifier, denoiser


def checked_example(classifier: Any, texts: tuple[Any, ...]) -> Texts:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"Expected one text, got {text!r:.60}. Call certify for each text; a pair has text_pair=.")
        if len(text) > MAX_TEXT_LENGTH or any(len(word.text) > MAX_TOKEN_LENGTH for word in find_words([text])):
            raise ValueError(
                f"Expected at most {MAX_TEXT_LENGTH} characters, and {MAX_TOKEN_LENGTH} in a word, got more in "
                f"{text!r:.60}. Shorten it."
            )
    _check_fits(classifier, texts)
    return texts


def certify(
    classifier: Any,
    text: str,
    text_pair: str | None = None,
    *,
    max_words: int = 1,
    budget: int = DEFAULT_BUDGET,
    alphabet: str = ascii_lowercase,
    progress: bool = True,
    denoiser: TextDenoisingPipeline | None = None,
    **options: Any,
) -> Certificate:
    """Whether any choice of one edit in each of up to `max_words` words changes the defended classifier's label.

    Args:
        classifier: A text-classification pipeline behind `guard`; or a bare one, with `denoiser` or `options`.
        text: The text, and with `text_pair` the first of a pair. The words of both may be edited.
        max_words: The paper's D.
        budget: The most texts to classify before the verdict is "unknown".
        alphabet: The characters to insert and substitute: any, such as signs and blanks too.
        progress: Whether a run of more than two seconds shows a bar.
        denoiser: As for `guard`, but it must be a `text-denoising` pipeline without a rescorer.
        options: As for `guard`.
    """
    max_words, budget = whole_number("max_words", max_words, 0), whole_number("budget", budget, 1)
    if not isinstance(alphabet, str) or not alphabet:
        raise ValueError(f"Expected alphabet to be a string of characters, such as 'abcé.-', got {alphabet!r}.")
    classifier, denoise = _checked_guard(classifier, denoiser, options)
    texts = checked_example(classifier, (text,) if text_pair is None else (text, text_pair))
    prover = Prover(partial(_logits, classifier), denoise, texts, alphabet, budget)
    return prover.certify(max_words, classifier.model.config.id2label, progress)
