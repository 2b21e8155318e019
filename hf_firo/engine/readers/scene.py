"""What a reader sees, and where it leaves its edges."""

from functools import cached_property

import numpy as np

from hf_firo.engine.clusters.members import NONE, Clusters
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.corrections import DISGUISE, SCAN
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.page import Page
from hf_firo.engine.features.searched import STRETCH, UnknownWords, unknown_words
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.noises import Noise
from hf_firo.engine.spans.finding import find_spans
from hf_firo.engine.spans.letters import Letters, likeliest_letters
from hf_firo.engine.spans.readings import PLACE, Readings, merged, new_clusters
from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import NUMBER, ODD, PLAIN, UNKNOWN


class Scene:
    # From `find_spans` on: the distinct unknown words, each token's place among them, the spans with their readings
    # so far, and how the letters of the spans that it found were read.
    unknown: UnknownWords
    places: np.ndarray
    readings: Readings
    letters: Letters | None

    def __init__(self, lexicon: Lexicon, page: Page, noise: Noise, protect: bool, quick: bool) -> None:
        self.lexicon, self.page, self.tokens, self.noise = lexicon, page, page.tokens, noise
        self.protect, self.quick = protect, quick
        self.decoder = lexicon.decoder(noise.rules)
        # The kind of a correction that takes characters for others.
        self.misread = SCAN if noise.has_scans else DISGUISE
        self.exact: list[Edge] = []
        self._spellings: dict[int, str] = {}

    def words(self, chosen: np.ndarray) -> dict[int, str]:
        """The text of each token of a mask."""
        [tokens], text = chosen.nonzero(), self.page.text
        if not len(tokens):
            return {}
        bounds = zip(
            tokens.tolist(), self.tokens.starts[tokens].tolist(), self.tokens.ends[tokens].tolist(), strict=True
        )
        return {token: text[start:end] for token, start, end in bounds}

    @cached_property
    def plain_words(self) -> dict[int, str]:
        """The words of the alphabet that nothing has read yet, by token."""
        return self.words((self.tokens.kinds == PLAIN) & (self.tokens.ids == UNKNOWN))

    @cached_property
    def odd_words(self) -> dict[int, str]:
        """The same for those that mix the alphabet with other characters."""
        words = self.words(self.tokens.kinds == ODD)
        return {token: word for token, word in words.items() if self.tokens.ids.item(token) in (UNKNOWN, NUMBER)}

    def add_exact(self, start: int, end: int, reading: str, kind: str) -> None:
        if not self.page.protected[start:end].any():
            self.exact.append(Edge(start, end, self.page.text[start:end], reading, kind))

    def settle(self, token: int, word: int, look: str, kind: str) -> None:
        """An exact edge from a token to a vocabulary word, in the case of `look`. Its neighbours see that word."""
        self.tokens.ids[token] = word
        self.plain_words.pop(token, None)
        self.odd_words.pop(token, None)
        reading = styled_like(look, self.lexicon.spelling(word))
        self.add_exact(self.tokens.starts.item(token), self.tokens.ends.item(token), reading, kind)

    def spell_as(self, token: int, spelling: str) -> None:
        """Have an odd word searched for as this misspelt word. With rules, it is a span that they read."""
        if not self.noise.rules:
            self._spellings[token] = spelling

    def find_spans(self) -> None:
        tokens, points, vocabulary = self.tokens, self.page.points, self.lexicon.vocabulary
        self.places = np.full(len(tokens.ids), NONE, dtype=np.int32)
        words: dict[str, int] = {}
        for token, written in (self.plain_words | self._spellings).items():
            if len(written) <= MAX_LETTERS or len(STRETCH.sub(r"\1\1", fold(written))) <= MAX_LETTERS // 2:
                tokens.ids[token], self.places[token] = UNKNOWN, words.setdefault(fold(written), len(words))
            else:
                tokens.kinds[token] = ODD
        spans = find_spans(tokens, points, self.places, self.page.seams, self.decoder, self.lexicon.space.flags)
        self.letters = likeliest_letters(tokens, points, spans, self.decoder) if self.noise.rules else None
        if self.letters:
            [chosen] = self.letters.codes[:, 0].nonzero()
            spelt = vocabulary.written(self.letters.codes[chosen])
            spans[chosen, PLACE] = [words.setdefault(word, len(words)) for word in spelt]
        self.unknown, self.readings = (
            unknown_words(self.lexicon, list(words)),
            Readings(spans, new_clusters(len(spans), 0)),
        )

    def add_readings(self, clusters: Clusters, spans: np.ndarray | None = None) -> None:
        """A cluster for each of `spans`, which by default are those of `readings`."""
        if clusters.starts.item(-1):
            new = Readings(self.readings.spans if spans is None else spans, clusters)
            self.readings = merged(self.tokens, self.readings, new)
