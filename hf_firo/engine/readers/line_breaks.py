"""Words that a hyphen breaks at a line end, whether or not the vocabulary has them: zorbu-⏎latrix."""

import re

from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.fragments import HYPHENS, MAX_BREAK

_MAX_PIECE = 30
_BREAK = re.compile(rf"[{HYPHENS}](?<=[^\W\d_].)[ \t]{{0,4}}\r?\n[ \t]{{0,{MAX_BREAK // 2}}}(?=[^\W\d_])")
_LETTERS, _LAST_LETTERS = re.compile(rf"[^\W\d_]{{1,{_MAX_PIECE}}}"), re.compile(r"[^\W\d_]+\Z")


def read_line_breaks(scene: Scene) -> None:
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
