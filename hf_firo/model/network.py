"""FiRo: finite-context aggregation, then a softmax over a restricted output space."""

from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from hf_firo.engine.features.describe import SHAPES
from hf_firo.engine.text.words import BOUNDARY, UNKNOWN
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.layers import AttentionContext, FeatureScorer, LetterEncoder, WeightedContext, WindowContext

_AGGREGATORS = {
    "window": WindowContext,
    "weighted": WeightedContext,
    "local_attention": AttentionContext,
    "global_attention": AttentionContext,
}
IGNORED = -100
_IMPOSSIBLE = -1e4


@dataclass
class TextDenoisingOutput(ModelOutput):
    """`logits` is [doubts, slots]. Slot 0 keeps the word; slots past a doubt's candidates have no probability."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class FiroForTextDenoising(PreTrainedModel):
    """Scores the candidates of doubtful words. `FiroTokenizer.analyse` makes its inputs."""

    config_class = FiroConfig
    base_model_prefix = "firo"
    embedding_rows: Tensor

    def __init__(self, config: FiroConfig) -> None:
        super().__init__(config)
        self.word_embeddings = nn.Embedding(config.num_embeddings, config.embedding_size)
        self.register_buffer(
            "embedding_rows", torch.arange(config.vocab_size, dtype=torch.int32) % config.num_embeddings
        )
        self.reads_letters = config.token_encoder == "letters"
        self.encoder = LetterEncoder(config) if self.reads_letters else nn.Embedding(SHAPES, config.embedding_size)
        self.aggregator = None if config.context == "none" else _AGGREGATORS[config.context](config)
        self.scorer = FeatureScorer(config) if config.use_features else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=(2 * module.in_features) ** -0.5)
            nn.init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.05)

    def get_input_embeddings(self) -> nn.Module:
        return self.word_embeddings

    def aggregate(
        self,
        input_ids: Tensor,
        token_shapes: Tensor,
        line_ids: Tensor,
        spans: Tensor,
        target_ids: Tensor,
        letter_ids: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The context vector of each span, and the word vectors of `target_ids`."""
        window, context = self.config.context_window, self.config.context
        steps = torch.arange(1, window + 1, device=spans.device)
        around = torch.cat([spans[:, :1] - steps.flip(0), spans[:, 1:] + steps], dim=1).clamp_(0, len(input_ids) - 1)
        present = (line_ids[around] == line_ids[spans[:, :1]]) & (input_ids[around] != BOUNDARY)
        around = around * present  # Token 0 is a boundary.
        if context == "global_attention":
            read = torch.arange(len(input_ids), device=spans.device)
        else:
            read = around.flatten() if context == "window" else torch.cat([around.flatten(), spans[:, 0]])

        if self.reads_letters:
            if letter_ids is None:
                raise ValueError("Expected letter_ids, which this model reads. Call analyse(..., letters=True).")
            tokens, targets = self.encoder(letter_ids)[read], self.word_embeddings(self.embedding_rows[target_ids])
        else:
            # One look-up for both, because each look-up makes a gradient the size of the whole table.
            vectors = self.word_embeddings(self.embedding_rows[torch.cat([input_ids[read], target_ids])])
            tokens, targets = vectors.split([len(read), len(target_ids)])
            tokens = tokens + self.encoder(token_shapes[read])

        if isinstance(self.aggregator, AttentionContext) and context == "global_attention":
            return self.aggregator.over_lines(tokens, line_ids, spans[:, 0]), targets
        neighbours, centre = tokens.split([around.numel(), len(tokens) - around.numel()])
        if self.aggregator is None:
            return centre, targets
        return self.aggregator(centre, neighbours.unflatten(0, around.shape), present), targets

    def forward(
        self,
        input_ids: Tensor,
        token_shapes: Tensor,
        line_ids: Tensor,
        spans: Tensor,
        word_features: Tensor,
        letter_trigrams: Tensor,
        candidate_ids: Tensor,
        candidate_places: Tensor,
        candidate_features: Tensor,
        candidate_bias: Tensor,
        letter_ids: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> TextDenoisingOutput:
        """`labels` holds the right slot of each doubt, or -100. The other inputs are described in docs/model.md."""
        doubts, slots = candidate_places.unbind(1)
        pairs = (candidate_ids[:, 0] != candidate_ids[:, 1]).nonzero()[:, 0]
        target_ids = torch.cat([candidate_ids[:, 0], candidate_ids[pairs, 1]])
        context, targets = self.aggregate(input_ids, token_shapes, line_ids, spans, target_ids, letter_ids)
        fits = (context.index_select(0, torch.cat([doubts, doubts[pairs]])) * targets).sum(1)
        scores = fits[: len(doubts)].index_copy(0, pairs, (fits[pairs] + fits[len(doubts) :]) / 2)
        if self.scorer is None:
            scores = scores.masked_fill((slots == 0) & (candidate_ids[:, 0] == UNKNOWN), _IMPOSSIBLE)
        else:
            words, candidates = word_features.to(context.dtype), candidate_features.to(context.dtype)
            scores = self.scorer(context, scores, words, letter_trigrams, candidates, candidate_places) + candidate_bias
        width = int(slots.max()) + 1 if len(slots) else 1
        logits = scores.new_full((len(spans), width), _IMPOSSIBLE).index_put((doubts, slots), scores)
        loss = None
        if labels is not None:
            if self.scorer is None:
                # Where an unknown word should be kept and cannot be, there is nothing to learn.
                labels = labels.masked_fill((labels == 0) & (logits[:, 0] <= _IMPOSSIBLE), IGNORED)
            loss = functional.cross_entropy(logits, labels, reduction="sum") / (labels != IGNORED).sum().clamp(min=1)
        return TextDenoisingOutput(loss=loss, logits=logits)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, but for safetensors only, and weights that are missing are an error."""
        wants_info = kwargs.pop("output_loading_info", False)
        kwargs["use_safetensors"] = True
        try:
            loaded: Any = super().from_pretrained(
                pretrained_model_name_or_path, *args, output_loading_info=True, **kwargs
            )
        except SafetensorError as error:
            raise ValueError(
                f"Expected FiRo's weights in {pretrained_model_name_or_path}, but model.safetensors is damaged "
                f"({error}). Copy or download the model folder again."
            ) from error
        model, info = loaded
        if info["missing_keys"]:
            raise ValueError(
                f"Expected a FiRo model in {pretrained_model_name_or_path}, got one without the weights "
                f"{sorted(info['missing_keys'])[:3]}. Give a folder saved by `firo train` or by save_pretrained."
            )
        return (model, info) if wants_info else model
