"""One pass from texts to doubts, their candidates and the network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hf_firo.engine.clusters.members import Clusters
from hf_firo.engine.clusters.spelling import spell
from hf_firo.engine.features.candidate_features import describe_candidates
from hf_firo.engine.features.context import Context, read_context
from hf_firo.engine.features.doubts import GATES, QUICK_GATES, find_doubts
from hf_firo.engine.features.evidence import weigh_tokens
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.page import Page, tokenize
from hf_firo.engine.features.word_features import Written, describe_doubts
from hf_firo.engine.lattice.edges import Edge
from hf_firo.engine.noises import Noise
from hf_firo.engine.readers import propose_edges
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import UNKNOWN, Tokens


@dataclass
class Analysis:
    lexicon: Lexicon
    noise: Noise
    page: Page
    spans: np.ndarray  # [doubts, 2]: first and last token
    candidates: Clusters
    exact: list[Edge]
    inputs: dict[str, np.ndarray]

    @property
    def text(self) -> str:
        """All texts, with a line feed between each two. Offsets index this."""
        return self.page.text

    @property
    def tokens(self) -> Tokens:
        return self.page.tokens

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


def _letter_ids(lexicon: Lexicon, page: Page, context: Context) -> np.ndarray:
    bounds = zip(page.tokens.starts[context.tokens].tolist(), page.tokens.ends[context.tokens].tolist(), strict=True)
    spellings = spell([fold(page.text[start:end]) for start, end in bounds], lexicon.vocabulary.letter_codes)
    spellings.codes[np.arange(len(context.ids)), spellings.lengths + 1] = 0
    return spellings.codes[:, 1:-1].astype(np.int64)


def analyse(
    lexicon: Lexicon,
    texts: Sequence[str],
    noise: Noise,
    *,
    protect: bool = True,
    ignored: np.ndarray | None = None,
    blocks: np.ndarray | None = None,
    letters: bool = False,
    quick: bool = False,
) -> Analysis:
    """`ignored` masks characters of the joined text, and `blocks` its blocks of code if they are known.

    `letters` adds the input of a model that reads letters. `quick` leaves out candidates that nearly never win.
    """
    # Tokens, and what the readers make of them.
    page = tokenize(lexicon, texts, protect, ignored, noise, blocks)
    scene = Scene(lexicon, page, noise, protect, quick)
    propose_edges(scene)
    tokens, readings, unknown, channel = page.tokens, scene.readings, scene.unknown, noise.channel
    counts, flags, known = lexicon.counts, lexicon.space.flags, lexicon.known_clusters

    # The quick estimate guesses the context, and picks the doubts.
    evidence = weigh_tokens(tokens, scene.places, unknown.features, counts, lexicon.evidence, bool(noise.rules))
    context = read_context(tokens, readings, known, evidence, counts, flags, channel)
    likelihoods, lengths = evidence.likelihoods, lexicon.space.spellings.lengths
    gates, exhaustive = QUICK_GATES if quick else GATES, lexicon.space.kind != "typos"
    doubts = find_doubts(tokens, context, readings, known, likelihoods, counts, flags, channel, gates, exhaustive)

    # What the network reads.
    described = describe_candidates(tokens, context.ids, doubts, likelihoods, counts, flags, lengths, channel)
    found = evidence, scene.places, readings.spans, unknown.features, unknown.trigrams
    written = Written(tokens, page.points, lexicon.vocabulary.characters, page.in_code, *found)
    word_features, letter_trigrams = describe_doubts(written, context, doubts, described, counts, flags, channel)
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
    return Analysis(lexicon, noise, page, doubts.tokens, doubts.candidates, scene.exact, inputs)
