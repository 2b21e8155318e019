"""Compare a model with its adapted form, on texts that the adapted one has not seen."""

import re
from collections.abc import Container, Sequence
from random import Random

from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import fold
from hf_firo.evaluation.denoising import denoising_scores
from hf_firo.noise.edits import edit_of_each_kind
from hf_firo.pipeline.denoising import TextDenoisingPipeline

# With fewer cases a figure says too little.
MIN_CASES = 20
_PLAIN_WORD = re.compile(r"(?<![^\s(\"-])[^\W\d_]{4,}(?=[,.;:!?)\"-]?(?:\s|$))")


def _typos(texts: Sequence[str], alphabet: str, among: Container[str] | None) -> list[tuple[str, int, int, str]]:
    """Each text with one random edit in one word, where that word now starts and ends, and what it was."""
    random, cases = Random(0), []
    for text in texts:
        if words := [word for word in _PLAIN_WORD.finditer(text) if among is None or fold(word[0]) in among]:
            word = random.choice(words)
            wrong = styled_like(word[0], random.choice(edit_of_each_kind(fold(word[0]), alphabet, random)))
            noisy = text[: word.start()] + wrong + text[word.end() :]
            cases.append((noisy, word.start(), word.start() + len(wrong), fold(word[0])))
    return cases


class Trial:
    """The same cases for any model."""

    def __init__(
        self, texts: Sequence[str], pairs: Sequence[tuple[str, str]], new_words: Container[str], alphabet: str
    ) -> None:
        self._texts, self._pairs = list(texts), pairs
        self._typos = {
            "typos_repaired": _typos(texts, alphabet, None),
            "new_word_typos_repaired": _typos(texts, alphabet, new_words),
        }

    def inputs(self) -> list[str]:
        return (
            self._texts
            + [pair[0] for pair in self._pairs]
            + [case[0] for cases in self._typos.values() for case in cases]
        )

    def figures(self, denoise: TextDenoisingPipeline) -> dict[str, float]:
        figures = {}
        for name, cases in self._typos.items():
            if len(cases) >= MIN_CASES:
                repaired = sum(
                    (fix["start"], fix["end"], fold(fix["replacement"])) == case[1:]
                    for case, result in zip(cases, denoise([case[0] for case in cases]), strict=True)
                    for fix in result["corrections"]
                )
                figures[name] = 100 * repaired / len(cases)
        changes = sum(len(result["corrections"]) for result in denoise(self._texts))
        figures["changes"] = 1000 * changes / max(sum(len(text.split()) for text in self._texts), 1)
        if len(self._pairs) >= MIN_CASES:
            noisy, clean = map(list, zip(*self._pairs, strict=True))
            outputs = [result["denoised_text"] for result in denoise(noisy)]
            figures["pairs_f1"] = 100 * (denoising_scores(noisy, outputs, clean)["f1"] or 0)
        return {name: round(value, 2) for name, value in figures.items()}
