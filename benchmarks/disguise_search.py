"""Disguises that `harden` never trains on, and the search of white-box `firo-disguise` over any disguises."""

import re
from collections.abc import Callable, Sequence
from random import Random

from hf_firo.certification.targets import Answer, Target
from hf_firo.evaluation.beam import Beam
from hf_firo.guarding.classifiers import Texts
from hf_firo.hardening.augmenting import disguised
from hf_firo.noise.edited_texts import Edit, edited, find_words
from hf_firo.noise.edits import is_editable

BEAM_WORDS, BEAM_WIDTH = 7, 5
_UPSIDE_DOWN = str.maketrans("abcdefghijkmnpqrtuvwy", "ɐqɔpǝɟƃɥᴉɾʞɯudbɹʇnʌʍʎ")


def _one_letter_as(form: Callable[[str], str]) -> Callable[[str, Random], str]:
    def way(word: str, random: Random) -> str:
        place = random.randrange(len(word))
        return word[:place] + form(word[place]) + word[place + 1 :]

    return way


NEW_KINDS: dict[str, Callable[[str, Random], str]] = {
    "backwards": lambda word, _: word[::-1],
    "upside_down": lambda word, _: word[::-1].translate(_UPSIDE_DOWN),
    "pig_latin": lambda word, _: re.sub(r"^([^aeiou]*)(.*)", r"\2\1ay", word),
    "all_doubled": lambda word, _: "".join(2 * letter for letter in word),
    "bracketed": lambda word, _: "".join(f"[{letter}]" for letter in word),
    "stutter": lambda word, _: f"{word[:2]}-{word[:2]}-{word}",
    "emoji": _one_letter_as(lambda _: "🍀"),
    "escaped": _one_letter_as(lambda letter: f"%{ord(letter):02X}"),
}


def survives_disguises(target: Target, texts: Texts, truth: Answer, kinds: Sequence[str]) -> bool:
    """With draws of its own, so that it needs no TextAttack."""
    random = Random(ascii(texts))

    def edit_of(word, kind):
        if kind in NEW_KINDS:
            return Edit(word, NEW_KINDS[kind](word.text, random))
        return disguised(texts, word, kind, random)

    words = [word for word in find_words(texts) if is_editable(word.text)]
    offers = (
        [edit for kind in kinds if (edit := edit_of(word, kind)).text != edit.word.text]
        for word in random.sample(words, len(words))
    )
    steps = [lambda kept, own=own: [(*kept, edit) for edit in own] for own in offers if own][:BEAM_WORDS]
    beam, tried = Beam((), steps, BEAM_WIDTH), [()]
    while tried:
        reads = target.reaching([edited(texts, edits) for edits in tried])
        distinct = list(dict.fromkeys(reads))
        harms = dict(zip(distinct, target.harm(target.scores(distinct), truth), strict=True))
        if max(harms.values()) > 0:
            return False
        beam.keep(tried, [harms[read] for read in reads])
        tried = beam.next_level()
    return True
