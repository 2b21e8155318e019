"""The scored edges of an analysis. They are arrays, and only those that are asked for are put into words."""

import numpy as np

from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.columns import WORD
from hf_firo.engine.lattice.chances import weigh_edges
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.wording import candidate_text, kind_of


class Lattice:
    def __init__(self, analysis: Analysis, logits: np.ndarray) -> None:
        """There is a logit for each candidate."""
        self.analysis, self.text, self._starts = analysis, analysis.text, analysis.candidates.starts
        self.weights, self.chances, self._best = weigh_edges(logits, self._starts, analysis.spans, analysis.tokens.ends)

    def edge(self, doubt: int, candidate: int) -> Edge:
        analysis, tokens, spans = self.analysis, self.analysis.tokens, self.analysis.spans
        start, end = tokens.starts.item(spans.item(doubt, 0)), tokens.ends.item(spans.item(doubt, 1))
        original = self.text[start:end]
        reading = candidate_text(analysis, candidate, original, start)
        kind, chance = kind_of(analysis, candidate, original, reading), self.chances.item(candidate)
        return Edge(start, end, original, reading, kind, chance, self.weights.item(candidate), doubt, candidate)

    def likely_edges(self, threshold: float) -> list[Edge]:
        """For each doubt, its likeliest edge if that is likelier than no change and has at least this chance."""
        best = self._best
        [doubts] = ((best != self._starts[:-1]) & (self.chances[best] >= threshold)).nonzero()
        return list(map(self.edge, doubts.tolist(), best[doubts].tolist()))

    def rivals(self, edge: Edge, least_chance: float = 0.0) -> list[Edge]:
        """The other edges of the same doubt, the likeliest first."""
        if edge.is_exact:
            return []
        rows, chance = range(self._starts.item(edge.doubt) + 1, self._starts.item(edge.doubt + 1)), self.chances.item
        others = sorted((row for row in rows if row != edge.candidate and chance(row) > least_chance), key=chance)
        return [self.edge(edge.doubt, row) for row in reversed(others)]

    def written_word(self, edge: Edge) -> int:
        """The id of the first token of a scored edge."""
        return self.analysis.candidates.words.item(self._starts.item(edge.doubt), 0)

    def meant_word(self, edge: Edge) -> int:
        """The id of the first word of its reading."""
        return self.analysis.candidates.words.item(edge.candidate, 0)

    def detail(self, edge: Edge, column: int) -> int:
        """A column of clusters/members.py."""
        return self.analysis.candidates.details.item(edge.candidate, column)

    def feature(self, edge: Edge, column: int) -> float:
        """One of the candidate's features in features/columns.py."""
        return self.analysis.inputs["candidate_features"].item(edge.candidate, column)

    def word_feature(self, edge: Edge, column: int) -> float:
        return self.analysis.inputs["word_features"].item(edge.doubt, column)

    def disguises_around(self, edge: Edge) -> int:
        """How many of the four words on either side of a scored edge look disguised, or misread."""
        return round(2 * (self.word_feature(edge, WORD.left_disguised) + self.word_feature(edge, WORD.right_disguised)))

    def around(self, edge: Edge, reach: int) -> tuple[str, str]:
        """So many characters before and after an edge, within its line."""
        before, after = self.text[max(edge.start - reach, 0) : edge.start], self.text[edge.end : edge.end + reach]
        return before.rpartition("\n")[2], after.partition("\n")[0]
