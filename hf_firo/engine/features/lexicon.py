"""Everything that a model looks up rather than learns by gradient, and its files."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from hf_firo.engine.clusters.edit_costs import EditCosts
from hf_firo.engine.clusters.members import Clusters
from hf_firo.engine.clusters.space import Misspellings, OutputSpace
from hf_firo.engine.clusters.spelling import MAX_LETTERS, spell
from hf_firo.engine.clusters.tricks import Letters
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, Derive, Vocabulary, build_now
from hf_firo.engine.features.counts import CAPITALISED, LOG_PRIOR, Counts, with_derived_columns
from hf_firo.engine.features.own_words import Phrases, split_entries
from hf_firo.engine.features.unknown_words import Evidence
from hf_firo.engine.spans.decoder import Decoder
from hf_firo.engine.spans.rules import NO_RULES, Rules
from hf_firo.engine.spans.trie import Trie, build_trie
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.hashing import hash_table
from hf_firo.engine.text.words import UNKNOWN

# A rarer word than this is offered only at one edit, or for its sound.
_OBSCURE_LOG_PRIOR = -16.5
# In an entry of several words, a commoner word than this is not the user's own.
_COMMON_LOG_PRIOR = -11.5
_MIN_ACCENTED_LENGTH = 6
# In a scan nearly every letter has other readings, which would crowd out the right one.
_BEAM, _SCAN_BEAM = 14, 32


def named_arrays(**groups: Any) -> dict[str, np.ndarray]:
    """The fields of named tuples, under the names that they have in the tables file."""
    return {
        f"{group}.{name}": np.asarray(array)
        for group, fields in groups.items()
        for name, array in fields._asdict().items()
    }


def _fields(arrays: Mapping[str, np.ndarray], group: str, kind: Any) -> list[np.ndarray]:
    return [arrays[f"{group}.{name}"] for name in kind._fields]


def counts_of(arrays: Mapping[str, np.ndarray], derived: Derive = build_now) -> Counts:
    words, ngrams, log_total = _fields(arrays, "counts", Counts)
    counts = Counts(words, ngrams, float(log_total))
    return counts._replace(words=derived("statistics", lambda: [with_derived_columns(counts).words])[0])


class Lexicon:
    """Read-only once built, so threads may share it.

    `settings` holds the alphabet, look-alikes, sound rules, prefixes, suffixes, vowels, keyboard and the kind of
    clusters, and names the readers that the model was not trained on.
    """

    def __init__(
        self,
        words: Sequence[str],
        arrays: Mapping[str, np.ndarray],
        settings: Mapping[str, Any],
        derived: Derive = build_now,
    ) -> None:
        self.arrays, self.settings, self.derived = arrays, settings, derived
        self.without_readers = tuple(settings.get("without_readers", ()))
        self.vocabulary = Vocabulary(words, arrays["flags"], settings["alphabet"], settings["lookalikes"], derived)
        self.table = self.vocabulary.table
        self.counts = counts_of(arrays, derived)
        self.evidence = Evidence(*_fields(arrays, "evidence", Evidence))
        self.known_clusters = Clusters(*_fields(arrays, "clusters", Clusters))
        self.space = OutputSpace(
            self.vocabulary,
            self.counts.words[:, LOG_PRIOR].copy(),
            EditCosts(*_fields(arrays, "edits", EditCosts)),
            Misspellings(*_fields(arrays, "misspellings", Misspellings)),
            settings["sounds"],
            settings["clusters"],
            Letters.of(settings["vowels"], settings["keyboard"], self.vocabulary.letter_codes),
            _OBSCURE_LOG_PRIOR if settings["clusters"] == "typos" else -np.inf,
        )
        affixes = sorted({*settings["prefixes"], *settings["suffixes"]})
        roles = [(affix in settings["prefixes"]) + 2 * (affix in settings["suffixes"]) for affix in affixes]
        self.affixes = hash_table(spell(affixes, self.vocabulary.letter_codes).hashes, np.array(roles, dtype=np.int64))
        # Those with capitals after their first letter, such as PyTorch, that adapting has taught it.
        self.spellings: dict[str, str] = {fold(word): word for word in settings.get("spellings", ())}
        # Of a user's words: the spelling to write, by id, and the ids of those that the vocabulary lacks.
        self.own_spellings: dict[int, str] = {}
        self.own_ids: dict[str, int] = {}
        self.own_phrases = Phrases()
        self._own_accents: set[str] = set()
        self._own_entries: Sequence[str] = ()
        self._fold: tuple[Counts, np.ndarray] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # The indexes are quicker to rebuild than to copy to another process.
        return _rebuilt, (
            self.vocabulary.words,
            self.arrays,
            self.settings,
            self.derived,
            self._fold,
            self._own_entries,
        )

    @cached_property
    def trie(self) -> Trie:
        space = self.space
        return Trie(*self.derived("trie", lambda: build_trie(space.spellings, space.writable, space.log_priors)))

    def rules(self, table: str) -> Rules:
        return Rules(*_fields(self.arrays, table, Rules)) if table else NO_RULES

    def decoder(self, table: str) -> Decoder:
        """With the rules of this table, or with none."""
        rules, is_scan, space = self.rules(table), table == "shapes", self.space
        letters = self.vocabulary.characters, self.vocabulary.letter_codes
        width = _SCAN_BEAM if is_scan else _BEAM
        return Decoder(self.trie, rules, is_scan, width, *letters, space.log_priors, space.spellings.lengths)

    def _copy(self) -> "Lexicon":
        twin = object.__new__(Lexicon)
        vars(twin).update(vars(self), trie=self.trie)
        return twin

    def with_counts(self, counts: Counts, known_ids: np.ndarray) -> "Lexicon":
        """This lexicon as if it came from another corpus, and recognised only the words `known_ids`."""
        twin = self._copy()
        twin.counts, twin.table, twin._fold = counts, self.vocabulary.table_of(known_ids), (counts, known_ids)
        return twin

    def with_own_words(self, entries: Sequence[str]) -> "Lexicon":
        """This lexicon with a user's words, which are kept and which their misspellings may become."""
        ids, size, priors = self.vocabulary.ids, len(self.vocabulary), self.space.log_priors
        words, phrases = split_entries(entries, lambda word: word in ids and priors[ids[word]] > _COMMON_LOG_PRIOR)
        spellings = {fold(word): word for word in words if len(word) <= MAX_LETTERS}
        new_words = [word for word in spellings if word not in ids]
        twin = self._copy()
        twin.own_ids = {word: size + place for place, word in enumerate(new_words)}
        twin.space = self.space.with_own_words([ids[word] for word in spellings if word in ids], new_words)
        twin.space.flags[size:] |= IN_WORD_LIST
        statistics = np.pad(self.counts.words, ((0, len(new_words)), (0, 0)))
        statistics[:, LOG_PRIOR] = twin.space.log_priors
        twin.own_spellings = {}
        for folded, word in spellings.items():
            word_id = ids.get(folded) or twin.own_ids[folded]
            twin.own_spellings[word_id] = folded if word[1:] == folded[1:] else word
            statistics[word_id, CAPITALISED] = 0.5
        twin.counts = with_derived_columns(self.counts._replace(words=statistics))
        new_ids = np.arange(size, size + len(new_words))
        known_ids = np.concatenate([self.table[self.table[:, 1] >= 0, 1], new_ids])
        twin.table = hash_table(twin.space.spellings.hashes[known_ids], known_ids)
        twin.own_phrases = Phrases(
            tuple(ids.get(word) or twin.own_ids.get(word, UNKNOWN) for word in phrase) for phrase in phrases
        )
        twin._own_accents, twin._own_entries = set(map(self.vocabulary.other_letters, spellings)), entries
        return twin

    def may_be_own(self, word: str) -> bool:
        """Whether a word with letters outside the alphabet may be a slip for a user's word that has the same ones."""
        is_long = bool(self._own_accents) and len(word) >= _MIN_ACCENTED_LENGTH and word.isalpha()
        return is_long and self.vocabulary.other_letters(fold(word)) in self._own_accents

    def spelling(self, word_id: int) -> str:
        if own := self.own_spellings.get(word_id):
            return own
        word = self.vocabulary.words[word_id]
        return self.spellings.get(word, word)

    def save(self, vocab_file: Path, tables_file: Path) -> None:
        vocab_file.write_text("".join(f"{word}\n" for word in self.vocabulary.words), encoding="utf-8", newline="\n")
        save_file(dict(self.arrays), tables_file, metadata={"settings": json.dumps(self.settings, sort_keys=True)})


def _rebuilt(
    words: Sequence[str],
    arrays: Mapping[str, np.ndarray],
    settings: Mapping[str, Any],
    derived: Derive,
    fold: tuple[Counts, np.ndarray] | None,
    own_entries: Sequence[str],
) -> Lexicon:
    lexicon = Lexicon(words, arrays, settings, derived)
    lexicon = lexicon if fold is None else lexicon.with_counts(*fold)
    return lexicon.with_own_words(own_entries) if own_entries else lexicon
