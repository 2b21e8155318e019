"""Words whose ligatures a PDF has dropped without a trace: eciency, signicant."""

import re
from weakref import WeakKeyDictionary

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, OFFENSIVE, WRITABLE, Vocabulary
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.fragments import HYPHENS, MAX_BREAK

LIGATURE = re.compile("ff[il]?|f[il]")
_CUT = re.compile(rf"""(?:[{HYPHENS}]\s*|[^\s("'“‘\[])\Z""")
_COMMONEST, _MIN_LENGTH, _RIVALS = 60_000, 4, 4
# For each vocabulary: the id of the word that each remnant comes from.
_REMNANTS: WeakKeyDictionary[Vocabulary, dict[str, int]] = WeakKeyDictionary()


def _remnants(vocabulary: Vocabulary) -> dict[str, int]:
    if (remnants := _REMNANTS.get(vocabulary)) is None:
        remnants, wanted = {}, IN_WORD_LIST | WRITABLE
        for word, spelling in enumerate(vocabulary.words[:_COMMONEST]):
            if "f" in spelling and vocabulary.flags[word] & (wanted | OFFENSIVE) == wanted:
                remnant = LIGATURE.sub("", spelling)
                if _MIN_LENGTH <= len(remnant) < len(spelling):
                    remnants.setdefault(remnant, word)
        _REMNANTS[vocabulary] = remnants
    return remnants


def _is_piece(token: int, meant: str, scene: Scene) -> bool:
    """Whether it may be the rest of a word: `origi nally`, `fi nally`, or after a hyphen or a sign for its ligature."""
    tokens, text = scene.tokens, scene.page.text
    start, end = tokens.starts.item(token), tokens.ends.item(token)
    cut = _CUT.search(text, max(start - MAX_BREAK, 0), start)
    if cut and not scene.page.seams[cut.start() : start].any():
        return True
    before, after = (fold(text[tokens.starts[at] : tokens.ends[at]]).strip() for at in (token - 1, token + 1))
    own, ids = fold(text[start:end]), scene.lexicon.vocabulary.ids
    return own + after in ids or bool(before and (before + own in ids or before + meant in ids))


def read_lost_ligatures(scene: Scene) -> None:
    vocabulary, space = scene.lexicon.vocabulary, scene.lexicon.space
    remnants = _remnants(vocabulary)
    for token, written in list(scene.plain_words.items()):
        if not (word := remnants.get(remnant := written.lower())):
            continue
        meant = vocabulary.words[word]
        # Capitals form no ligatures, and one that was lost cannot have stood before a capital.
        is_possible = written.islower() or (written.istitle() and meant[0] == remnant[0])
        rivals = [rival for rival in space.within([remnant], 1, _RIVALS)[0].tolist() if rival != NONE]
        is_likeliest = all(space.log_priors[rival] < space.log_priors[word] for rival in rivals)
        if is_possible and is_likeliest and not _is_piece(token, meant, scene):
            scene.settle(token, word, written, scene.misread)
