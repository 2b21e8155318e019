"""One pass from texts to doubtful words, their candidates and the model's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hf_firo.engine.clusters.members import NONE, Clusters
from hf_firo.engine.clusters.parts import find_parts
from hf_firo.engine.clusters.spelling import point_rows, spell
from hf_firo.engine.features.describe import describe, describe_tokens
from hf_firo.engine.features.doubts import Sources, find_doubts, guess
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.reading import Unmasked, read_unknown_words, tokenize
from hf_firo.engine.features.unknown_words import TRIGRAMS_PER_WORD, UNKNOWN_FEATURES, describe_unknown, fingerprint
from hf_firo.engine.settings import MAX_ATTACK_SHARE, Channel
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.disguises import STRETCH
from hf_firo.engine.text.words import UNKNOWN, Tokens


@dataclass
class Analysis:
    lexicon: Lexicon
    channel: Channel
    text: str  # all texts, with a line feed between each two; offsets index this
    tokens: Tokens
    spans: np.ndarray  # [doubts, 2]: first and last token
    candidates: Clusters
    unmasked: list[Unmasked]
    inputs: dict[str, np.ndarray]
    guesses: np.ndarray
    foreignness: np.ndarray

    def outward(self) -> np.ndarray:
        """A row for each token, with all that the verdicts on other tokens read of it. Certificates rest on this."""
        columns = (self.guesses, self.guesses != self.tokens.ids, self.tokens.cases, self.foreignness)
        return np.stack(columns, axis=1)

    def only(self, doubts: np.ndarray) -> "Analysis":
        """The same texts, with the doubts of this mask alone."""
        starts, words, details = self.candidates
        rows = np.repeat(doubts, np.diff(starts))
        inputs = self.inputs | {
            name: self.inputs[name][doubts] for name in ("spans", "word_features", "letter_trigrams")
        }
        inputs |= {name: array[rows] for name, array in self.inputs.items() if name.startswith("candidate_")}
        inputs["candidate_places"][:, 0] = (np.cumsum(doubts) - 1)[inputs["candidate_places"][:, 0]]
        candidates = Clusters(np.append(0, np.diff(starts)[doubts]).cumsum(dtype=np.int32), words[rows], details[rows])
        return replace(self, spans=inputs["spans"], candidates=candidates, inputs=inputs)


def _look_into(lexicon: Lexicon, written: list[str]) -> tuple[Clusters, np.ndarray, np.ndarray]:
    """The clusters, features and letter trigrams of unknown words."""
    if not written:
        clusters = Clusters(np.zeros(1, np.int32), np.empty((0, 2), np.int32), np.empty((0, 4), np.int8))
        return clusters, np.empty((0, UNKNOWN_FEATURES), np.float32), np.empty((0, TRIGRAMS_PER_WORD), np.int64)
    words = STRETCH.sub(r"\1\1", "\n".join(written)).split("\n")
    stretched = np.array([len(word) < len(long) for word, long in zip(words, written, strict=True)], dtype=np.bool_)
    clusters = lexicon.space.clusters(words, np.full(len(words), NONE, dtype=np.int32), stretched)
    spellings, points = spell(words, lexicon.vocabulary.letter_codes), point_rows(words)
    stems, affixes = (find_parts(points, spellings.lengths, table) for table in (lexicon.table, lexicon.affixes))
    return clusters, *describe_unknown(
        spellings, fingerprint(spellings.hashes), stretched, stems, affixes, lexicon.evidence, lexicon.counts.words
    )


def analyse(
    lexicon: Lexicon,
    texts: Sequence[str],
    channel: Channel,
    *,
    protect: bool = True,
    ignored: np.ndarray | None = None,
    letters: bool = False,
) -> Analysis:
    """`ignored` masks characters of the joined text. `letters` adds the input of a model that reads letters."""
    text, points, tokens = tokenize(lexicon, texts, protect, ignored, channel.attack > MAX_ATTACK_SHARE / 2)
    places, words, unmasked = read_unknown_words(lexicon, text, tokens, protect)
    clusters, unknown_features, trigrams = _look_into(lexicon, words)
    sources = Sources(lexicon.known_clusters, clusters, places, unknown_features)
    counts, flags, characters = lexicon.counts, lexicon.space.flags, lexicon.vocabulary.characters
    guesses = guess(tokens, sources, counts, flags, channel)
    exhaustive = lexicon.space.kind != "typos"
    doubts = find_doubts(
        tokens, guesses, sources, counts, flags, channel, points, characters, lexicon.table, exhaustive
    )
    foreignness, shapes, lines = describe_tokens(tokens, guesses, sources, counts)
    description = describe(
        tokens, guesses, foreignness, doubts, sources, trigrams, counts, flags, channel, points, characters
    )
    bias = (description.candidate_places[:, 1] > 0) * np.float32(channel.log_odds)
    input_ids = guesses
    if lexicon.own_spellings:
        input_ids = guesses.copy()
        for ids in (input_ids, description.candidate_ids):
            ids[ids >= len(lexicon.vocabulary)] = UNKNOWN
    inputs = {"input_ids": input_ids, "token_shapes": shapes, "line_ids": lines, "spans": doubts.spans}
    inputs |= description._asdict() | {"candidate_bias": bias}
    if letters:
        written = [
            fold(text[start:end]) for start, end in zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
        ]
        spellings = spell(written, lexicon.vocabulary.letter_codes)
        spellings.codes[np.arange(len(written)), spellings.lengths + 1] = 0
        inputs["letter_ids"] = spellings.codes[:, 1:-1].astype(np.int64)
    return Analysis(
        lexicon, channel, text, tokens, doubts.spans, doubts.candidates, unmasked, inputs, guesses, foreignness
    )
