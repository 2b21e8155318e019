"""What the text-to-text baselines share: the pipeline's inputs and results, and a saved form."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from hf_firo._files import read_json, staged, write_json
from hf_firo.engine.corrections import TYPO, Correction, Denoised, apply_corrections
from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import fold
from hf_firo.noise.edits import LETTER_RUN
from hf_firo.pipeline.inputs import batched, checked_texts, is_stream

FORMAT_VERSION = 1
_SETTINGS_FILE, _WEIGHTS_FILE = "baseline.json", "baseline.safetensors"
# A run of letters, a number, or any other visible character. Only the first kind is ever replaced.
TOKEN = re.compile(rf"{LETTER_RUN.pattern}|\d+|\S")


class Baseline(ABC):
    """Replaces words one for one. Spacing, punctuation and case stay, which the originals do not bother with."""

    @abstractmethod
    def _rewrite(self, texts: Sequence[Sequence[str]]) -> Iterable[Sequence[str]]:
        """For each text's folded tokens, the tokens to write."""

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """The arguments that build this baseline again."""

    def _network(self) -> torch.nn.Module | None:
        return None

    def __call__(self, inputs: Any) -> list[Denoised]:
        """Like `pipeline("text-denoising")`, but every `score` is 1."""
        if isinstance(inputs, str):
            inputs = [inputs]
        is_stream(inputs)
        results = []
        for texts in batched(checked_texts(inputs), None):
            found = [list(TOKEN.finditer(text)) for text in texts]
            rewritten = self._rewrite([[fold(match[0]) for match in matches] for matches in found])
            for text, matches, words in zip(texts, found, rewritten, strict=True):
                corrections = [
                    Correction(
                        start=match.start(),
                        end=match.end(),
                        original=match[0],
                        replacement=styled_like(match[0], word),
                        score=1.0,
                        kind=TYPO,
                    )
                    for match, word in zip(matches, words, strict=True)
                    if match[0].isalpha() and word != fold(match[0])
                ]
                results.append(Denoised(denoised_text=apply_corrections(text, corrections), corrections=corrections))
        return results

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        if network := self._network():
            with staged(Path(folder, _WEIGHTS_FILE)) as draft:
                save_file({name: value.cpu().clone() for name, value in network.state_dict().items()}, draft)
        header = {"baseline": type(self).__name__, "format_version": FORMAT_VERSION}
        write_json(Path(folder, _SETTINGS_FILE), header | {"settings": self._settings()})

    @classmethod
    def from_pretrained(cls, folder: str | os.PathLike[str], **settings: Any) -> Self:
        """Load a folder that `save_pretrained` wrote. `settings` replace the saved arguments."""
        path = Path(folder, _SETTINGS_FILE)
        if not path.is_file():
            raise FileNotFoundError(f"Expected {path}, found none. Give a folder that {cls.__name__} was saved to.")
        saved = read_json(path)
        kind = [saved.get(key) for key in ("baseline", "format_version")] if isinstance(saved, dict) else None
        if kind != [cls.__name__, FORMAT_VERSION]:
            raise ValueError(
                f"Expected a {cls.__name__} of format version {FORMAT_VERSION} in {folder}, got {kind}. "
                "Load it with its own class, or upgrade hf-firo."
            )
        baseline = cls(**saved["settings"] | settings)
        if network := baseline._network():
            try:
                network.load_state_dict(load_file(Path(folder, _WEIGHTS_FILE)))
            except (SafetensorError, RuntimeError) as error:
                raise ValueError(
                    f"Expected the weights of this {cls.__name__} in {folder}, got: {error}. Copy the folder again."
                ) from error
        return baseline
