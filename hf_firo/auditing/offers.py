"""What the audit and the recipe `firo-exhaustive` may make of a word. No draw depends on a model."""

from collections.abc import Sequence
from random import Random

from hf_firo.certification.probing import typos
from hf_firo.guarding.classifiers import Texts
from hf_firo.noise.edited_texts import Edit, Word, edited, find_words
from hf_firo.noise.edits import all_edits, is_editable
from hf_firo.noise.english import english_disguiser

DRAWS_OF_A_KIND = 4
TYPO_SHARE, DISGUISE_SHARE = 0.1, 0.3


def _disguises(texts: Texts, word: Word, kinds: Sequence[str], draws: int, seed: int) -> list[Edit]:
    made = []
    for kind in kinds if is_editable(word.text) else ():
        if kind != "lost_spaces":
            random = Random(ascii((seed, texts[word.part], word, kind)))
            made += [Edit(word, english_disguiser().word(word.text, kind, random)) for _ in range(draws)]
        elif (after := texts[word.part][word.end : word.end + 2])[:1] == " " and after[1:].isalnum():
            made.append(Edit(word._replace(text=word.text + " "), word.text))
    return [edit for edit in made if edit.text != edit.word.text]


def exhaustive_offers(texts: Texts, word: Word, alphabet: str, kinds: Sequence[str], seed: int) -> list[Edit]:
    """Every edit that a certificate covers, unless `alphabet` is empty, and a few disguises of each kind."""
    disguises = _disguises(texts, word, kinds, DRAWS_OF_A_KIND, seed)
    return list(dict.fromkeys((typos(word, alphabet) if alphabet else []) + disguises))


def _some_words(texts: Texts, share: float, random: Random) -> list[Word]:
    words = find_words(texts)
    editable = [word for word in words if is_editable(word.text)]
    return random.sample(editable, min(len(editable), max(1, round(share * len(words)))))


def _slip(word: Word, random: Random) -> Edit:
    text, place = word.text, random.randrange(len(word.text))
    kinds = [
        *([english_disguiser().word(text, kind, random)] for kind in ("keyboard", "phonetic")),
        *(all_edits(text, kind, "") for kind in ("delete", "swap")),
        [text[: place + 1] + text[place:]],
    ]
    return Edit(word, random.choice(random.choice([made for made in kinds if made and text not in made])))


def with_typos(texts: Texts, seed: int) -> tuple[Texts, list[Edit]]:
    """A neighbouring key, a spelling by ear, or a lost, swapped or doubled letter, in a share of the words."""
    random = Random(ascii((seed, texts, "typos")))
    edits = [_slip(word, random) for word in _some_words(texts, TYPO_SHARE, random)]
    return edited(texts, edits), edits


def with_disguises(texts: Texts, kinds: Sequence[str], seed: int) -> tuple[Texts, list[Edit]]:
    random = Random(ascii((seed, texts, "disguises")))
    offers = [_disguises(texts, word, kinds, 1, seed) for word in _some_words(texts, DISGUISE_SHARE, random)]
    edits = [random.choice(own) for own in offers if own]
    return edited(texts, edits), edits
