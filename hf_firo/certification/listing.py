"""List every text that edits of some words can be denoised to."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from random import Random

from hf_firo.certification.grouping import Grouping
from hf_firo.certification.locality import QUOTES, is_local
from hf_firo.certification.pieces import Edits, Pieces
from hf_firo.pipeline.denoising import TextDenoisingPipeline

_SPOT_CHECKS = 128


def denoised(denoise: TextDenoisingPipeline, texts: list[str]) -> list[str]:
    """Each as if alone. The scanner takes a last apostrophe for a slip, as in dont', only if a text follows it."""
    return [
        (denoise(text)[0] if text.endswith(QUOTES) else result)["denoised_text"]
        for text, result in zip(texts, denoise(texts), strict=True)
    ]


class Listing(Pieces):
    """Of one text. Brute force assumes nothing of the denoiser, so it is used wherever it is quick or needed."""

    def __init__(self, denoise: TextDenoisingPipeline, text: str, alphabet: str) -> None:
        super().__init__(text, alphabet)
        self._denoise, self._whole_texts = denoise, 0
        self._grouping = Grouping(denoise, self)

    @property
    def denoised_texts(self) -> int:
        return self._whole_texts + self._grouping.denoised_texts

    def outputs(self, chosen: Sequence[int]) -> Iterator[tuple[str, Edits]]:
        """What the denoiser makes of the text with one edit at each of the ascending places `chosen`; with repeats."""
        variants = list(map(self.variants, chosen))
        if len(chosen) > 1 and is_local(self._denoise, self, dict(zip(chosen, variants, strict=True))):
            listed = set()
            for output, edits in self._grouping.outputs(chosen):
                listed.add(hash(output))
                yield output, edits
            # No proof, but a guard against a model or an engine that sees more than locality.py knows of.
            random = Random(0)
            sample = ([random.choice(own) for own in variants] for _ in range(_SPOT_CHECKS))
            if all(hash(output) in listed for output, _ in self._denoised(chosen, sample)):
                return
        yield from self._denoised(chosen, product(*variants))

    def _denoised(self, chosen: Sequence[int], choices: Iterable[Sequence[str]]) -> Iterator[tuple[str, Edits]]:
        pending = (dict(zip(chosen, pieces, strict=True)) for pieces in choices)
        while batch := list(islice(pending, self.batch_size)):
            self._whole_texts += len(batch)
            yield from zip(denoised(self._denoise, list(map(self.text, batch))), batch, strict=True)
