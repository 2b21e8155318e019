"""How a language model's answers change the denoiser's logits. The change is linear in the rescorer's weights."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.counts import LOG_PRIOR
from hf_firo.engine.text.words import UNKNOWN

# A word is doubtful, and a candidate worth asking about, from this probability of a second choice.
MIN_PROBABILITY = 0.004
_MAX_LEAD = 25.0


class Answers(NamedTuple):
    """Tables of doubts by slots. Slot 0 keeps the word."""

    own: np.ndarray  # the denoiser's log-probabilities
    asked: np.ndarray
    language: np.ndarray  # log P(word | context)
    pieces: np.ndarray  # that the language model cuts the word into


def terms_of(analysis: Analysis, answers: Answers) -> dict[str, np.ndarray]:
    """For each weight, the table that it multiplies."""
    own, asked, language, pieces = answers
    places, words = tuple(analysis.inputs["candidate_places"].T), analysis.candidates.words
    priors = np.zeros(own.shape)
    priors[places] = (analysis.lexicon.counts.words[words, LOG_PRIOR] * (words != NONE)).sum(1)
    is_unknown = (words[analysis.candidates.starts[:-1]] == UNKNOWN).any(1, keepdims=True)
    keeps, own = np.arange(own.shape[1]) == 0, np.where(asked, own, 0)

    # To a language model a rare name is as odd as a typo. So an unknown word gets the mean of its rivals' terms, and
    # its own lead over them has a weight apart.
    rivals = np.exp(own) * (asked & ~keeps)
    rivals /= np.maximum(rivals.sum(1, keepdims=True), MIN_PROBABILITY)
    keeps_unknown = keeps & is_unknown

    def levelled(values: np.ndarray) -> np.ndarray:
        return np.where(keeps_unknown, (rivals * values).sum(1, keepdims=True), values)

    terms = {
        "language": levelled(language),
        # The denoiser's logit already holds a word's frequency, which is why some is taken out.
        "prior": levelled(-priors),
        "piece": levelled(pieces - 1),
        "unknown_language": np.clip(language - levelled(language), -_MAX_LEAD, _MAX_LEAD),
        "keep_known": keeps & ~is_unknown,
        "keep_unknown": keeps_unknown,
        "own_known": own * ~is_unknown,
        "own_unknown": own * is_unknown,
    }
    return {name: np.where(asked, values, 0.0) for name, values in terms.items()}


def weights_for(kind: str, weights: Mapping[str, float]) -> dict[str, float]:
    """A weight such as "roberta.prior" is for language models of that `model_type`, and goes before "prior"."""
    own = {name.removeprefix(f"{kind}."): value for name, value in weights.items() if name.startswith(f"{kind}.")}
    return {name: value for name, value in weights.items() if "." not in name} | own


def combine(answers: Answers, terms: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    """Share out anew the probability that the candidates asked about have between them."""
    rows = answers.asked.any(1)
    own, asked = answers.own[rows], answers.asked[rows]
    combined = np.where(asked, own + sum(weights.get(name, 0) * term[rows] for name, term in terms.items()), -np.inf)
    combined += np.log((np.exp(own) * asked).sum(1, keepdims=True)) - np.logaddexp.reduce(combined, 1, keepdims=True)
    logits = answers.own.copy()
    logits[rows] = np.where(asked, combined, own)
    return logits
