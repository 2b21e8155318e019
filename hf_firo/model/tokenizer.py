"""FiRo's tokenizer: the vocabulary, and the tables that find and describe candidates."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizer

from hf_firo._files import apply_umask
from hf_firo.engine.calibration import FORMAT_1_SHIFTS, calibrate, calibration_of
from hf_firo.engine.features.analysis import Analysis, analyse
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.reading import tokenize
from hf_firo.engine.settings import Settings
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import BOUNDARY, SPECIAL_TOKENS, UNKNOWN
from hf_firo.model.configuration import FORMAT_VERSION, check_format_version
from hf_firo.model.damage import damaged
from hf_firo.model.lexicon_files import TOKENIZER_CONFIG, read_lexicon

FILE_NAMES = {"vocab_file": "vocab.txt", "tables_file": "tables.safetensors"}


@lru_cache(maxsize=4)
def _personalised(lexicon: Lexicon, entries: tuple[str, ...]) -> Lexicon:
    return lexicon.with_own_words(entries) if entries else lexicon


class FiroTokenizer(PreTrainedTokenizer):
    """Cuts text into lower-case words and symbols. `analyse` goes on to the inputs of `FiroForTextDenoising`.

    Args:
        vocab_file: The vocabulary, a token on each line.
        tables_file: The counts, edit costs and clusters.
        user_words: Words that were given to a pipeline as `vocabulary` and saved with it.
        calibration: The shifts that were fitted to the model, by name. Without them it gets those of format 1.
        checksums: Those of the words and of each table, which are verified if given, and always saved.
    """

    vocab_files_names = FILE_NAMES

    def __init__(
        self,
        vocab_file: str | Path | None = None,
        tables_file: str | Path | None = None,
        user_words: Sequence[str] = (),
        format_version: int | None = None,
        calibration: Mapping[str, float] | None = None,
        checksums: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        # Only `from_pretrained` gives a name, and every saved folder states its version.
        if format_version is None and "name_or_path" in kwargs:
            raise damaged(f"{kwargs['name_or_path']}/{TOKENIZER_CONFIG}", "a format_version", "none, or no such file")
        check_format_version(FORMAT_VERSION if format_version is None else format_version)
        if vocab_file is None or tables_file is None:
            missing = "vocab.txt" if vocab_file is None else "tables.safetensors"
            raise ValueError(
                f"Expected {missing} in the model folder {kwargs.get('name_or_path', '')}, but it is missing. "
                "Copy the whole folder, or save the tokenizer beside the model."
            )
        if isinstance(user_words, str) or not all(isinstance(word, str) for word in user_words):
            raise damaged(TOKENIZER_CONFIG, "user_words to be a list of strings", repr(user_words))
        self._lexicon, kwargs["checksums"] = read_lexicon(Path(vocab_file), Path(tables_file), checksums)
        if format_version not in (None, self._lexicon.format_version):
            raise damaged(tables_file, f"tables of format {format_version}", f"format {self._lexicon.format_version}")
        self.user_words, format_version = list(user_words), self._lexicon.format_version
        shifts = FORMAT_1_SHIFTS if calibration is None else calibration
        self.shifts = calibration_of(shifts)
        kwargs.setdefault("unk_token", SPECIAL_TOKENS[UNKNOWN])
        kwargs.setdefault("pad_token", SPECIAL_TOKENS[BOUNDARY])
        super().__init__(user_words=self.user_words, format_version=format_version, calibration=dict(shifts), **kwargs)

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().from_pretrained(*args, **kwargs)
        except (json.JSONDecodeError, UnicodeDecodeError, TypeError, AttributeError) as error:
            raise damaged(TOKENIZER_CONFIG, "the settings of a FiRo tokenizer", f"an error: {error}") from error
        except ImportError as error:
            # Without protobuf, transformers 4 answers any error of a tokenizer by asking for protobuf.
            if isinstance(error.__context__, ValueError):
                raise error.__context__ from None
            raise

    @property
    def vocab_size(self) -> int:
        return len(self._lexicon.vocabulary)

    def get_vocab(self) -> dict[str, int]:
        return self._lexicon.vocabulary.ids | self.added_tokens_encoder

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        tokens = tokenize(self._lexicon, [text], protect=False).tokens
        return [fold(text[start:end]) for start, end in zip(tokens.starts, tokens.ends, strict=True) if end > start]

    def _convert_token_to_id(self, token: str) -> int:
        return self._lexicon.vocabulary.ids.get(token.replace(" ", ""), UNKNOWN)

    def _convert_id_to_token(self, index: int) -> str:
        return self._lexicon.vocabulary.words[index]

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> tuple[str, ...]:
        prefix = f"{filename_prefix}-" if filename_prefix else ""
        paths = [Path(save_directory, prefix + name) for name in self.vocab_files_names.values()]
        self._lexicon.save(*paths)
        apply_umask(*paths)
        return tuple(map(str, paths))

    @property
    def plain_lexicon(self) -> Lexicon:
        """Without the saved `user_words`."""
        return self._lexicon

    def lexicon(self, vocabulary: Sequence[str] = ()) -> Lexicon:
        """With the saved `user_words`, and these."""
        return _personalised(self._lexicon, (*self.user_words, *vocabulary))

    def analyse(
        self,
        texts: Sequence[str],
        *,
        noise: str = "human",
        noise_rate: float | None = None,
        vocabulary: Sequence[str] = (),
        protect: bool = True,
        ignored: np.ndarray | None = None,
        letters: bool = False,
    ) -> Analysis:
        """Find the doubtful words of `texts`. The result's `inputs` are the model's, as NumPy arrays."""
        lexicon, channel = self.lexicon(vocabulary), Settings(noise, noise_rate).channel()
        analysis = analyse(lexicon, texts, channel, protect=protect, ignored=ignored, letters=letters)
        return calibrate(analysis, self.shifts)
