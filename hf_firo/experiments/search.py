"""The beam search of the TextAttack recipes, on many examples at once and without TextAttack.

Each level edits one more word, so one search serves every D.
"""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from random import Random
from string import ascii_lowercase

from tqdm.auto import tqdm

from hf_firo.data.labelled_files import Example
from hf_firo.evaluation.beam import Beam
from hf_firo.experiments.backbones import Backbone, mistakes
from hf_firo.guarding.classifiers import Texts
from hf_firo.noise.edited_texts import Edit, edited, find_words
from hf_firo.noise.edits import edit_of_each_kind, inner_edit_of_each_kind, is_editable
from hf_firo.pipeline.denoisers import AnyDenoiser

_EXAMPLES_AT_ONCE = 50
Edits = tuple[Edit, ...]


def _offered_edits(texts: Texts, depth: int, seed: int, inner: bool) -> list[list[Edit]]:
    """For each level, one edit of each kind to a new word. They depend on no model, so all defences meet the same."""
    random = Random(ascii((seed, texts)))
    words = [word for word in find_words(texts) if is_editable(word.text)]
    edits_of = inner_edit_of_each_kind if inner else edit_of_each_kind
    offers = (
        [Edit(word, text) for text in edits_of(word.text, ascii_lowercase, random)]
        for word in random.sample(words, len(words))
    )
    return list(islice(filter(None, offers), depth))


def _beam(texts: Texts, depth: int, width: int, seed: int, inner: bool) -> Beam[Edits]:
    def variants(offered: list[Edit], kept: Edits) -> list[Edits]:
        return [(*kept, new) for new in offered]

    return Beam((), [partial(variants, offered) for offered in _offered_edits(texts, depth, seed, inner)], width)


def search(
    backbone: Backbone,
    denoiser: AnyDenoiser | None,
    examples: Sequence[Example],
    depths: Sequence[int],
    beam_width: int,
    seed: int,
    until_wrong: bool = False,
    inner: bool = False,
) -> list[list[Texts]]:
    """For each example: its clean texts, then the most harmful of each level up to its depth.

    With `inner`, no edit changes a word's first or last letter.
    """
    levels = [[example.texts] for example in examples]
    for start in tqdm(range(0, len(examples), _EXAMPLES_AT_ONCE), "search", leave=False, disable=None):
        numbers = range(len(examples))[start : start + _EXAMPLES_AT_ONCE]
        beams = {number: _beam(examples[number].texts, depths[number], beam_width, seed, inner) for number in numbers}
        tried: dict[int, list[Edits]] = {number: [()] for number in numbers}
        while tried:
            texts = [edited(examples[number].texts, edits) for number, options in tried.items() for edits in options]
            answers, following = iter(backbone.logits(backbone.inputs(texts, denoiser))), {}
            for number, options in tried.items():
                (clean, label), own = examples[number], list(islice(answers, len(options)))
                worst = beams[number].keep(options, [backbone.harm(logits, label) for logits in own])
                if options[worst]:
                    levels[number].append(edited(clean, options[worst]))
                if not (until_wrong and mistakes(backbone.counts(own[worst], label))):
                    following[number] = beams[number].next_level()
            tried = {number: options for number, options in following.items() if options}
    return levels
