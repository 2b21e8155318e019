"""Abuse that is read letter for letter, since the network has seen too little of it: slu7, stupidbitch."""

from hf_firo.engine.clusters.vocabulary import OFFENSIVE
from hf_firo.engine.corrections import DISGUISE, SPACING
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import UNKNOWN

_LEET = str.maketrans("013457", "oieast")
_COMMON_LOG_PRIOR = -12.0
# Shorter ones are codes, such as A55, or parts of other words by chance.
_MIN_LEET, _MIN_ABUSE, _MIN_NEIGHBOUR, _MAX_JOINED = 4, 3, 4, 24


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


def read_literally(scene: Scene) -> None:
    vocabulary, tokens = scene.lexicon.vocabulary, scene.tokens
    for token, written in list(scene.odd_words.items()):
        if len(written) >= _MIN_LEET and written[1:].islower() and sum(map(str.isdigit, written)) == 1:
            word = vocabulary.ids.get(fold(written).translate(_LEET), UNKNOWN)
            if vocabulary.flags[word] & OFFENSIVE:
                scene.settle(token, word, written, DISGUISE)
    for token, written in scene.plain_words.items():
        is_long = _MIN_ABUSE + _MIN_NEIGHBOUR <= len(written) <= _MAX_JOINED
        if is_long and written.islower() and (cut := _split_at_abuse(scene, written)):
            start = tokens.starts.item(token)
            scene.add_exact(start, start + len(written), f"{written[:cut]} {written[cut:]}", SPACING)
