"""Our noises for a training loop of your own: a function for `datasets.map`, and a collator for `Trainer`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase
from typing import Any

from hf_firo.hardening.settings import DISGUISES, TYPOS, chosen_attacks
from hf_firo.noise.edited_texts import Edit, Word, edited, find_words
from hf_firo.noise.edits import checked_alphabet, random_edit
from hf_firo.noise.english import english_disguiser
from hf_firo.pipeline.denoisers import run_denoiser

_NOISES = (TYPOS, DISGUISES)


def disguised(texts: Sequence[str], word: Word, kind: str, random: Random) -> Edit:
    if kind == "lost_spaces" and texts[word.part][word.end : word.end + 1] == " ":
        return Edit(word._replace(text=f"{word.text} "), word.text)
    return Edit(word, english_disguiser().word(word.text, kind, random))


@dataclass
class _Noise:
    rate: float
    attacks: Any
    alphabet: str
    denoiser: Any

    def __post_init__(self) -> None:
        if not isinstance(self.rate, int | float) or not 0 <= self.rate <= 1:
            raise ValueError(f"Expected rate to be the share of words to change, from 0 to 1, got {self.rate!r}.")
        self.attacks, self.alphabet = chosen_attacks(self.attacks, _NOISES), checked_alphabet(self.alphabet)

    def _noisy(self, text: str, random: Random) -> str:
        kinds, edits = [name for name in self.attacks if name != TYPOS], []
        for word in find_words([text]):
            if len(word.text) > 1 and random.random() < self.rate:
                if kinds and (TYPOS not in self.attacks or random.random() < 0.5):
                    edits.append(disguised([text], word, random.choice(kinds), random))
                else:
                    edits.append(Edit(word, random_edit(word.text, self.alphabet, random)))
        return edited([text], edits)[0]

    def __call__(self, column: str, texts: Sequence[Any], seed: object) -> list[Any]:
        """A text's noise depends on it and the seed alone. A missing text stays missing."""
        if others := [text for text in texts if not isinstance(text, str | None)]:
            raise TypeError(f"Expected texts in the column {column!r}, got {others[0]!r:.60}.")
        noisy = [self._noisy(text, Random(ascii((seed, str(text))))) for text in texts if text is not None]
        if self.denoiser is not None and noisy:
            noisy = [result["denoised_text"] for result in run_denoiser(self.denoiser, noisy)]
        remaining = iter(noisy)
        return [None if text is None else next(remaining) for text in texts]


def _columns(column: str | Sequence[str], row: Mapping[str, Any], advice: str) -> list[str]:
    columns = [column] if isinstance(column, str) else list(column)
    if not columns or not set(columns) <= set(row.keys()):
        raise ValueError(f"Expected rows with the column {column!r}, got {list(row.keys())}. {advice}")
    return columns


def add_noise(
    rows: Mapping[str, Any],
    column: str | Sequence[str] = "text",
    *,
    rate: float = 0.1,
    attacks: str | Iterable[str] = _NOISES,
    alphabet: str = ascii_lowercase,
    denoiser: Any = None,
    seed: int = 0,
) -> dict[str, Any]:
    """For `datasets.map`, batched or not: the columns of text, with about the share `rate` of their words changed.

    `attacks` are "typos", "disguises" or kinds of disguise. A `denoiser` then repairs what it can, as a guard would.
    """
    noise, changed = _Noise(rate, attacks, alphabet, denoiser), {}
    for name in _columns(column, rows, "Name it with fn_kwargs={'column': ...}."):
        is_one = isinstance(rows[name], str) or not isinstance(rows[name], Iterable)
        noisy = noise(name, [rows[name]] if is_one else list(rows[name]), seed)
        changed[name] = noisy[0] if is_one else noisy
    return changed


class NoiseCollator:
    """For `Trainer(data_collator=...)`: tokenises the text or pair in `column`, with new noise in every batch.

    The options are those of `add_noise`. Rows that are tokenised already, as for evaluation, are only padded.
    """

    def __init__(
        self,
        tokenizer: Any,
        column: str | Sequence[str] = "text",
        *,
        rate: float = 0.1,
        attacks: str | Iterable[str] = _NOISES,
        alphabet: str = ascii_lowercase,
        denoiser: Any = None,
        seed: int = 0,
        max_length: int | None = None,
    ) -> None:
        # `Trainer` saves a collator's `tokenizer` with the model.
        self.tokenizer, self._column, self._max_length = tokenizer, column, max_length
        self._noise, self._seed, self._batches = _Noise(rate, attacks, alphabet, denoiser), seed, 0

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> Any:
        from torch.utils.data import get_worker_info
        from transformers import default_data_collator

        labels = [{name: row[name] for name in ("label", "labels") if name in row} for row in rows]
        if "input_ids" in rows[0]:
            inputs = [{name: row[name] for name in self.tokenizer.model_input_names if name in row} for row in rows]
            return {**self.tokenizer.pad(inputs, return_tensors="pt"), **default_data_collator(labels)}
        columns = _columns(self._column, rows[0], "Give TrainingArguments remove_unused_columns=False, or name it.")
        # A loader's workers start from a copy of this object in each epoch, but with a seed of their own.
        self._batches, worker = self._batches + 1, get_worker_info()
        seed = self._seed, self._batches, worker and worker.seed
        texts = [self._noise(name, [row[name] for row in rows], seed) for name in columns]
        inputs = self.tokenizer(*texts, padding=True, truncation=True, max_length=self._max_length, return_tensors="pt")
        return {**inputs, **default_data_collator(labels)}
