"""List every text that edits of some words can be denoised to."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from hf_firo.certification.pieces import Edits, Pieces
from hf_firo.engine.text.characters import APOSTROPHES
from hf_firo.pipeline.denoising import TextDenoisingPipeline


def denoised(denoise: TextDenoisingPipeline, texts: list[str]) -> list[str]:
    """Each as if alone. The scanner takes a last apostrophe for a slip, as in dont', only if a text follows it."""
    return [
        (denoise(text)[0] if text.endswith(tuple(APOSTROPHES)) else result)["denoised_text"]
        for text, result in zip(texts, denoise(texts), strict=True)
    ]


class Listing(Pieces):
    """Of one text. Every edited text is denoised whole, so nothing is assumed of the denoiser."""

    def __init__(self, denoise: TextDenoisingPipeline, text: str, alphabet: str) -> None:
        super().__init__(text, alphabet)
        self._denoise, self.denoised_texts = denoise, 0

    def outputs(self, chosen: Sequence[int]) -> Iterator[tuple[str, Edits]]:
        """What the denoiser makes of the text with one edit at each of the ascending places `chosen`; with repeats."""
        pending = (dict(zip(chosen, pieces, strict=True)) for pieces in product(*map(self.variants, chosen)))
        while batch := list(islice(pending, self.batch_size)):
            self.denoised_texts += len(batch)
            yield from zip(denoised(self._denoise, list(map(self.text, batch))), batch, strict=True)
