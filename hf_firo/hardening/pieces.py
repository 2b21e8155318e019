"""Cut texts into short pieces, which teach far more for each token than whole texts do."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from hf_firo.guarding.classifiers import Texts

_SHORTEST, _LONGEST = 4, 14
# Some texts stay whole, for the sake of accuracy on clean text. So do pairs, whose pieces would not belong together.
_WHOLE_SHARE, _WHOLE_WORDS, _WHOLE_CHARACTERS = 0.1, 64, 1000
_FAVOURED_SHARE = 0.4
# With the number of its example.
Piece = tuple[int, Texts]


def _piece(text: str, size: int, random: Random) -> str:
    start = random.randint(0, max(len(text) - _WHOLE_CHARACTERS, 0))
    text = text[start : start + _WHOLE_CHARACTERS]
    if len(words := text.split()) <= size:
        return text
    # Windows that overhang are moved inside, or the first and last words would seldom be seen.
    first = min(max(random.randrange(len(words)) - size // 2, 0), len(words) - size)
    return " ".join(words[first : first + size])


class Pieces:
    """The `favoured` pieces are drawn often, however few they are."""

    def __init__(self, examples: Sequence[Texts], favoured: Sequence[Piece] = ()) -> None:
        self.examples, self._favoured = examples, favoured
        self._bounds = list(accumulate(sum(len(text.split()) for text in texts) for texts in examples))
        self.words = self._bounds[-1]

    def _any(self, random: Random, sizes: tuple[int, int]) -> Piece:
        if self._favoured and random.random() < _FAVOURED_SHARE:
            return random.choice(self._favoured)
        [number] = random.choices(range(len(self.examples)), cum_weights=self._bounds)
        texts = self.examples[number]
        is_whole = len(texts) > 1 or len(texts[0]) < 5 * _LONGEST or random.random() < _WHOLE_SHARE
        size = _WHOLE_WORDS if is_whole else random.randint(*sizes)
        return number, tuple(_piece(text, size, random) for text in texts)

    def draw(self, words: int, random: Random, sizes: tuple[int, int] = (_SHORTEST, _LONGEST)) -> list[Piece]:
        """Pieces of about this many words in all."""
        drawn = []
        while words > 0:
            drawn.append(piece := self._any(random, sizes))
            words -= max(sum(len(text.split()) for text in piece[1]), 1)
        return drawn
