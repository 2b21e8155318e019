"""`certify`, and the checks of what it is given."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from hf_firo.certification.pipelines import PipelineScores
from hf_firo.certification.proving import DEFAULT_BUDGET, Certificate, prove
from hf_firo.certification.targets import Target, guarded_target
from hf_firo.guarding.classifiers import Texts
from hf_firo.noise.edited_texts import find_words
from hf_firo.pipeline.options import whole_number

# The work grows with the square of each.
MAX_TEXT_LENGTH, MAX_WORD_LENGTH = 10_000, 100


def is_within_limits(text: str) -> bool:
    return len(text) <= MAX_TEXT_LENGTH and all(len(word.text) <= MAX_WORD_LENGTH for word in find_words([text]))


def _check(target: Target, texts: tuple[Any, ...]) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"Expected one text, got {text!r:.60}. Call certify for each text; a pair has text_pair=.")
        if not is_within_limits(text):
            raise ValueError(
                f"Expected at most {MAX_TEXT_LENGTH} characters, and {MAX_WORD_LENGTH} in a word, got more in "
                f"{text!r:.60}. Shorten it."
            )
    if isinstance(target.classify, PipelineScores):
        target.classify.check_fits(texts)


def certify_all(
    classifier: Any,
    examples: Iterable[Texts],
    *,
    max_words: int = 1,
    budget: int = DEFAULT_BUDGET,
    alphabet: str = ascii_lowercase,
) -> Iterator[Certificate]:
    """As `certify`, for tuples of one text or two. All are checked first, and several share each batch."""
    max_words, budget = whole_number("max_words", max_words, 0), whole_number("budget", budget, 1)
    if not isinstance(alphabet, str) or not alphabet:
        raise ValueError(f"Expected alphabet to be a string of characters, such as 'abcé.-', got {alphabet!r}.")
    target, examples = classifier if isinstance(classifier, Target) else Target.of(classifier), list(examples)
    for texts in examples:
        _check(target, texts)
    return prove(target, examples, max_words, budget, alphabet)


def certify(
    classifier: Any,
    text: str,
    text_pair: str | None = None,
    *,
    max_words: int = 1,
    budget: int = DEFAULT_BUDGET,
    alphabet: str = ascii_lowercase,
    progress: bool = True,
    denoiser: Any = None,
    **options: Any,
) -> Certificate:
    """Whether any choice of one edit in each of up to `max_words` words changes the classifier's label.

    Args:
        classifier: A text-classification pipeline, a scikit-learn pipeline, or a function from texts to class
            probabilities. It is taken as it is, bare or behind `guard`, unless `denoiser` or `options` guard it.
        text: The text, and with `text_pair` the first of a pair. The words of both may be edited.
        max_words: The paper's D.
        budget: The most texts to classify before the verdict is "unknown".
        alphabet: The characters to insert and substitute: any, such as signs and blanks too.
        progress: Whether a run of more than two seconds counts its classifier calls on the screen.
        denoiser: As for `guard`.
        options: As for `guard`.
    """
    target = guarded_target(classifier, denoiser, options) if denoiser is not None or options else Target.of(classifier)
    texts = (text,) if text_pair is None else (text, text_pair)
    _check(target, texts)
    with tqdm(desc="certifying", unit=" calls", leave=False, delay=2, disable=not progress) as bar:

        def counted(examples: Any) -> np.ndarray:
            bar.update(len(examples))
            return target.classify(examples)

        limits: dict[str, Any] = {"max_words": max_words, "budget": budget, "alphabet": alphabet}
        return next(certify_all(replace(target, classify=counted), [texts], **limits))
