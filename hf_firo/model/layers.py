"""The layers of a FiRo model. D is the width of a vector, and w the number of tokens seen on each side."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hf_firo.engine.features.columns import CANDIDATE
from hf_firo.engine.features.unknown_words import TRIGRAM_BUCKETS
from hf_firo.model.architecture import OUTPUTS, TRIGRAM_SIZE
from hf_firo.model.compiled_network import ESTIMATE_SHARE, FIT_SCALE, LEAD_SHARE
from hf_firo.model.configuration import FiroConfig

MAX_GLOBAL_TOKENS = 4096
_LETTER_CODES = 256


class LetterEncoder(nn.Module):
    """The paper's token vector: W [first letter; sum of inner letters; last letter]."""

    def __init__(self, config: FiroConfig) -> None:
        super().__init__()
        self.letters = nn.Embedding(_LETTER_CODES, config.embedding_size, padding_idx=0)
        self.projection = nn.Linear(3 * config.embedding_size, config.embedding_size)

    def forward(self, letter_ids: Tensor) -> Tensor:
        """[tokens, letters], padded with 0 -> [tokens, D]"""
        last_place = ((letter_ids > 0).sum(1, keepdim=True) - 1).clamp(min=0)
        inner_ids = letter_ids.scatter(1, last_place, 0)[:, 1:]
        # Not embedding_bag, which our oldest torch lacks on Apple's GPUs.
        counts = self.letters.weight.new_zeros(len(letter_ids), _LETTER_CODES)
        inner = counts.scatter_add_(1, inner_ids, (inner_ids > 0).to(counts.dtype)) @ self.letters.weight
        first, last = self.letters(letter_ids[:, 0]), self.letters(letter_ids.gather(1, last_place)[:, 0])
        return self.projection(torch.cat([first, inner, last], dim=1))


class WindowContext(nn.Module):
    """h = W2 relu(W1 [neighbours]). The token itself is left out, so h says what fits in its place."""

    def __init__(self, config: FiroConfig) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * config.context_window * config.embedding_size, config.hidden_size)
        self.output = nn.Linear(config.hidden_size, config.embedding_size)

    def forward(self, neighbours: Tensor) -> Tensor:
        """[doubts * 2w, D] -> [doubts, D]"""
        return self.output(self.hidden(neighbours.view(-1, self.hidden.in_features)).relu())


class WeightedContext(nn.Module):
    """The paper's finite-context aggregation: h = a x + (1 - a) mean(neighbours), with a learned."""

    def __init__(self, config: FiroConfig) -> None:
        super().__init__()
        self.mix = nn.Embedding(1, 1)

    def forward(self, centre: Tensor, neighbours: Tensor, present: Tensor) -> Tensor:
        own_share = self.mix.weight.sigmoid()
        return own_share * centre + (1 - own_share) * (neighbours * present[..., None]).mean(1)


class AttentionContext(nn.Module):
    """h = x + one head of self-attention, over the window or over the whole line."""

    def __init__(self, config: FiroConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.embedding_size, config.embedding_size)
        self.output = nn.Linear(config.embedding_size, config.embedding_size)

    def forward(self, centre: Tensor, neighbours: Tensor, present: Tensor) -> Tensor:
        seen = torch.cat([centre[:, None], neighbours], dim=1)
        mask = functional.pad(present, (1, 0), value=True)[:, None]
        attended = functional.scaled_dot_product_attention(self.query(centre)[:, None], seen, seen, attn_mask=mask)
        return centre + self.output(attended[:, 0])

    def over_lines(self, tokens: Tensor, line_ids: Tensor, positions: Tensor) -> Tensor:
        """[tokens, D], each token's line, and the ascending places of the doubts -> [doubts, D]"""
        sizes = torch.bincount(line_ids)
        if sizes.max() > MAX_GLOBAL_TOKENS:
            raise ValueError(
                f"Expected at most {MAX_GLOBAL_TOKENS} tokens on a line for global attention, got {int(sizes.max())}. "
                "Put each sentence on a line of its own, or use a model with a finite context."
            )
        centre = tokens[positions]
        queries = self.query(centre).split(torch.bincount(line_ids[positions], minlength=len(sizes)).tolist())
        attended = [
            functional.scaled_dot_product_attention(query[None], line[None], line[None])[0]
            for query, line in zip(queries, tokens.split(sizes.tolist()), strict=True)
        ]
        return centre + self.output(torch.cat(attended))


class FeatureScorer(nn.Module):
    """Corrects the quick estimate of each candidate's log-odds, from its features and its fit to the context.

    logit = 0.7 estimate + 0.4 lead + MLP(candidate's features, fit, lead; doubt's features, letters, context),
    where lead is the candidate's fit less that of the candidate that keeps the word.
    """

    def __init__(self, config: FiroConfig) -> None:
        super().__init__()
        self._columns = len(config.word_features), len(config.candidate_features)
        self.trigrams = nn.Embedding(TRIGRAM_BUCKETS, TRIGRAM_SIZE)
        self.word = nn.Linear(self._columns[0] + TRIGRAM_SIZE + config.embedding_size, config.scorer_size)
        self.word_output = nn.Linear(config.scorer_size, config.scorer_size)
        self.candidate = nn.Linear(self._columns[1] + 2, config.scorer_size)
        self.hidden = nn.Linear(config.scorer_size, config.scorer_size // 2)
        self.output = nn.Linear(config.scorer_size // 2, OUTPUTS)

    def forward(
        self,
        context: Tensor,
        fit: Tensor,
        words: Tensor,
        trigrams: Tensor,
        candidates: Tensor,
        doubts: Tensor,
        slots: Tensor,
    ) -> Tensor:
        """`context`, `words` and `trigrams` have a row for each doubt; the others and the result, each candidate."""
        if context.dtype != words.dtype:
            words, candidates = words.to(context.dtype), candidates.to(context.dtype)
        if (words.shape[1], candidates.shape[1]) != self._columns:
            # Columns are only ever appended, so a model reads the first ones.
            words = functional.pad(words, (0, self._columns[0] - words.shape[1]))
            candidates = functional.pad(candidates, (0, self._columns[1] - candidates.shape[1]))
        lead = fit - fit.index_select(0, torch.arange(slots.shape[0], device=slots.device).sub_(slots))
        word = self.word_output(self.word(torch.cat([words, self.trigrams(trigrams).sum(1), context], dim=1)).relu())
        hidden = self.candidate(torch.cat([candidates, FIT_SCALE * torch.stack([fit, lead], dim=1)], dim=1))
        correction = self.output(self.hidden((hidden + word.index_select(0, doubts)).relu()).relu()).sum(1)
        return correction + ESTIMATE_SHARE * candidates[:, CANDIDATE.estimate] + LEAD_SHARE * lead
