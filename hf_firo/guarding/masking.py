"""Hand a classifier its mask token in place of an unsure guess.

A wrong guess helps an attacker, since it turns a broken word into a real one of another meaning.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hf_firo.engine.text.characters import fold
from hf_firo.pipeline.denoiser import light_denoiser
from hf_firo.pipeline.denoisers import run_denoiser

SURE_SCORE = 0.9
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


def mask_token_of(tokenizer: Any) -> str:
    if not (token := getattr(tokenizer, "mask_token", None) or getattr(tokenizer, "unk_token", None)):
        raise ValueError(
            f"Expected a tokenizer with a mask or unknown token for mask=True, got {type(tokenizer).__name__}, "
            "which has neither. Leave out `mask`."
        )
    return str(token)


class Masker:
    """Puts `token` for each repair that is not sure, and for each word that stays unknown."""

    def __init__(self, denoiser: Any, token: str) -> None:
        if (light := light_denoiser(denoiser)) is None:
            raise TypeError(
                f"Expected a denoiser of ours with mask=True, got {denoiser!r:.60}, which does not say how sure it is. "
                "Give the options to guard() itself."
            )
        self._token, self._lexicon = token, light.engine().lexicon
        # A token that the writer typed is not masked again.
        self._kept = (re.compile(re.escape(token)), *light.options().ignore)
        self._is_unknown: dict[str, bool] = {}

    def _lacks(self, word: str) -> bool:
        """Numbers, and the words of other scripts, are not the denoiser's to know."""
        vocabulary, own = self._lexicon.vocabulary, self._lexicon.own_ids
        if word[0].isdigit() or vocabulary.other_letters(word) == word:
            return False
        return not any(all(part in vocabulary.ids or part in own for part in row) for row in ([word], word.split("'")))

    def _unknown_words(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        words, is_unknown = _WORD.findall(text, start, end), self._is_unknown
        for word in words:
            if word not in is_unknown:
                is_unknown[word] = self._lacks(fold(word))
        if any(map(is_unknown.get, words)):
            yield from (word.span() for word in _WORD.finditer(text, start, end) if is_unknown[word[0]])

    def changes(self, text: str, corrections: Iterable[Mapping[str, Any]]) -> list[tuple[int, int, str]]:
        """The spans of `text` that the classifier does not get, in order, each with what it gets instead."""
        changes: list[tuple[int, int, str]] = []
        unknown: list[tuple[int, int]] = []
        at = 0
        for correction in corrections:
            start, end, replacement = correction["start"], correction["end"], correction["replacement"]
            is_guess = correction["score"] < SURE_SCORE and _WORD.search(replacement)
            changes.append((start, end, self._token if is_guess else replacement))
            unknown += self._unknown_words(text, at, start)
            at = end
        unknown += self._unknown_words(text, at, len(text))
        if not unknown:
            return changes
        kept = {at for pattern in self._kept for match in pattern.finditer(text) for at in range(*match.span())}
        changes += [(start, end, self._token) for start, end in unknown if kept.isdisjoint(range(start, end))]
        return sorted(changes)

    def __call__(self, text: str, result: Mapping[str, Any]) -> str:
        pieces: list[str] = []
        at = 0
        for start, end, replacement in self.changes(text, result["corrections"]):
            pieces += text[at:start], replacement
            at = end
        return "".join([*pieces, text[at:]])


def masked_texts(denoiser: Any, texts: list[str], token: str | None) -> list[str]:
    """What a classifier reads of each text: the denoised text, masked unless `token` is None."""
    results = run_denoiser(denoiser, texts) if texts else []
    if token is None:
        return [result["denoised_text"] for result in results]
    return list(map(Masker(denoiser, token), texts, results))


def masked_examples(denoiser: Any, examples: Sequence[tuple[str, ...]], token: str | None) -> list[tuple[str, ...]]:
    """The same for texts or pairs, of which each distinct text is denoised once. Without a denoiser, they stay."""
    if denoiser is None:
        return list(examples)
    distinct = list(dict.fromkeys(text for texts in examples for text in texts))
    read = dict(zip(distinct, masked_texts(denoiser, distinct, token), strict=True))
    return [tuple(map(read.__getitem__, texts)) for texts in examples]
