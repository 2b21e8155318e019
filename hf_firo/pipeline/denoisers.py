"""Call our pipeline and other denoisers alike."""

from collections.abc import Callable, Mapping
from typing import Any

# Ours, or any function from a list of texts to a list of texts.
AnyDenoiser = Callable[[list[str]], Any]


def checked_denoiser(denoiser: Any) -> AnyDenoiser:
    if not callable(denoiser):
        raise TypeError(
            "Expected the denoiser to be a pipeline or a function from a list of texts to a list of texts, "
            f"got {denoiser!r:.60}. For a model of ours, write hf_firo.Denoiser(model=...)."
        )
    return denoiser


def run_denoiser(denoiser: AnyDenoiser, texts: list[str]) -> list[Mapping[str, Any]]:
    """Any denoiser's results in our pipeline's form. A plain function's have no `corrections`."""
    outputs = denoiser(list(texts))
    listed = [] if isinstance(outputs, str) or not hasattr(outputs, "__iter__") else list(outputs)
    results = [output if isinstance(output, Mapping) else {"denoised_text": output} for output in listed]
    if len(results) != len(texts) or not all(isinstance(result.get("denoised_text"), str) for result in results):
        raise ValueError(
            f"Expected the denoiser to return a text for each of {len(texts)} texts, got {outputs!r:.80}. "
            "Wrap a function of one text as: lambda texts: [function(text) for text in texts]."
        )
    return results
