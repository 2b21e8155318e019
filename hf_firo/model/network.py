"""FiRo: finite-context aggregation, then a softmax over a restricted output space."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput, logging

from hf_firo._files import apply_umask
from hf_firo.engine.features.context import SHAPES
from hf_firo.engine.features.windows import window_places
from hf_firo.engine.text.words import UNKNOWN
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.conversion import Parts
from hf_firo.model.damage import damaged
from hf_firo.model.folder import CONFIG, WEIGHTS, fetch_extras, read_network, weight_checksums
from hf_firo.model.hub_access import note_hub_access
from hf_firo.model.layers import AttentionContext, FeatureScorer, LetterEncoder, WeightedContext, WindowContext
from hf_firo.model.locating import HUB_OPTIONS, Source

_AGGREGATORS = {
    "window": WindowContext,
    "weighted": WeightedContext,
    "local_attention": AttentionContext,
    "global_attention": AttentionContext,
}
IGNORED = -100
_IMPOSSIBLE = -1e4


def as_arrays(weights: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """Real numbers become float32."""
    return {
        name: value.detach().to("cpu", torch.float32 if value.is_floating_point() else value.dtype).numpy()
        for name, value in weights.items()
    }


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
        # Reading a setting from the config costs as much as a small layer.
        self.window, self._context = config.context_window, config.context
        self.has_finite_context = config.context != "global_attention"
        self.reads_letters = config.token_encoder == "letters"
        self.encoder: Any = LetterEncoder(config) if self.reads_letters else nn.Embedding(SHAPES, config.embedding_size)
        self.aggregator = None if config.context == "none" else _AGGREGATORS[config.context](config)
        self.scorer = FeatureScorer(config) if config.use_features else None
        self.training_report: dict[str, Any] = {}
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=(2 * module.in_features) ** -0.5)
            nn.init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.05)

    def get_input_embeddings(self) -> nn.Module:
        return self.word_embeddings

    def _word_vectors(self, ids: Tensor) -> Tensor:
        """Of each id, or the mean of each row of ids."""
        vectors = self.word_embeddings(self.embedding_rows[ids])
        return vectors if ids.dim() == 1 else vectors.mean(1)

    def aggregate(
        self,
        input_ids: Tensor,
        token_shapes: Tensor,
        line_ids: Tensor,
        spans: Tensor,
        target_ids: Tensor,
        letter_ids: Tensor | None = None,
        windows: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The context vector of each span, and the word vectors of `target_ids`.

        `windows` is the result of `window_places`, for a caller that has it.
        """
        if windows is None:
            places = window_places(input_ids.cpu().numpy(), spans.cpu().numpy(), self.window)
            windows = torch.from_numpy(places).to(spans.device)
        read, aggregator = windows.view(-1), self.aggregator
        if not self.has_finite_context:
            read = torch.arange(input_ids.shape[0], device=spans.device)
        elif self._context != "window":
            read = torch.cat([read, spans[:, 0]])

        if self.reads_letters:
            if letter_ids is None:
                raise ValueError("Expected letter_ids, which this model reads. Call analyse(..., letters=True).")
            tokens, targets = self.encoder(letter_ids)[read], self._word_vectors(target_ids)
        else:
            tokens, targets = self._word_vectors(input_ids.index_select(0, read)), self._word_vectors(target_ids)
            tokens = tokens.add_(self.encoder.weight.index_select(0, token_shapes.index_select(0, read)))

        if isinstance(aggregator, WindowContext):
            return aggregator(tokens), targets
        if isinstance(aggregator, AttentionContext) and not self.has_finite_context:
            return aggregator.over_lines(tokens, line_ids, spans[:, 0]), targets
        neighbours, centre = tokens.split([windows.numel(), len(spans)])
        if aggregator is None:
            return centre, targets
        return aggregator(centre, neighbours.unflatten(0, windows.shape), windows > 0), targets

    def score_candidates(
        self,
        word_features: Tensor,
        letter_trigrams: Tensor,
        candidate_ids: Tensor,
        candidate_places: Tensor,
        candidate_features: Tensor,
        candidate_bias: Tensor,
        **tokens: Any,
    ) -> Tensor:
        """A logit for each candidate. Its fit is h . (e_first + e_last) / 2, with h the context vector of its doubt."""
        doubts, slots = candidate_places.unbind(1)
        context, targets = self.aggregate(target_ids=candidate_ids, **tokens)
        fits = torch.linalg.vecdot(targets, context.index_select(0, doubts))
        scorer = self.scorer
        if scorer is None:
            return fits.masked_fill((slots == 0) & (candidate_ids[:, 0] == UNKNOWN), _IMPOSSIBLE)
        return scorer(context, fits, word_features, letter_trigrams, candidate_features, doubts, slots) + candidate_bias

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
        windows: Tensor | None = None,
    ) -> TextDenoisingOutput:
        """`labels` holds the right slot of each doubt, or -100. The other inputs are described in docs/model.md."""
        candidates = (candidate_ids, candidate_places, candidate_features, candidate_bias)
        tokens: dict[str, Any] = {
            "input_ids": input_ids,
            "token_shapes": token_shapes,
            "line_ids": line_ids,
            "letter_ids": letter_ids,
        }
        scores = self.score_candidates(
            word_features, letter_trigrams, *candidates, spans=spans, windows=windows, **tokens
        )
        doubts, slots = candidate_places.unbind(1)
        width = int(slots.max()) + 1 if len(slots) else 1
        logits = scores.new_full((len(spans), width), _IMPOSSIBLE).index_put((doubts, slots), scores)
        loss = None
        if labels is not None:
            if self.scorer is None:
                # Where an unknown word should be kept and cannot be, there is nothing to learn.
                labels = labels.masked_fill((labels == 0) & (logits[:, 0] <= _IMPOSSIBLE), IGNORED)
            loss = functional.cross_entropy(logits, labels, reduction="sum") / (labels != IGNORED).sum().clamp(min=1)
        return TextDenoisingOutput(loss=loss, logits=logits)

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        self.config.checksums = weight_checksums(as_arrays(kwargs.get("state_dict") or self.state_dict()))
        super().save_pretrained(save_directory, *args, **kwargs)
        apply_umask(*Path(save_directory).glob("model*.safetensors"))

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, but for safetensors only, and weights that are missing or damaged are an error."""
        hub = {name: kwargs.pop(name) for name in (*HUB_OPTIONS, "subfolder", "force_download") if name in kwargs}
        source = Source(pretrained_model_name_or_path, CONFIG, **hub)
        loaded = cls.from_parts(read_network(source), source.folder / WEIGHTS, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model.name_or_path = model.config.name_or_path = str(pretrained_model_name_or_path)
        model.training_report = fetch_extras(source)
        note_hub_access(model, hub)
        return loaded

    @classmethod
    def from_parts(cls, parts: Parts, file: Path, *args: Any, config: Any = None, **kwargs: Any) -> Any:
        """`kwargs` are those of `from_pretrained`, and `file` is the name to give in an error."""
        wants_info, resizes = kwargs.pop("output_loading_info", False), kwargs.pop("ignore_mismatched_sizes", False)
        if not isinstance(config, FiroConfig):
            changes = {name: kwargs.pop(name) for name in kwargs.keys() & parts.config.keys() - {"dtype"}}
            config = FiroConfig.from_dict(parts.config | changes)
        kwargs |= {"config": config, "output_loading_info": True, "ignore_mismatched_sizes": True}
        weights = {name: torch.from_numpy(array) for name, array in parts.weights.items()}
        # It takes a few milliseconds, which need no progress bar.
        shows_progress = logging.is_progress_bar_enabled()
        if shows_progress:
            logging.disable_progress_bar()
        try:
            loaded: Any = super().from_pretrained(None, *args, state_dict=weights, **kwargs)
        finally:
            if shows_progress:
                logging.enable_progress_bar()
        model, info = loaded
        drops_layers = any(getattr(config, name) != parts.config[name] for name in ("context", "use_features"))
        misfits = info["mismatched_keys"] or (not drops_layers and info["unexpected_keys"])
        if others := info["missing_keys"] or (not resizes and misfits):
            raise damaged(file, "the weights that config.json describes", f"other ones: {sorted(others)[:3]}")
        return loaded if wants_info else model
