"""Evasions that the network has seen too little of, read letter for letter: slu7, bitc1, stupidbitch."""

from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.corrections import DISGUISE, SPACING
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import UNKNOWN

_LEET = str.maketrans("013457", "oieast")
_COMMON_LOG_PRIOR, _RARE_LOG_PRIOR = -12.0, -13.0
# Shorter ones are codes, such as A55, or parts of other words by chance.
_MIN_LEET, _MIN_ABUSE, _MIN_NEIGHBOUR, _MIN_STEM, _MAX_JOINED = 4, 3, 4, 5, 24


def _split_at_abuse(scene: Scene, word: str) -> int:
    """Where an unknown word parts into an offensive word and a common one, or 0."""
    ids, space = scene.lexicon.vocabulary.ids, scene.lexicon.space
    for cut in range(_MIN_ABUSE, len(word) - _MIN_ABUSE + 1):
        if (left := ids.get(word[:cut])) and (right := ids.get(word[cut:])):
            for abuse, other, length in ((left, right, len(word) - cut), (right, left, cut)):
                is_common = length >= _MIN_NEIGHBOUR and space.log_priors[other] > _COMMON_LOG_PRIOR
                if space.flags[abuse] & OFFENSIVE and is_common:
                    return cut
    return 0


def _completed(scene: Scene, stem: str) -> int:
    """The word whose last letter a digit has replaced, or UNKNOWN. After a whole word, a digit is a label."""
    vocabulary, space = scene.lexicon.vocabulary, scene.lexicon.space
    known = vocabulary.ids.get(stem)
    if known and space.log_priors[known] > _RARE_LOG_PRIOR:
        return UNKNOWN
    words = filter(None, (vocabulary.ids.get(stem + letter) for letter in vocabulary.alphabet))
    word = max(words, key=space.log_priors.item, default=UNKNOWN)
    is_common = space.log_priors[word] > _COMMON_LOG_PRIOR
    if space.flags[word] & OFFENSIVE:
        return word if is_common or len(stem) > _MIN_ABUSE else UNKNOWN
    return word if is_common and not known and len(stem) >= _MIN_STEM else UNKNOWN


def read_literally(scene: Scene) -> None:
    vocabulary, tokens = scene.lexicon.vocabulary, scene.tokens
    for token, written in list(scene.odd_words.items()):
        if len(written) >= _MIN_LEET and written[1:].islower() and sum(map(str.isdigit, written)) == 1:
            word = vocabulary.ids.get(fold(written).translate(_LEET), UNKNOWN)
            if not vocabulary.flags[word] & OFFENSIVE:
                word = _completed(scene, fold(written[:-1])) if written[:-1].isalpha() else UNKNOWN
            if word != UNKNOWN:
                scene.settle(token, word, written, DISGUISE)
    for token, written in scene.plain_words.items():
        is_long = _MIN_ABUSE + _MIN_NEIGHBOUR <= len(written) <= _MAX_JOINED
        if is_long and written.islower() and (cut := _split_at_abuse(scene, written)):
            start = tokens.starts.item(token)
            scene.add_exact(start, start + len(written), f"{written[:cut]} {written[cut:]}", SPACING)
