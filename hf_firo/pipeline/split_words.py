"""Repair sentences that come as lists of words, and give one entry for each word, so that their tags stay in step."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, pairwise, tee
from typing import Any

from rapidfuzz.distance import Levenshtein

from hf_firo.pipeline.inputs import is_stream, items


def checked_words(words: Any, position: int) -> list[str]:
    listed = words.tolist() if hasattr(words, "tolist") else words.as_py() if hasattr(words, "as_py") else words
    if not isinstance(listed, list | tuple) or not all(isinstance(word, str) for word in listed):
        raise TypeError(
            f"Expected a list of words at position {position} with is_split_into_words=True, got {words!r:.60}. "
            "Drop missing values; for whole texts, leave the option out."
        )
    return list(listed)


def _shares(pieces: list[str], replacement: str) -> list[str]:
    """One repair of several words, cut so that each keeps its own letters: `won derfull` gives `won`, `derful`."""
    if len(pieces) == 1:
        return [replacement]
    if len(parts := replacement.split(" ")) == len(pieces):
        return parts
    # Where each old letter went. An added letter goes with the word before it.
    old, places = "".join(pieces), []
    for tag, start, end, new_start, _ in Levenshtein.opcodes(old, replacement).as_list():
        places += [new_start + (tag != "delete") * step for step in range(end - start)]
    places.append(len(replacement))
    cuts = [0, *(places[count] for count in accumulate(map(len, pieces[:-1]))), len(replacement)]
    return [replacement[start:end].strip(" ") for start, end in pairwise(cuts)]


class _Sentence:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._starts = list(accumulate((len(word) + 1 for word in words[:-1]), initial=0))

    def places(self, span: Mapping[str, Any]) -> list[dict[str, int]]:
        """The part of a span of the joined words that lies in each of them."""
        first, last = (bisect_right(self._starts, at) - 1 for at in (span["start"], span["end"]))
        places = [
            {"word": word, "start": max(span["start"] - start, 0), "end": min(span["end"] - start, len(text))}
            for word, start, text in ((at, self._starts[at], self._words[at]) for at in range(first, last + 1))
        ]
        return [place for place in places if place["start"] < place["end"]] or places[:1]

    def corrections(self, correction: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        places = self.places(correction)
        pieces = [self._words[place["word"]][place["start"] : place["end"]] for place in places]
        own = {name: value for name, value in correction.items() if name != "alternatives" or len(places) == 1}
        for place, piece, share in zip(places, pieces, _shares(pieces, correction["replacement"]), strict=True):
            # A word that a join would swallow stays, since its tag needs a token.
            is_swallowed = len(places) > 1 and not share and piece == self._words[place["word"]] and piece.isprintable()
            if share != piece and not is_swallowed:
                yield own | place | {"original": piece, "replacement": share}


def word_result(words: list[str], result: Mapping[str, Any]) -> dict[str, Any]:
    """The result for `" ".join(words)`, word by word. Each span gets a `word`, and its offsets index that word."""
    sentence, denoised = _Sentence(words), list(words)
    corrections = [part for correction in result["corrections"] for part in sentence.corrections(correction)]
    for part in reversed(corrections):
        word = denoised[part["word"]]
        denoised[part["word"]] = word[: part["start"]] + part["replacement"] + word[part["end"] :]
    own = {**result, "denoised_text": denoised, "corrections": corrections}
    if "findings" in result:
        own["findings"] = [finding | place for finding in result["findings"] for place in sentence.places(finding)]
    return own


def denoise_words(denoise: Callable[[Any], Iterable[Mapping[str, Any]]], inputs: Any) -> Any:
    """A list of results for one list of words or for several; an iterator for a generator or a dataset of them."""
    if isinstance(inputs, str):
        raise TypeError("Expected a list of words with is_split_into_words=True, got a string. Write text.split().")
    if is_stream(inputs):
        ahead, behind = tee(checked_words(words, position) for position, words in enumerate(items(inputs)))
        return map(word_result, behind, denoise(" ".join(words) for words in ahead))
    listed = inputs.to_pylist() if hasattr(inputs, "to_pylist") else list(inputs)
    listed = [listed] if listed and isinstance(listed[0], str) else listed
    sentences = [checked_words(words, position) for position, words in enumerate(listed)]
    return list(map(word_result, sentences, denoise([" ".join(words) for words in sentences])))
