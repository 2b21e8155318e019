"""What is known of each token that the vocabulary lacks, and how foreign each token looks."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.features.counts import FOREIGNNESS, Counts
from hf_firo.engine.features.unknown_words import FOREIGN, LOG_ABSENT, LOG_LIKELIHOOD, Evidence, log_frequencies
from hf_firo.engine.text.words import ALIEN, NUMBER, ODD, SYMBOL, UNKNOWN, Tokens

CLEARLY_FOREIGN, _LEAST_FOREIGN, _MOST_FOREIGN = 2.0, -2.0, 6.0
_MAYBE_FOREIGN = 1.0


class TokenEvidence(NamedTuple):
    likelihoods: np.ndarray  # the log-probability of an unknown token; 0 for a known one
    foreignness: np.ndarray  # the log of how much commoner it is in another language


@kernel
def weigh_tokens(
    tokens: Tokens, places: np.ndarray, features: np.ndarray, counts: Counts, evidence: Evidence, reads_odd: bool
) -> TokenEvidence:
    """A word with characters outside the alphabet is foreign. If such words are read, only a list can say so."""
    out = TokenEvidence(np.zeros(len(places), dtype=np.float32), np.empty(len(places), dtype=np.float32))
    for token in range(len(places)):
        word, place = tokens.ids[token], places[token]
        foreignness = counts.words[word, FOREIGNNESS]
        if place != NONE:
            out.likelihoods[token], foreignness = features[place, LOG_LIKELIHOOD], features[place, FOREIGN]
        elif reads_odd and (word == UNKNOWN or (word == NUMBER and tokens.cases[token] != SYMBOL)):
            home, abroad = log_frequencies(evidence, tokens.hashes[token])
            unseen = -2.0 * (tokens.ends[token] - tokens.starts[token]) - (12 if word == UNKNOWN else 4)
            is_seen = max(home, abroad) > LOG_ABSENT
            out.likelihoods[token] = max(home, abroad - 4, unseen) if is_seen else unseen
            foreignness = abroad - home if is_seen else _MAYBE_FOREIGN * (tokens.kinds[token] in (ODD, ALIEN))
        elif word == UNKNOWN and tokens.kinds[token] in (ODD, ALIEN):
            foreignness = CLEARLY_FOREIGN
        out.foreignness[token] = min(max(foreignness, _LEAST_FOREIGN), _MOST_FOREIGN)
    return out
