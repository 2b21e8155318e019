"""The steps that a noise can name, in the order in which they run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.corrections import DISGUISE, SCAN
from hf_firo.engine.plain import damage, drawn_letters, emoji, escapes, invisible, split_words, styles
from hf_firo.engine.plain.changes import Change


class Step(NamedTuple):
    # Gives changes in order and without overlap. Each depends only on a bounded stretch of its line.
    find: Callable[[str, Vocabulary], Iterable[Change]]
    # A class of characters. A text without any of them is not searched.
    signs: str
    # Of its corrections. Without one, only the lattice sees the change, and the text stays as it was.
    kind: str | None
    in_addresses: bool = False


STEPS = {
    "mojibake": Step(damage.mojibake, damage.LEADING_BYTES, SCAN),
    "ligatures": Step(damage.ligatures, damage.LIGATURES, SCAN),
    "doubled_letters": Step(damage.doubled_letters, "", SCAN),
    "escapes": Step(escapes.escapes, r"%&\\\x1b", DISGUISE),
    "regional_indicators": Step(emoji.regional_indicators, emoji.INDICATORS, DISGUISE),
    "invisible": Step(invisible.invisible_characters, invisible.UNSEEN, DISGUISE, in_addresses=True),
    "styled": Step(styles.styled_letters, styles.STYLED, DISGUISE),
    "frames": Step(styles.frames, styles.FRAMES, DISGUISE),
    "small_capitals": Step(styles.small_capitals, styles.SMALL_CAPITALS, DISGUISE),
    "marked_words": Step(split_words.marked_words, "*_~|`<", DISGUISE),
    "bracketed_letters": Step(split_words.bracketed_letters, r"\[({【", DISGUISE),
    "pictured_words": Step(split_words.pictured_words, split_words.PICTURES, DISGUISE),
    "drawn_letters": Step(drawn_letters.drawn_letters, r"|/\\()\[\]<{", DISGUISE),
    "asides": Step(escapes.asides, r"&\\\x1b", None),
}
