"""`firo-exhaustive` without TextAttack: at each step, the best of all edits and disguises of all words."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from string import ascii_lowercase

from hf_firo.auditing.offers import exhaustive_offers
from hf_firo.certification.probing import Edits, Probe, Task, together
from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts
from hf_firo.noise.disguises import KINDS
from hf_firo.noise.edited_texts import find_words


def attack(probe: Probe, max_words: int, alphabet: str, kinds: Sequence[str], seed: int) -> Task[Edits]:
    """The edits kept at each step that changed no answer. A step ends at its first flip, which the probe holds."""
    offers = partial(exhaustive_offers, probe.texts, alphabet=alphabet, kinds=kinds, seed=seed)
    words = find_words(probe.texts)
    kept: Edits = ()
    while len(kept) < max_words and (ranked := (yield from probe.sweep(kept, words, offers))):
        best = ranked[0][1]
        kept += (best,)
        words = [word for word in words if (word.part, word.start) != (best.word.part, best.word.start)]
    return kept


def search(
    target: Target,
    examples: Iterable[Texts],
    answers: Iterable[Answer] | None = None,
    *,
    max_words: int = 1,
    alphabet: str = ascii_lowercase,
    kinds: Sequence[str] = KINDS,
    seed: int = 0,
) -> Iterator[Texts | None]:
    """For each example, texts that do not get its answer, or None. The default answer is that on the clean text."""
    truths = iter(() if answers is None else answers)

    def task(texts: Texts, truth: Answer | None) -> Task[Texts | None]:
        probe = Probe(target, texts)
        yield from probe.start()
        if truth not in (None, probe.answer):
            return texts
        yield from attack(probe, max_words, alphabet, kinds, seed)
        return probe.flip.texts if probe.flip else None

    return together(target, (task(texts, next(truths, None)) for texts in examples))
