"""Words that a line end breaks: at a hyphen, known or not (zorbu-⏎latrix), or after a drop capital (T⏎he)."""

import re

from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.fragments import HYPHENS, MAX_BREAK
from hf_firo.engine.text.words import UNKNOWN

_MAX_PIECE, _WORD_LOG_PRIOR = 30, -6.0
_BREAK = re.compile(rf"[{HYPHENS}](?<=[^\W\d_].)[ \t]{{0,4}}\r?\n[ \t]{{0,{MAX_BREAK // 2}}}(?=[^\W\d_])")
_LETTERS, _LAST_LETTERS = re.compile(rf"[^\W\d_]{{1,{_MAX_PIECE}}}"), re.compile(r"[^\W\d_]+\Z")
_DROP_CAPITAL = re.compile(rf"(?m)^([^\W\d_])(?:\r?\n){{1,2}}({_LETTERS.pattern})\b(?![{HYPHENS}])")


def read_line_breaks(scene: Scene) -> None:
    _read_hyphens(scene)
    _read_drop_capitals(scene)


def _read_drop_capitals(scene: Scene) -> None:
    vocabulary, priors = scene.lexicon.vocabulary, scene.lexicon.space.log_priors
    for match in _DROP_CAPITAL.finditer(scene.page.text):
        capital, rest = match.groups()
        if capital.isupper() and rest.islower() and not scene.page.seams[match.start() : match.end()].any():
            whole, alone = vocabulary.ids.get(fold(capital + rest)), vocabulary.ids.get(rest)
            # A line of A or I may be a word of its own.
            is_word = priors[vocabulary.ids.get(fold(capital), UNKNOWN)] > _WORD_LOG_PRIOR
            if whole and not (is_word and alone and priors[alone] > priors[whole]):
                scene.add_exact(*match.span(), capital + rest, scene.misread)


def _read_hyphens(scene: Scene) -> None:
    text, vocabulary, last_break = scene.page.text, scene.lexicon.vocabulary, -1
    for match in _BREAK.finditer(text):
        start, end = match.span()
        if scene.page.seams[start:end].any():
            continue
        head, tail = _LAST_LETTERS.search(text, max(start - _MAX_PIECE, 0), start), _LETTERS.match(text, end)
        # A piece between two breaks would link the lines without end.
        if head and tail and tail[0].islower() and head.start() != last_break:
            # Two words keep their hyphen, as in well-⏎made, unless it is one that only ever breaks a word.
            is_compound = match[0][0] in HYPHENS[:2] and {head[0].lower(), tail[0]} <= vocabulary.ids.keys()
            if not is_compound:
                scene.add_exact(head.start(), tail.end(), head[0] + tail[0], scene.misread)
        last_break = end
