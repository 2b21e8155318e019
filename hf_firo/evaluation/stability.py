"""Robustness and fidelity, the paper's equations 4 and 5.

For a clean text x, Z holds the denoised versions of its noisy copies, and x itself. A text is its row of tokens,
cut at white space.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from random import Random
from statistics import fmean
from string import ascii_lowercase
from typing import TypeVar

import numpy as np
import regex
from rapidfuzz.distance import LCSseq

from hf_firo.evaluation.modules import check_lengths, text_list
from hf_firo.noise.edits import MARKED_LETTER_RUN, checked_alphabet, edit_of_each_kind, is_editable
from hf_firo.pipeline.denoisers import AnyDenoiser, checked_denoiser, run_denoiser
from hf_firo.pipeline.options import whole_number

Tokens = tuple[str, ...]
Figure = TypeVar("Figure", float, np.ndarray)
_LETTERS = regex.compile(f"({MARKED_LETTER_RUN.pattern})")


def _groups(predictions: Iterable[Iterable[str]], references: Iterable[str]) -> Iterator[tuple[Tokens, list[Tokens]]]:
    """Each x with its Z."""
    outputs = [text_list(f"predictions[{number}]", texts) for number, texts in enumerate(predictions)]
    clean = text_list("references", references)
    check_lengths(predictions=outputs, references=clean)
    for text, denoised in zip(clean, outputs, strict=True):
        yield tuple(text.split()), [tuple(member.split()) for member in (*denoised, text)]


def robustness(predictions: Iterable[Iterable[str]], references: Iterable[str]) -> float:
    """The mean of (|Z| + 1 − |uniq(Z)|) / |Z|. `predictions` holds a list of denoised texts for each clean text."""
    return fmean((len(group) + 1 - len(set(group))) / len(group) for _, group in _groups(predictions, references))


def _likeness(output: Tokens, clean: Tokens) -> float:
    if len(output) != len(clean):
        return LCSseq.similarity(output, clean) / max(len(output), len(clean))
    return fmean(ours == theirs for ours, theirs in zip(output, clean, strict=True)) if clean else 1.0


def fidelity(predictions: Iterable[Iterable[str]], references: Iterable[str]) -> float:
    """The mean, over Z and then over the texts, of the share of positions at which z has x's token.

    If the token counts differ, it is the length of their longest common subsequence over the greater count.
    """
    return fmean(fmean(_likeness(z, x) for z in group) for x, group in _groups(predictions, references))


def _ever_noisier(text: str, alphabet: str, random: Random) -> Iterator[str]:
    pieces = _LETTERS.split(text)
    forms = {place: {pieces[place]} for place in range(1, len(pieces), 2) if is_editable(pieces[place])}
    while forms:
        for place in random.sample(list(forms), len(forms)):
            edits = edit_of_each_kind(pieces[place], alphabet, random)
            # A word's second edit should not undo its first.
            pieces[place] = random.choice([edit for edit in edits if edit not in forms[place]] or edits)
            forms[place].add(pieces[place])
            yield "".join(pieces)


def noisy_copies(text: str, copies: int = 10, *, seed: int = 0, alphabet: str = ascii_lowercase) -> list[str]:
    """Each copy is the one before with one more random edit. No word gets a second until all have had one.

    Only words of three or more letters are edited; without any, the copies are the text itself.
    """
    if not isinstance(text, str):
        raise TypeError(f"Expected one text, got {text!r:.60}.")
    copies, random = whole_number("copies", copies, 1), Random(ascii((whole_number("seed", seed, 0), text)))
    return list(islice(_ever_noisier(text, checked_alphabet(alphabet), random), copies)) or [text] * copies


def robustness_and_fidelity(
    denoiser: AnyDenoiser, texts: Iterable[str], *, copies: int = 10, seed: int = 0, alphabet: str = ascii_lowercase
) -> dict[str, float]:
    """Denoise the `noisy_copies` of clean `texts`; return both figures and their three means.

    `denoiser` is a `Denoiser`, a `text-denoising` pipeline, or a function from a list of texts to a list of texts.
    A text without a word to edit is left out, since any denoiser would be perfect on it.
    """
    given = text_list("texts", texts.keys() if isinstance(texts, Mapping) else texts)
    check_lengths(texts=given)
    if not (clean := [text for text in given if any(map(is_editable, _LETTERS.findall(text)))]):
        raise ValueError(f"Expected a word of three or more letters to add noise to, got none in {given!r:.60}.")
    noisy = [copy for text in clean for copy in noisy_copies(text, copies, seed=seed, alphabet=alphabet)]
    denoised = [result["denoised_text"] for result in run_denoiser(checked_denoiser(denoiser), noisy)]
    predictions = [denoised[start : start + copies] for start in range(0, len(denoised), copies)]
    return with_means(robustness(predictions, clean), fidelity(predictions, clean))


def with_means(robust: Figure, faithful: Figure) -> dict[str, Figure]:
    return {
        "robustness": robust,
        "fidelity": faithful,
        "arithmetic_mean": (robust + faithful) / 2,
        "geometric_mean": (robust * faithful) ** 0.5,
        "harmonic_mean": 2 * robust * faithful / (robust + faithful),
    }
