"""The configuration of a FiRo model."""

from typing import Any

from transformers import PretrainedConfig

from hf_firo.engine.features.columns import CANDIDATE_FEATURES, WORD_FEATURES
from hf_firo.model.architecture import MODEL_TYPE, check_config, check_format_version
from hf_firo.model.conversion import FORMAT_VERSION, RESCORER_WEIGHTS
from hf_firo.model.folder import current_config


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
        word_features, candidate_features: The names of the feature columns that the model reads. By default, all.
        checksums: Those of the weights when they were last saved, by name.
    """

    model_type = MODEL_TYPE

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
        self.vocab_size = vocab_size
        self.num_embeddings = num_embeddings or vocab_size
        self.embedding_size = embedding_size
        self.hidden_size = hidden_size
        self.scorer_size = scorer_size
        self.token_encoder = token_encoder
        self.context = context
        self.context_window = context_window
        self.use_features = use_features
        self.rescorer_weights = {} if rescorer_weights is None else rescorer_weights
        self.format_version = format_version
        self.checksums = checksums
        self.word_features = list(WORD_FEATURES) if word_features is None else word_features
        self.candidate_features = list(CANDIDATE_FEATURES) if candidate_features is None else candidate_features
        check_config(vars(self))
        self.num_embeddings = min(self.num_embeddings, vocab_size)
        self.rescorer_weights = RESCORER_WEIGHTS | dict(self.rescorer_weights)
        super().__init__(**kwargs)

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        own = {"model_type": MODEL_TYPE, "format_version": FORMAT_VERSION}
        return super().from_dict(current_config(own | config_dict), **kwargs)
