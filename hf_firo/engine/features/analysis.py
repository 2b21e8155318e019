"""One pass from texts to doubts, their candidates and the network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hf_firo.engine.clusters.members import DETAILS, NONE, Clusters
from hf_firo.engine.clusters.parts import find_parts
from hf_firo.engine.clusters.spelling import point_rows, spell
from hf_firo.engine.features.candidate_features import describe_candidates
from hf_firo.engine.features.columns import COUNTS
from hf_firo.engine.features.context import Context, read_context
from hf_firo.engine.features.doubts import GATES, find_doubts
from hf_firo.engine.features.evidence import weigh_tokens
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.reading import Page, Unmasked, read_unknown_words, tokenize
from hf_firo.engine.features.unknown_words import TRIGRAMS_PER_WORD, UNKNOWN_FEATURES, describe_unknown
from hf_firo.engine.features.word_features import Written, describe_doubts
from hf_firo.engine.settings import OCR, Channel
from hf_firo.engine.spans.decoder import Decoder
from hf_firo.engine.spans.finding import Spans, find_spans
from hf_firo.engine.spans.pairs import read_pairs
from hf_firo.engine.spans.plain import plain_forms
from hf_firo.engine.spans.readings import Searched, read_spans
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.disguises import STRETCH
from hf_firo.engine.text.words import UNKNOWN, Tokens

_QUICK_GATES = (-3.5, -5.5)
_NOTHING_UNKNOWN = (
    Clusters(np.zeros(1, np.int32), np.empty((0, 2), np.int32), np.empty((0, DETAILS), np.int8)),
    np.empty((0, UNKNOWN_FEATURES), np.float32),
    np.empty((0, TRIGRAMS_PER_WORD), np.int64),
)


@dataclass
class Analysis:
    lexicon: Lexicon
    channel: Channel
    page: Page
    context: Context
    spans: np.ndarray  # [doubts, 2]: first and last token
    candidates: Clusters
    unmasked: list[Unmasked]
    inputs: dict[str, np.ndarray]

    @property
    def text(self) -> str:
        """All texts, with a line feed between each two. Offsets index this."""
        return self.page.text

    @property
    def tokens(self) -> Tokens:
        return self.page.tokens

    def outward(self) -> np.ndarray:
        """A row for each word of the context, with all that the verdicts on other spans read of it."""
        context = self.context
        return np.stack((context.ids, context.states, context.cases, context.foreignness), axis=1)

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
        return replace(self, spans=self.spans[doubts], candidates=candidates, inputs=inputs)


def look_into(
    lexicon: Lexicon, written: list[str], hostile: bool, quick: bool = False
) -> tuple[Clusters, np.ndarray, np.ndarray]:
    """The clusters, features and letter trigrams of unknown words."""
    if not written:
        return _NOTHING_UNKNOWN
    words = STRETCH.sub(r"\1\1", "\n".join(written)).split("\n")
    stretched = np.array([len(word) < len(long) for word, long in zip(words, written, strict=True)], dtype=np.bool_)
    clusters = lexicon.space.clusters(words, np.full(len(words), NONE, dtype=np.int32), stretched, hostile, quick)
    spellings, points = spell(words, lexicon.vocabulary.letter_codes), point_rows(words)
    stems, affixes = (find_parts(points, spellings.lengths, table) for table in (lexicon.table, lexicon.affixes))
    return clusters, *describe_unknown(spellings, stretched, stems, affixes, lexicon.evidence, lexicon.counts.words)


def _search(
    lexicon: Lexicon,
    page: Page,
    spans: Spans,
    places: np.ndarray,
    words: dict[str, int],
    decoder: Decoder,
    hostile: bool,
    quick: bool,
) -> tuple[Searched, np.ndarray]:
    """Search for the unknown words, and for the plain forms of the spans that have one."""
    span_places = places[spans.tokens[:, 0]]
    costs, tricks = np.zeros(len(span_places), np.float32), np.zeros(len(span_places), np.int8)
    if len(decoder.rules.costs):
        codes, costs, tricks = plain_forms(page.tokens, page.points, spans, decoder)
        span_places[spans.tokens[:, 0] < spans.tokens[:, 1]] = NONE
        [chosen] = codes[:, 0].nonzero()
        span_places[chosen] = [words.setdefault(word, len(words)) for word in lexicon.vocabulary.written(codes[chosen])]
    clusters, features, trigrams = look_into(lexicon, list(words), hostile, quick)
    return Searched(lexicon.known_clusters, clusters, features, span_places, costs, tricks), trigrams


def _letter_ids(lexicon: Lexicon, page: Page, context: Context) -> np.ndarray:
    bounds = zip(page.tokens.starts[context.tokens].tolist(), page.tokens.ends[context.tokens].tolist(), strict=True)
    spellings = spell([fold(page.text[start:end]) for start, end in bounds], lexicon.vocabulary.letter_codes)
    spellings.codes[np.arange(len(context.ids)), spellings.lengths + 1] = 0
    return spellings.codes[:, 1:-1].astype(np.int64)


def analyse(
    lexicon: Lexicon,
    texts: Sequence[str],
    channel: Channel,
    *,
    protect: bool = True,
    ignored: np.ndarray | None = None,
    letters: bool = False,
    quick: bool = False,
) -> Analysis:
    """`ignored` masks characters of the joined text. `letters` adds the input of a model that reads letters.

    `quick` leaves out the candidates that the network nearly never chooses.
    """
    decoder, counts, flags, known = (
        lexicon.decoder(channel),
        lexicon.counts,
        lexicon.space.flags,
        lexicon.known_clusters,
    )
    reads_spans, exhaustive = lexicon.reads_spans, lexicon.space.kind != "typos"

    # Tokens, and the spans among them that may be other words.
    page = tokenize(lexicon, texts, protect, ignored, channel)
    tokens, points = page.tokens, page.points
    places, words, unmasked = read_unknown_words(lexicon, page, protect, channel.noise)
    spans = find_spans(tokens, points, places, page.seams, decoder, flags)

    # Their clusters.
    searched, trigrams = _search(lexicon, page, spans, places, words, decoder, channel.is_hostile, quick)
    readings = read_spans(tokens, points, spans, searched, decoder, flags)
    pairs = read_pairs(
        tokens, points, lexicon.table, flags, decoder, not exhaustive and channel.noise != OCR, reads_spans
    )

    # The quick estimate guesses the context, and picks the doubts.
    evidence = weigh_tokens(tokens, places, searched.features, counts, lexicon.evidence, len(decoder.rules.costs) > 0)
    context = read_context(tokens, spans, readings, known, evidence, counts, flags, channel, reads_spans)
    likelihoods, lengths = evidence.likelihoods, lexicon.space.spellings.lengths
    gates = _QUICK_GATES if quick else GATES[lexicon.format_version]
    doubts = find_doubts(
        tokens, context, spans, readings, known, pairs, likelihoods, counts, flags, channel, gates, exhaustive
    )

    # What the network reads.
    word_columns, candidate_columns = COUNTS[lexicon.format_version]
    described = describe_candidates(
        tokens, context.ids, doubts, likelihoods, counts, flags, lengths, channel, candidate_columns
    )
    found = evidence, places, searched.places, spans.forms, searched.features, trigrams
    written = Written(tokens, points, decoder.characters, page.in_code, *found)
    word_features, letter_trigrams = describe_doubts(
        written, context, doubts, described, counts, flags, channel, word_columns
    )
    inputs = {
        "input_ids": context.ids,
        "token_shapes": context.shapes,
        "line_ids": context.lines,
        "spans": doubts.words,
        "word_features": word_features,
        "letter_trigrams": letter_trigrams,
        "candidate_features": described.features,
        "candidate_ids": described.ids,
        "candidate_places": described.places,
        "candidate_bias": (described.places[:, 1] > 0) * np.float32(channel.log_odds),
    }
    if lexicon.own_ids:
        for name in ("input_ids", "candidate_ids"):
            inputs[name] = np.where(inputs[name] < len(lexicon.vocabulary), inputs[name], UNKNOWN)
    if letters:
        inputs["letter_ids"] = _letter_ids(lexicon, page, context)
    return Analysis(lexicon, channel, page, context, doubts.tokens, doubts.candidates, unmasked, inputs)
