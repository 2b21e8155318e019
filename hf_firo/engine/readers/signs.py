"""Characters that stand for letters or part them, by the noise's table of rules: $cam, f.r.e.e, govemment."""

import numpy as np

from hf_firo._jit import int64, kernel
from hf_firo.engine.clusters.members import MAX_READING_WORDS, NONE
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.spans.decoder import Decoder
from hf_firo.engine.spans.decoding import Jobs, decode_spans, edits_worth, new_jobs
from hf_firo.engine.spans.letters import is_compound
from hf_firo.engine.spans.numbers import holds_number, least_leet_prior
from hf_firo.engine.spans.readings import BROKEN, PLAIN_WORD, WINDOW, Readings
from hf_firo.engine.text.words import Tokens


@kernel
def _jobs(tokens: Tokens, points: np.ndarray, so_far: Readings, decoder: Decoder) -> Jobs:
    jobs = new_jobs(len(so_far.spans))
    for span in range(len(so_far.spans)):
        first, last, form, place = so_far.spans[span]
        # Only a scanner takes letters of the alphabet for others.
        if form == PLAIN_WORD and not decoder.is_scan:
            continue
        start, end = int64(tokens.starts[first]), int64(tokens.ends[last])
        jobs.bounds[span, 0], jobs.bounds[span, 1], jobs.is_searched[span] = start, end, place != NONE
        jobs.max_words[span], jobs.is_shared[span] = 1, first < last
        if form != PLAIN_WORD and holds_number(points, decoder.characters, start, end):
            jobs.least_priors[span] = least_leet_prior(points, decoder.characters, start, end)
            continue
        is_known = form == PLAIN_WORD and place == NONE
        if not (is_known or form in (WINDOW, BROKEN) or is_compound(tokens, first, last, decoder)):
            jobs.max_words[span] = MAX_READING_WORDS
            jobs.max_edits[span] = edits_worth(decoder, points, start, end, so_far.clusters, int64(span))
    return jobs


def read_signs(scene: Scene) -> None:
    if len(scene.readings.spans):
        points, decoder = scene.page.points, scene.decoder
        jobs = _jobs(scene.tokens, points, scene.readings, decoder)
        scene.add_readings(decode_spans(points, jobs, decoder, scene.lexicon.space.flags))
