"""Words that are stretched in many places: ddddiiireccccttttor. The search for spellings reads fewer stretches."""

from collections.abc import Iterator
from itertools import combinations

from hf_firo.engine.clusters.vocabulary import WRITABLE
from hf_firo.engine.features.searched import STRETCH
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import fold

# Fewer stretched letters may be a numeral, such as xxxviii.
_MIN_STRETCHES, _MAX_STRETCHES, _MAX_DOUBLED = 3, 16, 2
_OBSCURE_LOG_PRIOR = -16.0


def _unstretched(word: str) -> Iterator[str]:
    """Each stretched letter once, but for up to two of them."""
    letters = STRETCH.split(word)
    stretches = range(1, len(letters), 2)
    if _MIN_STRETCHES <= len(stretches) <= _MAX_STRETCHES:
        for count in range(_MAX_DOUBLED + 1):
            for doubled in combinations(stretches, count):
                yield "".join(part * (1 + (place in doubled)) for place, part in enumerate(letters))


def read_stretches(scene: Scene) -> None:
    vocabulary, space = scene.lexicon.vocabulary, scene.lexicon.space
    for token, written in list(scene.plain_words.items()):
        if len(written) >= 3 * _MIN_STRETCHES and STRETCH.search(written):
            known = filter(None, map(vocabulary.ids.get, _unstretched(fold(written))))
            words = [
                word for word in known if space.flags[word] & WRITABLE and space.log_priors[word] > _OBSCURE_LOG_PRIOR
            ]
            if words:
                scene.settle(token, max(words, key=space.log_priors.item), written, scene.misread)
