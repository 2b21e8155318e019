"""Put a denoiser in front of a tokenizer, whose offsets still index the user's texts."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from hf_firo.guarding.alignment import with_corrections
from hf_firo.guarding.arguments import Call, Parameters
from hf_firo.guarding.base import Guard, answer
from hf_firo.guarding.fields import Role
from hf_firo.guarding.gate import Repair
from hf_firo.guarding.offsets import OffsetMap
from hf_firo.pipeline.inputs import is_stream, items
from hf_firo.pipeline.split_words import checked_words, word_result

_ENCODERS = {"encode", "encode_plus", "batch_encode_plus", "tokenize"}
_TEXTLESS = re.compile(r"(get_|set_|convert_|add_|num_|parse_|clean_up_).*|(batch_)?decode|pad")
_SOURCES = ("text", "text_pair", "pair", "batch_text_or_text_pairs")
_TARGETS = ("text_target", "text_pair_target")


class _Encoding:
    """A `tokenizers.Encoding` whose characters are counted in the texts that the user gave."""

    def __init__(self, encoding: Any, repairs: list[Repair | None]) -> None:
        self._encoding, self._repairs = encoding, repairs

    def __getattr__(self, name: str) -> Any:
        # What changes an encoding in place would leave its offsets behind.
        if name.startswith("_") or name in ("pad", "truncate", "merge", "set_sequence_id"):
            raise AttributeError(name)
        return getattr(self._encoding, name)

    def __len__(self) -> int:
        return len(self._encoding)

    def _map(self, sequence: int | None, word: int | None) -> OffsetMap | None:
        if sequence is None or (repair := self._repairs[sequence]) is None:
            return None
        text, result = repair
        if isinstance(text, str):
            return OffsetMap(text, result)
        own = [correction for correction in result["corrections"] if correction["word"] == word]
        return OffsetMap(text[word], {"denoised_text": result["denoised_text"][word], "corrections": own})

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        is_split = any(repair and not isinstance(repair[0], str) for repair in self._repairs)
        keys = [(own, word if is_split else None) for own, word in zip(self.sequence_ids, self.word_ids, strict=True)]
        maps = {key: self._map(*key) for key in set(keys)}
        pairs = zip(map(maps.get, keys), self._encoding.offsets, strict=True)
        return [offsets.span(*span) if offsets else span for offsets, span in pairs]

    @property
    def overflowing(self) -> list["_Encoding"]:
        return [_Encoding(encoding, self._repairs) for encoding in self._encoding.overflowing]

    def token_to_chars(self, token_index: int) -> tuple[int, int] | None:
        return self._encoding.token_to_chars(token_index) and self.offsets[token_index]

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        tokens = self._encoding.word_to_tokens(word_index, sequence_index)
        return tokens and (self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        tokens = enumerate(zip(self.sequence_ids, self.offsets, strict=True))
        return next(
            (at for at, (own, (start, end)) in tokens if own == sequence_index and start <= char_pos < end), None
        )

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.word_ids[token]


class _Sequences:
    """The texts of one call, or with `is_split` its lists of words, alone or in batches and pairs."""

    def __init__(self, is_split: bool) -> None:
        self._is_split = is_split
        self.repairs: dict[Any, Repair] = {}

    def _is_one(self, given: Any) -> bool:
        return not given or isinstance(given[0], str) if self._is_split and isinstance(given, list) else False

    def _key(self, given: Any) -> Any:
        return tuple(given) if isinstance(given, list) else given

    def listed(self, given: Any) -> Any:
        if given is None or isinstance(given, str | int):
            return given
        is_stream(given)
        return list(map(self.listed, given.tolist() if hasattr(given, "tolist") else items(given)))

    def each(self, given: Any, change: Callable[[Any], Any]) -> Any:
        if isinstance(given, str) or self._is_one(given):
            return change(given)
        return [self.each(one, change) for one in given] if isinstance(given, list) else given

    def repair(self, gate: Any, given: list[Any]) -> tuple[list[Any], list[Repair]]:
        found: list[Any] = []
        for one in given:
            self.each(one, found.append)
        texts = [one if isinstance(one, str) else " ".join(checked_words(one, at)) for at, one in enumerate(found)]
        results = gate.results(texts)
        for one, text in zip(found, texts, strict=True):
            result = results[text]
            if not isinstance(one, str):
                result = word_result(one, with_corrections(text, result)) | {"text": one}
            self.repairs[self._key(one)] = one, result
        repaired = [self.each(one, lambda own: self.repairs[self._key(own)][1]["denoised_text"]) for one in given]
        return repaired, [self.repairs[self._key(one)] for one in found]

    def samples(self, given: Any, is_repaired: bool) -> list[list[Repair | None]]:
        """For each row of a batch, the repairs of its one or two texts."""
        rows = [given] if isinstance(given, str) or self._is_one(given) else given
        rows = [[row] if isinstance(row, str) or self._is_one(row) else row for row in rows]
        return [[self.repairs.get(self._key(one)) if is_repaired else None for one in row] for row in rows]


def _with_users_offsets(encoded: Any, samples: list[list[Repair | None]]) -> Any:
    if not encoded.encodings:
        if "offset_mapping" in encoded:
            raise ValueError(
                "Expected a fast tokenizer with return_offsets_mapping, got a slow one. Load the fast one."
            )
        return encoded
    rows = encoded.get("overflow_to_sample_mapping", range(len(samples)))
    encodings = [_Encoding(encoding, samples[int(row)]) for encoding, row in zip(encoded.encodings, rows, strict=True)]
    moved = type(encoded)(encoded.data, encoding=encodings, n_sequences=encoded.n_sequences)
    if (old := encoded.get("offset_mapping")) is None:
        return moved
    offsets = [encoding.offsets for encoding in encodings]
    if isinstance(old, list):
        moved["offset_mapping"] = offsets if old and isinstance(old[0], list) else offsets[0]
    else:
        for row, own in enumerate(offsets):
            if own:
                old[row][:] = old.new_tensor(own) if hasattr(old, "new_tensor") else own
    return moved


class GuardedTokenizer(Guard):
    def _reads_no_text(self, method: str) -> bool:
        return bool(_TEXTLESS.fullmatch(method))

    def _description(self) -> dict[str, Any]:
        return {"kind": "Tokenizer"}

    def __len__(self) -> int:
        return len(self.unguarded)

    def __getattr__(self, name: str) -> Any:
        if name not in _ENCODERS:
            return super().__getattr__(name)
        method = getattr(self.unguarded, name)
        return lambda *args, **kwargs: self._encode(method, args, kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._encode(self.unguarded, args, kwargs)

    def _encode(self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.gate.check_mark_shows(return_corrections := kwargs.pop("return_corrections", False))
        names = list(inspect.signature(method).parameters)[: len(args)]
        if len(names) < len(args) or (names and not kwargs.keys().isdisjoint(names)):
            raise TypeError(f"Expected each of the tokenizer's arguments once, got {names} and {list(kwargs)}.")
        kwargs = dict(zip(names, args, strict=True)) | kwargs
        nested = kwargs.get("tokenizer_kwargs") or {}
        sequences = _Sequences(bool(nested.get("is_split_into_words") or kwargs.get("is_split_into_words")))
        given = {name: sequences.listed(kwargs[name]) for name in _SOURCES + _TARGETS if kwargs.get(name) is not None}
        walker = self.gate.walker()
        own = [name for name in given if (walker.said(name) or (name in _SOURCES and Role.TEXT)) is Role.TEXT]
        texts, repairs = sequences.repair(self.gate, [given[name] for name in own])
        others = {name: value for name, value in kwargs.items() if name not in own}
        others, more = self.gate.repaired(others, type(walker).options)
        output = method(**others, **dict(zip(own, texts, strict=True)))
        if isinstance(output, Mapping):
            read = [name for name in given if name in _SOURCES] or list(given)
            columns = [sequences.samples(given[name], name in own) for name in read]
            samples = [[repair for part in row for repair in part] for row in zip(*columns, strict=True)]
            output = _with_users_offsets(output, samples)
        return answer(output, repairs + more, return_corrections)

    def apply_chat_template(self, *args: Any, return_corrections: bool = False, **kwargs: Any) -> Any:
        self.gate.check_mark_shows(return_corrections)
        method = self.unguarded.apply_chat_template
        call, repairs = self.gate.repaired(Call(args, kwargs), Parameters(method).walk)
        return answer(method(*call.args, **call.kwargs), repairs, return_corrections)
