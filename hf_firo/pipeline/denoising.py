"""The `text-denoising` pipeline."""

import copy
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import CommitInfo
from transformers import Pipeline

from hf_firo.engine.calibration import default_threshold
from hf_firo.engine.corrections import Correction, Denoised, apply_corrections, find_corrections, shift
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.text.protection import matched_characters
from hf_firo.engine.text.sections import SECTION_LENGTH, Section, sections, slices
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.model.training_report import read_report, write_report
from hf_firo.pipeline.inputs import batched, checked_texts, is_stream
from hf_firo.pipeline.options import Options, checked_options, whole_number

TASK = "text-denoising"
_IMPORTING_PROCESS = os.getpid()


class TextDenoisingPipeline(Pipeline):
    """Repairs typos and leaves every other character as it is. docs/pipeline.md describes the options.

    Each stage works on a whole batch, because the stock loop alone takes longer for a text than we do.
    """

    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_tokenizer = True  # type: ignore[assignment]
    model: FiroForTextDenoising
    tokenizer: FiroTokenizer

    def __init__(self, model: FiroForTextDenoising, tokenizer: FiroTokenizer | None = None, **kwargs: Any) -> None:
        if not isinstance(model, FiroForTextDenoising) or not isinstance(tokenizer, FiroTokenizer):
            raise ValueError(
                f"Expected a FiRo model and its tokenizer, got {type(model).__name__} and {type(tokenizer).__name__}. "
                "Give model= a folder saved by `firo train` or by save_pretrained."
            )
        if tokenizer.vocab_size != model.config.vocab_size:
            raise ValueError(
                f"Expected a tokenizer with the model's {model.config.vocab_size} words, got {tokenizer.vocab_size}. "
                "Use the tokenizer that was saved with the model."
            )
        super().__init__(model.eval(), tokenizer, **{"task": TASK, **kwargs})

    def _sanitize_parameters(self, **given: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return checked_options(given), {}, {}

    def _options(self, given: dict[str, Any]) -> Options:
        return Options(**self._preprocess_params | checked_options(given))

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **given: Any
    ) -> Any:
        """A list of results for a string or a collection of strings; an iterator for a generator or a dataset."""
        options = self._options(given)
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size, 1)
        if isinstance(inputs, str):
            return self._denoise([inputs], options)
        if not is_stream(inputs):
            return list(self._stream(list(checked_texts(inputs)), batch_size, options))
        # A generator may be waiting for a person or a socket, so it is not read ahead unless batch_size says so.
        return self._stream(checked_texts(inputs), batch_size or (None if hasattr(inputs, "__len__") else 1), options)

    def _stream(self, texts: Any, batch_size: int | None, options: Options) -> Iterator[Denoised]:
        for batch in batched(texts, batch_size):
            yield from self._denoise(batch, options)

    def _denoise(self, texts: list[str], options: Options) -> list[Denoised]:
        ignored = None
        if options.ignore:
            ignored = np.concatenate([np.append(matched_characters(text, options.ignore), False) for text in texts])[
                :-1
            ]
        if len(texts[0]) > SECTION_LENGTH:
            corrections = []
            for section in sections(slices(texts[0])):
                places = np.arange(section.offset, section.offset + len(section.text))
                found = self._correct_section(section, None if ignored is None else ignored[places], options)
                corrections += [shift(correction, section.offset) for correction in found]
        else:
            corrections = self._correct(texts, ignored, options)

        results, pending, offset = [], corrections[::-1], 0
        for text in texts:
            own = []
            while pending and pending[-1]["start"] < offset + len(text):
                own.append(shift(pending.pop(), -offset))
            results.append(Denoised(denoised_text=apply_corrections(text, own) if own else text, corrections=own))
            offset += len(text) + 1
        return results

    def _correct_section(self, section: Section, ignored: np.ndarray | None, options: Options) -> list[Correction]:
        corrections = self._correct([section.text], ignored, options)
        return [correction for correction in corrections if section.start <= correction["start"] < section.end]

    def _correct(self, texts: Sequence[str], ignored: np.ndarray | None, options: Options) -> list[Correction]:
        analysis = self.preprocess(texts, ignored=ignored, options=options)
        return self.postprocess(self._forward(analysis, options=options), options=options)

    def preprocess(self, texts: Sequence[str], *, ignored: np.ndarray | None, options: Options) -> Analysis:  # type: ignore[override]
        return self.tokenizer.analyse(
            texts,
            noise_rate=options.noise_rate,
            vocabulary=options.vocabulary,
            protect=options.protect,
            ignored=ignored,
            letters=self.model.reads_letters,
        )

    def _forward(self, analysis: Analysis, *, options: Options) -> tuple[Analysis, np.ndarray]:  # type: ignore[override]
        if not len(analysis.spans):
            return analysis, np.ones((0, 1), dtype=np.float32)
        if os.getpid() != _IMPORTING_PROCESS:
            # OpenMP's threads do not survive a fork, and waiting for them would hang. DataLoader does the same.
            torch.set_num_threads(1)
        with torch.inference_mode():
            inputs = {name: torch.from_numpy(array).to(self.device) for name, array in analysis.inputs.items()}
            logits = self.model(**inputs).logits.cpu().double()
            if options.rescorer is not None:
                logits = options.rescorer.rescore(analysis, logits, self.device)
            return analysis, logits.softmax(1).numpy()

    def postprocess(self, scored: tuple[Analysis, np.ndarray], *, options: Options) -> list[Correction]:  # type: ignore[override]
        threshold = default_threshold(options.noise_rate) if options.threshold is None else options.threshold
        return find_corrections(*scored, threshold, options.top_k)

    def _user_words(self) -> list[str]:
        return list(dict.fromkeys([*self.tokenizer.user_words, *self._options({}).vocabulary]))

    def _training_report(self) -> dict[str, Any]:
        """What the trainer left in the folder that the model was loaded from."""
        return read_report(self.model.name_or_path) if self.model.name_or_path else {}

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:  # type: ignore[override]
        """Save the model and its tokenizer, with the words that were given to `pipeline()` as `vocabulary`.

        Unlike the stock method this copies no code, so loading needs `import hf_firo` and no `trust_remote_code`.
        """
        if kwargs.pop("push_to_hub", False):
            self.save_pretrained(save_directory)
            self.push_to_hub(kwargs.pop("repo_id", Path(save_directory).resolve().name), **kwargs)
            return
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        tokenizer = copy.copy(self.tokenizer)
        tokenizer.user_words = self._user_words()
        tokenizer.save_pretrained(save_directory, **kwargs)
        # A model from the Hub names a file of its repository here, which the new folder will not have.
        vars(self.model.config).pop("auto_map", None)
        self.model.save_pretrained(save_directory, **kwargs)
        if report := self._training_report():
            write_report(save_directory, report)

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:  # type: ignore[override]
        """Upload the weights, the tokenizer and a generated model card in one commit. docs/hub.md has the options."""
        # Imported here because it imports this module.
        from hf_firo.hub.models import push_model

        return push_model(self, repo_id, **options)
