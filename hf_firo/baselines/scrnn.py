"""The semi-character RNN of Sakaguchi et al. (2017), with the back-offs of Pruthi et al. (2019)."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from hf_firo.baselines.base import Baseline

UNKNOWN_TOKEN = "[UNK]"
BACKOFFS = ("pass", "unknown")
_SCORED_AT_ONCE = 2000


class ScRNN(Baseline):
    """Reads a word as its first letter, the bag of its inner letters and its last letter, and predicts the word.

    Args:
        words: The words that it can write. One more class stands for all others.
        characters: Those that it tells apart. One more stands for all others.
        backoff: For a word outside `words`, `"pass"` leaves it (scRNNp) and `"unknown"` writes `[UNK]` (scRNNu).
        hidden_size: The width of each direction of the one LSTM layer.
    """

    def __init__(self, words: Sequence[str], characters: str, backoff: str = "pass", hidden_size: int = 50) -> None:
        if backoff not in BACKOFFS:
            raise ValueError(f"Expected backoff to be one of {BACKOFFS}, got {backoff!r}.")
        self.words, self.characters, self.backoff, self.hidden_size = list(words), characters, backoff, hidden_size
        self._codes = {character: code for code, character in enumerate(characters, 1)}
        # A module for each direction, so that both have their padding last. Packing is several times slower on a CPU.
        layers = {name: nn.LSTM(3 * (len(characters) + 1), hidden_size) for name in ("forwards", "backwards")}
        self.network = nn.ModuleDict(layers | {"output": nn.Linear(2 * hidden_size, len(self.words) + 1)})

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("characters", "backoff", "hidden_size", "words")}

    def _network(self) -> nn.Module:
        return self.network

    def _semi_characters(self, tokens: Sequence[str]) -> Tensor:
        size, code = len(self.characters) + 1, self._codes.get
        distinct = {token: row for row, token in enumerate(dict.fromkeys(tokens))}
        cells = [
            (3 * row + part) * size + code(character, 0)
            for token, row in distinct.items()
            for part, piece in enumerate((token[0], token[1:-1], token[-1]))
            for character in piece
        ]
        counts = torch.bincount(torch.tensor(cells), minlength=3 * size * len(distinct))
        return counts.view(len(distinct), -1).float()[[distinct[token] for token in tokens]]

    def read(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """The LSTM's state at each token of all the texts, in order."""
        inputs = self._semi_characters([token for tokens in texts for token in tokens])
        inputs = inputs.to(next(self.network.parameters()).device)
        lengths = torch.tensor([len(tokens) for tokens in texts if tokens])
        starts, bands = lengths.cumsum(0) - lengths, lengths.log2().ceil()
        sides = []
        for name, firsts, step in (("forwards", starts, 1), ("backwards", starts + lengths - 1, -1)):
            states, order = [], []
            for chosen in (bands == band for band in bands.unique()):
                steps = torch.arange(int(lengths[chosen].max()))[:, None]
                real = steps < lengths[chosen]
                places = (firsts[chosen] + step * steps) * real
                states.append(self.network[name](inputs[places])[0][real])
                order.append(places[real])
            sides.append(torch.cat(states)[torch.cat(order).argsort()])
        return torch.cat(sides, dim=1)

    def _rewrite(self, texts: Sequence[Sequence[str]]) -> Iterator[list[str]]:
        classes: list[int] = []
        if any(texts):
            with torch.inference_mode():
                for states in self.read(texts).split(_SCORED_AT_ONCE):
                    classes += self.network["output"](states).argmax(1).tolist()
        predicted = iter(classes)
        for tokens in texts:
            yield [
                self.words[word] if word < len(self.words) else token if self.backoff == "pass" else UNKNOWN_TOKEN
                for token, word in zip(tokens, islice(predicted, len(tokens)), strict=True)
            ]
