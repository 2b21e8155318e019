"""Fit the weights by which a language model's answers enter a denoiser's scores."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from hf_firo.model.rescoring import Rescorer
from hf_firo.model.rescoring_terms import terms_of, weights_for
from hf_firo.model.scoring import candidate_logits
from hf_firo.pipeline.denoising import TextDenoisingPipeline
from hf_firo.training.labels import labels_of
from hf_firo.training.lessons import joined
from hf_firo.training.real_typos import Sentence

_SENTENCES_AT_ONCE = 200
_MIN_DOUBTS = 100
# Of a normal prior around the present weights, which settles those that the sentences say little about.
_PRIOR_VARIANCE = 0.25

# Of a doubt's candidates: the denoiser's log-probabilities, each weight's terms, and which is right.
Example = tuple[np.ndarray, dict[str, np.ndarray], int]


def _examples(denoise: TextDenoisingPipeline, rescorer: Rescorer, sentences: Sequence[Sentence]) -> Iterator[Example]:
    """The doubts whose right candidate is among those that the language model is asked about."""
    engine = denoise.engine()
    for start in tqdm(range(0, len(sentences), _SENTENCES_AT_ONCE), "asking the rescorer", delay=2):
        text, slips = joined([(one.noisy, one.slips()) for one in sentences[start : start + _SENTENCES_AT_ONCE]])
        analysis = engine.analyse([text])
        if not len(analysis.spans):
            continue
        answers = rescorer.ask(analysis, candidate_logits(denoise.model, analysis))
        terms = terms_of(analysis, answers)
        for doubt, (label, asked) in enumerate(zip(labels_of(analysis, slips).tolist(), answers.asked, strict=True)):
            if label >= 0 and asked[label]:
                own_terms = {name: term[doubt, asked] for name, term in terms.items()}
                yield answers.own[doubt, asked], own_terms, int(asked[:label].sum())


def _likeliest_weights(examples: Sequence[Example], present: dict[str, float]) -> dict[str, float]:
    """Multinomial logistic regression, with the denoiser's log-probabilities as an offset."""
    names, pad = list(examples[0][1]), torch.nn.utils.rnn.pad_sequence
    offsets = pad([torch.from_numpy(own) for own, _, _ in examples], batch_first=True, padding_value=-torch.inf)
    terms = pad([torch.from_numpy(np.stack(list(own.values()), 1)) for _, own, _ in examples], batch_first=True)
    labels = torch.tensor([label for _, _, label in examples])
    start = torch.tensor([present.get(name, 0) for name in names], dtype=torch.float64)
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = torch.nn.functional.cross_entropy(offsets + terms @ weights, labels, reduction="sum")
        total = total + (weights - start).square().sum() / (2 * _PRIOR_VARIANCE)
        total.backward()
        return total

    optimizer.step(loss)
    return {name: round(weight, 3) for name, weight in zip(names, weights.tolist(), strict=True)}


def fit_rescorer(denoise: TextDenoisingPipeline, pairs: Iterable[Any]) -> dict[str, float]:
    """Fit the model of `denoise` to its rescorer, and return the weights. `save_pretrained` saves them.

    Args:
        denoise: A pipeline with a `rescorer`. The weights then serve all language models of that one's `model_type`.
        pairs: Texts as written and as corrected, which the model was not trained on. Include right texts, given
            twice, as often as they occur: the share of typos here sets how bold the rescorer is.
    """
    rescorer, config, sentences = denoise.options().rescorer, denoise.model.config, list(pairs)
    if rescorer is None:
        raise ValueError("Expected a pipeline with a rescorer, got one without. Give rescorer= to pipeline().")
    for pair in sentences:
        if not isinstance(pair, tuple | list) or [isinstance(text, str) for text in pair] != [True, True]:
            raise TypeError(f"Expected pairs of a text and its correction, got {pair!r:.60}. Write zip(noisy, clean).")
    examples = list(_examples(denoise, rescorer, [Sentence(*pair) for pair in sentences]))
    if len(examples) < _MIN_DOUBTS:
        raise ValueError(f"Expected at least {_MIN_DOUBTS} doubtful words, got {len(examples)}. Give more pairs.")
    weights = _likeliest_weights(examples, weights_for(rescorer.kind, config.rescorer_weights))
    config.rescorer_weights |= {f"{rescorer.kind}.{name}": weight for name, weight in weights.items()}
    return weights
