"""FiRo's tokenizer: the vocabulary, and the tables that find and describe candidates."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizer

from hf_firo.engine.features.analysis import Analysis, analyse
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.page import tokenize
from hf_firo.engine.noises import noise_for
from hf_firo.engine.priors import add_priors, priors_of
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import BOUNDARY, SPECIAL_TOKENS, UNKNOWN
from hf_firo.model.conversion import TOKENIZER_KEYS
from hf_firo.model.damage import damaged
from hf_firo.model.folder import (
    FILE_NAMES,
    TOKENIZER_CONFIG,
    check_states_version,
    read_lexicon,
    table_checksums,
    write_lexicon,
)
from hf_firo.model.loaded import with_own_words


class FiroTokenizer(PreTrainedTokenizer):
    """Cuts text into lower-case words and symbols. `analyse` goes on to the inputs of `FiroForTextDenoising`.

    Args:
        vocab_file: The vocabulary, a token on each line.
        tables_file: The counts, edit costs and clusters.
        user_words: Words that were given to a pipeline as `vocabulary` and saved with it.
        kwargs: The other entries of tokenizer_config.json, which docs/model.md describes.
    """

    vocab_files_names = FILE_NAMES

    def __init__(
        self,
        vocab_file: str | Path | None = None,
        tables_file: str | Path | None = None,
        user_words: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        # Only `from_pretrained` gives a name.
        if "name_or_path" in kwargs:
            check_states_version(kwargs, kwargs["name_or_path"])
        if vocab_file is None or tables_file is None:
            missing = "vocab.txt" if vocab_file is None else "tables.safetensors"
            raise ValueError(
                f"Expected {missing} in the model folder {kwargs.get('name_or_path', '')}, but it is missing. "
                "Copy the whole folder, or save the tokenizer beside the model."
            )
        kwargs["user_words"] = list(user_words) if isinstance(user_words, tuple) else user_words
        self._lexicon, kwargs = read_lexicon(Path(vocab_file), Path(tables_file), kwargs)
        self.folder = Path(vocab_file).parent
        self.user_words, self._priors = list(kwargs["user_words"]), priors_of(kwargs["priors"])
        kwargs["checksums"] = table_checksums(
            self._lexicon.vocabulary.words, self._lexicon.arrays, self._lexicon.settings
        )
        kwargs.setdefault("unk_token", SPECIAL_TOKENS[UNKNOWN])
        kwargs.setdefault("pad_token", SPECIAL_TOKENS[BOUNDARY])
        super().__init__(**kwargs)

    def own_config(self) -> dict[str, Any]:
        """The entries of tokenizer_config.json that are FiRo's."""
        return {key: self.init_kwargs[key] for key in TOKENIZER_KEYS} | {"user_words": list(self.user_words)}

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
        write_lexicon(self._lexicon, *paths)
        return tuple(map(str, paths))

    @property
    def plain_lexicon(self) -> Lexicon:
        """Without the saved `user_words`."""
        return self._lexicon

    def lexicon(self, vocabulary: Sequence[str] = ()) -> Lexicon:
        """With the saved `user_words`, and these."""
        return with_own_words(self._lexicon, self.user_words, vocabulary)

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
        lexicon = self.lexicon(vocabulary)
        expected = noise_for(noise, noise_rate, lexicon.without_readers)
        analysis = analyse(lexicon, texts, expected, protect=protect, ignored=ignored, letters=letters)
        add_priors(analysis, self._priors[noise])
        return analysis
