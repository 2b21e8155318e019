"""The configuration of a FiRo model."""

from collections.abc import Mapping, Sequence
from math import isfinite
from numbers import Integral, Real
from typing import Any

from transformers import PretrainedConfig

from hf_firo.engine.features import columns

FORMAT_VERSION = 2
TOKEN_ENCODERS = ("words", "letters")
CONTEXTS = ("window", "weighted", "none", "local_attention", "global_attention")
MAX_CONTEXT_WINDOW = 8
_MAX_SIZE = 1 << 21


# Format 1 stored none. These were fitted to its one English model, with DistilBERT. rescoring.py has their formula.
FORMAT_1_RESCORER_WEIGHTS = {
    "language": 0.4,
    "prior": 0.2,
    "piece": 1.0,
    "unknown_language": 0.1,
    "keep_known": 0.9,
    "keep_unknown": 1.8,
}


def check_format_version(version: object) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"Expected a FiRo model of format version 1 to {FORMAT_VERSION}, got version {version!r}. "
            "If a newer hf-firo saved it, upgrade hf-firo."
        )


def _feature_names(kind: str, given: Any, known: Sequence[str], default: int) -> list[str]:
    if given is None:
        return list(known[:default])
    if not isinstance(given, list | tuple) or not given or list(given) != list(known[: len(given)]):
        raise ValueError(
            f"Expected {kind} to be the first names of {list(known)}, got {given!r}. "
            "If a newer hf-firo saved the model, upgrade hf-firo."
        )
    return list(given)


class FiroConfig(PretrainedConfig):
    """
    Args:
        vocab_size: The number of tokens in the tokenizer's vocabulary.
        num_embeddings: The number of word vectors. If it is less than `vocab_size`, rare words share vectors.
        embedding_size: The width of word, token and context vectors.
        hidden_size: The width of the hidden layer of the `"window"` context.
        scorer_size: The width of the network that scores candidates by their features.
        token_encoder: `"words"` reads a token as its best guess out of context. `"letters"`, the paper's, reads
            its first letter, the sum of its inner letters and its last letter.
        context: `"window"` passes the neighbours' vectors, side by side, through one hidden layer. `"weighted"`,
            the paper's, mixes the token with the mean of its neighbours. `"none"`, `"local_attention"` and
            `"global_attention"` are the paper's ablations.
        context_window: The number of tokens seen on each side.
        use_features: Whether edit costs, word counts, case and the noise rate enter the score. Without them, as in
            the paper, an unknown word always becomes a member of its cluster, if it has any.
        rescorer_weights: How the answers of a masked language model enter the score.
        format_version: The version of the model folder's layout.
        word_features, candidate_features: The names of the feature columns that the model reads. By default, all
            that its format has.
        checksums: Those of the weights when they were last saved, by name.
    """

    model_type = "firo"

    def __init__(
        self,
        vocab_size: int = 4,
        num_embeddings: int | None = None,
        embedding_size: int = 80,
        hidden_size: int = 256,
        scorer_size: int = 64,
        token_encoder: str = "words",
        context: str = "window",
        context_window: int = 3,
        use_features: bool = True,
        format_version: int = FORMAT_VERSION,
        rescorer_weights: dict[str, float] | None = None,
        checksums: dict[str, str] | None = None,
        word_features: list[str] | None = None,
        candidate_features: list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        check_format_version(format_version)
        for name, value, allowed in (
            ("token_encoder", token_encoder, TOKEN_ENCODERS),
            ("context", context, CONTEXTS),
            ("context_window", context_window, tuple(range(1, MAX_CONTEXT_WINDOW + 1))),
        ):
            if value not in allowed:
                raise ValueError(f"Expected {name} to be one of {allowed}, got {value!r}.")
        for name, size in (
            ("vocab_size", vocab_size),
            ("num_embeddings", num_embeddings or vocab_size),
            ("embedding_size", embedding_size),
            ("hidden_size", hidden_size),
            ("scorer_size", scorer_size),
        ):
            if not isinstance(size, Integral) or not 0 < size <= _MAX_SIZE:
                raise ValueError(f"Expected {name} to be a whole number from 1 to {_MAX_SIZE}, got {size!r}.")
        if not isinstance(rescorer_weights, Mapping | None) or not all(
            isinstance(weight, Real) and isfinite(weight) for weight in (rescorer_weights or {}).values()
        ):
            raise ValueError(f"Expected rescorer_weights to map names to numbers, got {rescorer_weights!r}.")
        self.vocab_size = vocab_size
        self.num_embeddings = min(num_embeddings or vocab_size, vocab_size)
        self.embedding_size = embedding_size
        self.hidden_size = hidden_size
        self.scorer_size = scorer_size
        self.token_encoder = token_encoder
        self.context = context
        self.context_window = context_window
        self.use_features = use_features
        self.rescorer_weights = FORMAT_1_RESCORER_WEIGHTS | (rescorer_weights or {})
        self.format_version = format_version
        self.checksums = checksums
        words, candidates = columns.COUNTS[format_version]
        self.word_features = _feature_names("word_features", word_features, columns.WORD_FEATURES, words)
        self.candidate_features = _feature_names(
            "candidate_features", candidate_features, columns.CANDIDATE_FEATURES, candidates
        )
        super().__init__(**kwargs)
