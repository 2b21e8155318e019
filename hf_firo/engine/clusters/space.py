"""The restricted output space: the cluster of any word."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.clusters.custom import cluster_factory
from hf_firo.engine.clusters.edit_costs import NO_RULE, EditCosts
from hf_firo.engine.clusters.index import Index, build_index, search
from hf_firo.engine.clusters.members import NONE, Clusters
from hf_firo.engine.clusters.parts import find_parts
from hf_firo.engine.clusters.ranking import Queries, rank
from hf_firo.engine.clusters.sounds import sound_keys, sound_rules
from hf_firo.engine.clusters.spelling import Spellings, point_rows, spell
from hf_firo.engine.clusters.tricks import Letters, TrickIndex
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, OWN, WRITABLE, Vocabulary

_CLUSTER_SIZE, _MARGIN = 14, 8.0
# How many words to propose, and how far behind the best. They are ranked by their edits alone, so they need slack.
_PROPOSALS, _QUICK_PROPOSALS = (28, 11.0), (16, 9.0)
# Other kinds of cluster are taken whole, up to this size.
MAX_CLUSTER_SIZE = 256
_COMMON_LOG_PRIOR = -12.5
# Each part of a run-together word must be this common, and a single letter far more so.
_PART_LOG_PRIOR, _LETTER_LOG_PRIOR = -13.0, -6.0
_OWN_LOG_PRIOR = -10.0


class Misspellings(NamedTuple):
    """Known pairs, sorted by the hash of the wrong form."""

    hashes: np.ndarray
    proposals: np.ndarray  # [pairs, 3]: the right word, the word after it or NONE, the cost


class _Plan(NamedTuple):
    """How to search for each word."""

    reaches: np.ndarray  # in edits
    listed: np.ndarray  # [2, words]: its first and last row among the known misspellings
    split_lengths: np.ndarray  # its length if it may be two words, or 0
    has_known: bool
    has_lone_letter: bool


@kernel
def _plan(queries: Queries, misspelt: np.ndarray, flags: np.ndarray, log_priors: np.ndarray) -> _Plan:
    size, has_known, has_lone_letter = len(queries.ids), False, False
    reaches, listed, split_lengths = np.empty(size, np.int8), np.empty((2, size), np.int64), np.empty(size, np.int8)
    for word in range(size):
        own, length, key = queries.ids[word], queries.spellings.lengths[word], queries.spellings.hashes[word]
        is_known = own != NONE
        is_common = is_known and log_priors[own] > _COMMON_LOG_PRIOR
        reaches[word] = 1 + (length > 3 + is_known and not is_common) + (length > 6 and not is_known)
        split_lengths[word] = 0 if is_known and flags[own] & IN_WORD_LIST else length
        listed[0, word] = listed[1, word] = np.searchsorted(misspelt, key)
        while listed[1, word] < len(misspelt) and misspelt[listed[1, word]] == key:
            listed[1, word] += 1
        has_known, has_lone_letter = has_known or is_known, has_lone_letter or (length == 1 and not is_known)
    return _Plan(reaches, listed, split_lengths, has_known, has_lone_letter)


@kernel
def _gather(
    listed: np.ndarray,
    listed_spans: np.ndarray,
    near: np.ndarray,
    parts: np.ndarray,
    lengths: np.ndarray,
    flags: np.ndarray,
    log_priors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Put each word's proposals in one list: known misspellings, near words, and pairs of words."""
    size = near.size + parts.shape[0] * parts.shape[1]
    for word in range(len(near)):
        size += listed_spans[1, word] - listed_spans[0, word]
    starts, proposals, count = np.zeros(len(near) + 1, dtype=np.int64), np.empty((size, 3), dtype=np.int32), 0
    for word in range(len(near)):
        for row in range(listed_spans[0, word], listed_spans[1, word]):
            for column in range(3):
                proposals[count, column] = listed[row, column]
            count += 1
        for other in near[word]:
            proposals[count, 0], proposals[count, 1], proposals[count, 2] = other, NONE, NO_RULE
            count += other != NONE
        for cut in range(parts.shape[1]):
            usable = True
            for part in parts[word, cut]:
                usable = usable and part != NONE and flags[part] & WRITABLE != 0
                usable = usable and log_priors[part] > (_PART_LOG_PRIOR if lengths[part] > 1 else _LETTER_LOG_PRIOR)
            if usable:
                proposals[count, 0], proposals[count, 1] = parts[word, cut, 0], parts[word, cut, 1]
                proposals[count, 2] = NO_RULE
                count += 1
        starts[word + 1] = count
    return starts, proposals[:count]


class OutputSpace:
    """Forms clusters. Ids past the vocabulary's are a user's own words."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        log_priors: np.ndarray,
        costs: EditCosts,
        misspellings: Misspellings,
        sounds: Sequence[Sequence[str]],
        kind: str,
        letters: Letters,
        obscure_log_prior: float,
    ) -> None:
        self._letters, self._shared_priors = letters, log_priors
        self.vocabulary, self.costs, self.misspellings, self.kind = vocabulary, costs, misspellings, kind
        self.spellings, self.flags, self.log_priors = vocabulary.spellings, vocabulary.flags, log_priors
        self._sound_rules = sound_rules(sounds, vocabulary.letter_codes)
        [self._sounds] = vocabulary.derived("sounds", lambda: [sound_keys(self.spellings, self._sound_rules)])
        self.writable = writable = np.flatnonzero(self.flags & WRITABLE)
        build = partial(build_index, self.spellings, self._sounds, writable, log_priors, obscure_log_prior)
        self._index = Index(*vocabulary.derived("index", build))
        self._own_index: Index | None = None
        self._kept: dict[str, Sequence[np.ndarray]] = {}
        factory = cluster_factory(kind)
        self._members = factory and factory([vocabulary.words[word] for word in writable.tolist()])

    @cached_property
    def _trick_index(self) -> TrickIndex:
        return TrickIndex(self.vocabulary, self.writable, self._shared_priors, self._letters)

    def kept(self, name: str, build: Callable[[Vocabulary, np.ndarray], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
        """What a reader builds once from the vocabulary and its priors, without a user's words."""
        if name not in self._kept:
            self._kept[name] = self.vocabulary.derived(name, partial(build, self.vocabulary, self._shared_priors))
        return self._kept[name]

    def with_own_words(self, known_ids: Sequence[int], new_words: Sequence[str]) -> "OutputSpace":
        """A space in which these words are a user's own. The new ones get the ids after the vocabulary's."""
        space = copy.copy(self)
        added = spell(new_words, self.vocabulary.letter_codes)
        space.spellings = Spellings(*map(np.concatenate, zip(self.spellings, added, strict=True)))
        space._sounds = np.concatenate([self._sounds, sound_keys(added, self._sound_rules)])
        space.flags = np.pad(self.flags, (0, len(new_words)))
        space.log_priors = np.pad(self.log_priors, (0, len(new_words)), constant_values=_OWN_LOG_PRIOR)
        ids = np.array([*known_ids, *range(len(self.flags), len(space.flags))], dtype=np.int64)
        space.flags[ids] |= OWN
        space.log_priors[ids] = np.maximum(space.log_priors[ids], _OWN_LOG_PRIOR)
        # A number is never a repair.
        has_digits = [any(map(str.isdigit, word)) for word in new_words]
        targets = ids[~np.pad(np.array(has_digits, dtype=np.bool_), (len(known_ids), 0))]
        space._own_index = build_index(space.spellings, space._sounds, targets, space.log_priors)
        return space

    def within(self, words: Sequence[str], edits: int, limit: int) -> np.ndarray:
        """[words, limit]: the writable words at most `edits` (1 or 2) edits from each word, then NONE."""
        spellings = spell(words, self.vocabulary.letter_codes)
        silent, reaches = np.zeros(len(words), dtype=np.uint64), np.full(len(words), edits, dtype=np.int8)
        return search(self._index, self.spellings, self.log_priors, spellings, silent, reaches, limit, np.inf)

    def clusters(
        self, words: Sequence[str], ids: np.ndarray, stretched: np.ndarray, hostile: bool = False, quick: bool = False
    ) -> Clusters:
        """The clusters of folded words, the likeliest members first. `ids` holds NONE for each unknown word.

        For `hostile` text they hold the words that a trick may hide as well, offensive ones too.
        """
        spellings = spell(words, self.vocabulary.letter_codes)
        queries = Queries(spellings, sound_keys(spellings, self._sound_rules), ids, stretched)
        plan = _plan(queries, self.misspellings.hashes, self.flags, self.log_priors)
        listed = plan.listed if self.kind == "typos" else np.zeros_like(plan.listed)
        parts = np.empty((len(words), 0, 2), dtype=np.int32)
        size, margin = MAX_CLUSTER_SIZE, np.inf
        if self._members:
            near = self._custom_members(words)
        elif self.kind == "one_edit":
            near = self.within(words, 1, size)
        else:
            size, margin = _CLUSTER_SIZE, _MARGIN
            near = self._near(self._index, queries, plan, *(_QUICK_PROPOSALS if quick else _PROPOSALS))
            if hostile:
                near = np.concatenate([self._trick_index.near(spellings), near], axis=1)
            parts = find_parts(point_rows(words), plan.split_lengths, self.vocabulary.table)
            # A letter too rare to be in the vocabulary is a name or a variable.
            if plan.has_lone_letter:
                near[(spellings.lengths == 1) & (ids == NONE)] = NONE
        if self._own_index is not None:
            # A word with a letter that the alphabet lacks can only be a slip for one of the user's words.
            outside = [any(map(str.isalpha, self.vocabulary.other_letters(word))) for word in words]
            near[outside], parts[outside] = NONE, NONE
            near = np.concatenate([self._near(self._own_index, queries, plan, *_PROPOSALS), near], axis=1)
        starts, proposals = _gather(
            self.misspellings.proposals, listed, near, parts, self.spellings.lengths, self.flags, self.log_priors
        )
        vocabulary = self.spellings, self._sounds, self.flags, self.log_priors
        return rank(queries, starts, proposals, *vocabulary, self.costs, self._letters, hostile, size, margin)

    def _near(self, index: Index, queries: Queries, plan: _Plan, limit: int, margin: float) -> np.ndarray:
        # A known word finds itself, which says nothing of how likely its rivals are.
        margin, reaches = np.inf if plan.has_known else margin, plan.reaches
        return search(index, self.spellings, self.log_priors, queries.spellings, queries.sounds, reaches, limit, margin)

    def _custom_members(self, words: Sequence[str]) -> np.ndarray:
        assert self._members
        near = np.full((len(words), MAX_CLUSTER_SIZE), NONE, dtype=np.int32)
        for row, word in zip(near, words, strict=True):
            members = sorted(set(self._members(word)))
            strangers = [member for member in members if member not in self.vocabulary.ids]
            if strangers or len(members) > MAX_CLUSTER_SIZE:
                raise ValueError(
                    f"Expected the cluster of {word!r} to hold at most {MAX_CLUSTER_SIZE} words, all from the "
                    f"vocabulary; got {len(members)}, of which these are not: {strangers[:5]}. Mend {self.kind!r}."
                )
            row[: len(members)] = [self.vocabulary.ids[member] for member in members]
        return near
