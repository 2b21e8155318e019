"""Pairs of words that the domain writes apart, so that `redbull` is a slip even where the wider world writes it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hf_firo.adaptation.counting import Ngrams
from hf_firo.adaptation.slips import Slip
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, WRITABLE
from hf_firo.engine.features.counts import LOG_PRIOR, TRIGRAM
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.searched import unknown_words
from hf_firo.engine.features.unknown_words import ATTESTED

# Commoner or shorter words pass for the beginnings and endings of others.
_FUNCTION_WORD_LOG_PRIOR, _MIN_LENGTH = -6.5, 3
# A pair has two right spellings if it is joined more often than this in general text, or in the corpus.
_ESTABLISHED_LOG_PRIOR, _JOINED_SHARE = -13.5, 0.1
# In a small corpus, a pair that is seen once says enough.
_TELLING_SHARE = 2e-5
_MAX_PHRASES = 50_000


def find_phrases(
    base: Lexicon, words: Sequence[str], flags: np.ndarray, ngrams: Ngrams, uses: Counter[str], min_count: int
) -> list[Slip]:
    """The slip of each pair. `uses` counts each spelling in the corpus."""
    known, priors = base.vocabulary, base.counts.words[:, LOG_PRIOR]
    is_part = (flags & WRITABLE != 0) & (np.array(list(map(len, words))) >= _MIN_LENGTH)
    is_part[: len(known)] &= priors < _FUNCTION_WORD_LOG_PRIOR
    is_telling = ngrams.counts >= min(min_count, _TELLING_SHARE * uses.total())
    pairs = ngrams.only((ngrams.keys < TRIGRAM) & is_part[ngrams.ids()[1:]].all(0) & is_telling)
    pairs = pairs.only(np.argsort(-pairs.counts, kind="stable")[:_MAX_PHRASES])

    def is_slip(joined: str, apart: int) -> bool:
        word = known.ids.get(joined)
        is_right = word is not None and (known.flags[word] & IN_WORD_LIST or priors[word] > _ESTABLISHED_LOG_PRIOR)
        return len(joined) <= MAX_LETTERS and uses[joined] < _JOINED_SHARE * apart and not is_right

    phrases = {
        (joined, f"{words[first]} {words[second]}"): apart
        for first, second, apart in zip(*pairs.ids()[1:].tolist(), pairs.counts.tolist(), strict=True)
        if is_slip(joined := words[first] + words[second], apart)
    }
    # Anyone can list these from the saved model, so a rare one stays only if the model has met its joined form.
    attested = unknown_words(base, [joined for joined, _ in phrases]).features[:, ATTESTED]
    return [
        slip
        for (slip, apart), is_attested in zip(phrases.items(), attested, strict=True)
        if apart >= min_count or is_attested or slip[0] in known.ids
    ]
