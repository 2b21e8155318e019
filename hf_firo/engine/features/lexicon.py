"""Everything that a model looks up rather than learns by gradient, and its files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from hf_firo.engine.clusters.edit_costs import EditCosts
from hf_firo.engine.clusters.members import Clusters
from hf_firo.engine.clusters.space import Misspellings, OutputSpace
from hf_firo.engine.clusters.spelling import MAX_LETTERS, spell
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, Vocabulary
from hf_firo.engine.features.counts import CAPITALISED, LOG_PRIOR, Counts
from hf_firo.engine.features.unknown_words import Evidence
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.hashing import hash_table


def named_arrays(**groups: Any) -> dict[str, np.ndarray]:
    """The fields of named tuples, under the names that they have in the tables file."""
    return {
        f"{group}.{name}": np.asarray(array)
        for group, fields in groups.items()
        for name, array in fields._asdict().items()
    }


def _fields(arrays: Mapping[str, np.ndarray], group: str, kind: Any) -> list[np.ndarray]:
    return [arrays[f"{group}.{name}"] for name in kind._fields]


def counts_of(arrays: Mapping[str, np.ndarray]) -> Counts:
    words, ngrams, log_total = _fields(arrays, "counts", Counts)
    return Counts(words.astype(np.float32), ngrams, float(log_total))


class Lexicon:
    """Read-only once built, so threads may share it.

    `settings` holds the alphabet, look-alikes, sound rules, prefixes, suffixes and the kind of clusters.
    """

    def __init__(self, words: Sequence[str], arrays: Mapping[str, np.ndarray], settings: Mapping[str, Any]) -> None:
        self.arrays, self.settings = arrays, settings
        self.reads_spans = False
        self.vocabulary = Vocabulary(words, arrays["flags"], settings["alphabet"], settings["lookalikes"])
        self.table = self.vocabulary.table
        self.counts = counts_of(arrays)
        self.evidence = Evidence(*_fields(arrays, "evidence", Evidence))
        self.known_clusters = Clusters(*_fields(arrays, "clusters", Clusters))
        self.space = OutputSpace(
            self.vocabulary,
            self.counts.words[:, LOG_PRIOR].copy(),
            EditCosts(*_fields(arrays, "edits", EditCosts)),
            Misspellings(*_fields(arrays, "misspellings", Misspellings)),
            settings["sounds"],
            settings["clusters"],
        )
        affixes = sorted({*settings["prefixes"], *settings["suffixes"]})
        roles = [(affix in settings["prefixes"]) + 2 * (affix in settings["suffixes"]) for affix in affixes]
        self.affixes = hash_table(spell(affixes, self.vocabulary.letter_codes).hashes, np.array(roles, dtype=np.int64))
        # Of a user's words: the spelling to write, by id, and the ids of those that the vocabulary lacks.
        self.own_spellings: dict[int, str] = {}
        self.own_ids: dict[str, int] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # The indexes are quicker to rebuild than to copy to another process.
        return Lexicon, (self.vocabulary.words, self.arrays, self.settings)

    def _copy(self) -> "Lexicon":
        twin = object.__new__(Lexicon)
        vars(twin).update(vars(self))
        return twin

    def with_counts(self, counts: Counts, known_ids: np.ndarray) -> "Lexicon":
        """This lexicon as if it came from another corpus, and recognised only the words `known_ids`."""
        twin = self._copy()
        twin.counts, twin.table = counts, self.vocabulary.table_of(known_ids)
        return twin

    def with_own_words(self, words: Sequence[str]) -> "Lexicon":
        """This lexicon with a user's words, which are kept and which their misspellings may become."""
        spellings = {fold(word): word for word in words if len(word) <= MAX_LETTERS}
        ids, size = self.vocabulary.ids, len(self.vocabulary)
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
        twin.counts = self.counts._replace(words=statistics)
        new_ids = np.arange(size, size + len(new_words))
        known_ids = np.concatenate([self.table[self.table[:, 1] >= 0, 1], new_ids])
        twin.table = hash_table(twin.space.spellings.hashes[known_ids], known_ids)
        return twin

    def spelling(self, word_id: int) -> str:
        return self.own_spellings.get(word_id) or self.vocabulary.words[word_id]

    def save(self, vocab_file: Path, tables_file: Path) -> None:
        vocab_file.write_text("".join(f"{word}\n" for word in self.vocabulary.words), encoding="utf-8", newline="\n")
        save_file(dict(self.arrays), tables_file, metadata={"settings": json.dumps(self.settings, sort_keys=True)})

    @classmethod
    def load(cls, vocab_file: Path, tables_file: Path) -> "Lexicon":
        advice = "The file is damaged or belongs to another model: copy or download the model folder again."
        try:
            with safe_open(tables_file, framework="numpy") as file:
                names = file.keys()
                arrays = {name: np.require(file.get_tensor(name), requirements="W") for name in names}
                settings = json.loads((file.metadata() or {})["settings"])
            expected = len(arrays["flags"])
        except (SafetensorError, KeyError) as error:
            raise ValueError(f"Expected FiRo's tables in {tables_file}, got an error: {error}. {advice}") from error
        words = vocab_file.read_text(encoding="utf-8-sig", errors="replace").split("\n")[:-1]
        if len(words) != expected:
            raise ValueError(f"Expected {expected} words in {vocab_file}, got {len(words)}. {advice}")
        return cls(words, arrays, settings)
