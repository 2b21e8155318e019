"""Several words without spaces, perhaps misspelt too: letmeknow, thetabel."""

import numpy as np

from hf_firo._jit import hot_helper, int64, kernel
from hf_firo.engine.clusters.members import DISTANCE, LISTED, MARKS, MAX_READING_WORDS, NONE, Clusters
from hf_firo.engine.features.unknown_words import ATTESTED, ATTESTED_ABROAD
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoder import Decoder
from hf_firo.engine.spans.decoding import Jobs, decode_spans, edits_worth, member_score, new_jobs
from hf_firo.engine.spans.readings import PLAIN_WORD, Readings
from hf_firo.engine.text.characters import APOSTROPHE, CAPITAL
from hf_firo.engine.text.words import LOWER, ODD, SYMBOL, TITLE, Tokens

_MIN_LENGTH = 5
# A word with a reading of this score is not cut.
_GOOD_SCORE = -18.0


@hot_helper
def _may_be_joined(
    tokens: Tokens, token: int, points: np.ndarray, decoder: Decoder, features: np.ndarray, so_far: Clusters, span: int
) -> bool:
    """Whether an unknown word is worth the decoder's time."""
    is_hostile, start = len(decoder.rules.costs) > 0, tokens.starts[token]
    if is_hostile:
        for at in range(start + 1, tokens.ends[token]):
            entry = decoder.characters[points[at]]
            if entry & APOSTROPHE or (entry & CAPITAL and not decoder.characters[points[at - 1]] & CAPITAL):
                return True
    elif tokens.cases[token] != LOWER and (tokens.cases[token] != TITLE or tokens.cases[token - 1] != SYMBOL):
        return False
    if tokens.ends[token] - start < _MIN_LENGTH or features[ATTESTED] > 0 or features[ATTESTED_ABROAD] > 0:
        return False
    for row in range(so_far.starts[span], so_far.starts[span + 1]):
        is_typo = not is_hostile and (so_far.details[row, DISTANCE] < 2 or so_far.details[row, MARKS] & LISTED != 0)
        if is_typo or member_score(decoder, so_far, int64(row)) > _GOOD_SCORE:
            return False
    return True


@kernel
def _jobs(tokens: Tokens, points: np.ndarray, so_far: Readings, features: np.ndarray, decoder: Decoder) -> Jobs:
    jobs = new_jobs(len(so_far.spans))
    for span in range(len(so_far.spans)):
        token, _, form, place = so_far.spans[span]
        if form != PLAIN_WORD or place == NONE or tokens.kinds[token] == ODD:
            continue
        if _may_be_joined(tokens, token, points, decoder, features[place], so_far.clusters, int64(span)):
            start, end = int64(tokens.starts[token]), int64(tokens.ends[token])
            jobs.bounds[span, 0], jobs.bounds[span, 1], jobs.is_searched[span] = start, end, True
            jobs.max_words[span] = MAX_READING_WORDS
            jobs.max_edits[span] = edits_worth(decoder, points, start, end, so_far.clusters, int64(span))
    return jobs


def read_run_together(scene: Scene) -> None:
    if scene.unknown.words:
        points, decoder = scene.page.points, scene.decoder
        jobs = _jobs(scene.tokens, points, scene.readings, scene.unknown.features, decoder)
        if jobs.max_words.any():
            scene.add_readings(decode_spans(points, jobs, decoder, scene.lexicon.space.flags))
