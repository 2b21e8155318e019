"""The scored edges of an analysis. They are arrays, and only those that are asked for are put into words."""

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.clusters.members import ABUSE, DISTANCE, MARKS, MASKED, NONE, SCANNED, TRICKS, Clusters
from hf_firo.engine.corrections import TYPO
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.columns import WORD
from hf_firo.engine.lattice.chances import weigh_edges
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.lattice.wording import candidate_text, kind_of
from hf_firo.engine.text.words import Tokens


@kernel
def _likely(
    tokens: Tokens,
    spans: np.ndarray,
    candidates: Clusters,
    weights: np.ndarray,
    chances: np.ndarray,
    best: np.ndarray,
    threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of a doubt, its candidate, its bounds, and its word if it is a plain typo; and of the chance and weight."""
    rows, numbers, count = np.empty((len(best), 5), np.int64), np.empty((len(best), 2)), 0
    for doubt, row in enumerate(best):
        if row != candidates.starts[doubt] and chances[row] >= threshold:
            (first, last), details = spans[doubt], candidates.details[row]
            is_plain = first == last and candidates.words[row, 1] == NONE
            is_plain = is_plain and not (details[TRICKS] & (MASKED | SCANNED) or details[MARKS] & ABUSE)
            is_plain = is_plain and (details[DISTANCE] < 2 or not details[TRICKS])
            rows[count, 0], rows[count, 1], rows[count, 2] = doubt, row, tokens.starts[first]
            rows[count, 3], rows[count, 4] = tokens.ends[last], candidates.words[row, 0] if is_plain else NONE
            numbers[count, 0], numbers[count, 1], count = chances[row], weights[row], count + 1
    return rows[:count], numbers[:count]


class Lattice:
    def __init__(self, analysis: Analysis, logits: np.ndarray) -> None:
        """There is a logit for each candidate."""
        self.analysis, self.text, self._starts = analysis, analysis.text, analysis.candidates.starts
        self._weighed = weigh_edges(logits, self._starts, analysis.spans, analysis.tokens.ends)
        self.weights, self.chances, _ = self._weighed

    def edge(self, doubt: int, candidate: int) -> Edge:
        analysis, tokens, spans = self.analysis, self.analysis.tokens, self.analysis.spans
        start, end = tokens.starts.item(spans.item(doubt, 0)), tokens.ends.item(spans.item(doubt, 1))
        original = self.text[start:end]
        reading = candidate_text(analysis, candidate, original, start)
        kind, chance = kind_of(analysis, candidate, original, reading), self.chances.item(candidate)
        return Edge(start, end, original, reading, kind, chance, self.weights.item(candidate), doubt, candidate)

    def edges(self, least_chance: float) -> list[Edge]:
        """Every scored edge with at least this chance, which must be above 0."""
        rows = np.flatnonzero(self.chances >= least_chance)
        return list(map(self.edge, (np.searchsorted(self._starts, rows, "right") - 1).tolist(), rows.tolist()))

    def likely_edges(self, threshold: float) -> list[Edge]:
        """For each doubt, its likeliest edge if that is likelier than no change and has at least this chance."""
        analysis, text, edges = self.analysis, self.text, []
        rows, numbers = _likely(analysis.tokens, analysis.spans, analysis.candidates, *self._weighed, float(threshold))
        for (doubt, row, start, end, word), (chance, weight) in zip(rows.tolist(), numbers.tolist(), strict=True):
            # Most are one word for another, and need no more thought.
            if (
                word != NONE
                and (original := text[start:end]).islower()
                and "'" not in (new := analysis.lexicon.spelling(word))
            ):
                edges.append(Edge(start, end, original, new, TYPO, chance, weight, doubt, row))
            else:
                edges.append(self.edge(doubt, row))
        return edges

    def rivals(self, edge: Edge, least_chance: float = 0.0) -> list[Edge]:
        """The other edges of the same doubt, the likeliest first."""
        if edge.is_exact:
            return []
        rows, chance = range(self._starts.item(edge.doubt) + 1, self._starts.item(edge.doubt + 1)), self.chances.item
        others = sorted((row for row in rows if row != edge.candidate and chance(row) > least_chance), key=chance)
        return [self.edge(edge.doubt, row) for row in reversed(others)]

    def rival_words(self, edge: Edge) -> list[str]:
        """The first word of each edge of the same doubt. This is far quicker than `rivals`."""
        words = self.analysis.candidates.words[self._starts.item(edge.doubt) + 1 : self._starts.item(edge.doubt + 1), 0]
        return list(map(self.analysis.lexicon.spelling, words.tolist()))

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
