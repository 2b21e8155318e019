"""From a corpus to a lexicon: count, judge each new spelling, and mix what is right into the model's tables."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from hf_firo.adaptation.corpus import Corpus
from hf_firo.adaptation.counting import Tally, count_unknown_words, tally
from hf_firo.adaptation.mixing import mixed_counts, mixed_statistics
from hf_firo.adaptation.phrases import find_phrases
from hf_firo.adaptation.rebuilding import changed
from hf_firo.adaptation.skipped import Skipped
from hf_firo.adaptation.slips import (
    Slip,
    count_slips,
    looks_alike,
    with_habits,
    with_misspellings,
    without_attestation,
    without_corrections,
)
from hf_firo.adaptation.verdicts import WELL_KNOWN, find_typos
from hf_firo.adaptation.word_table import KINDS, SKIP, TYPO, WORD, Entry
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, LEARNED, OFFENSIVE, WRITABLE, Vocabulary
from hf_firo.engine.features.counts import LOG_COUNT
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.settings import DEFAULT_NOISE_RATE
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import LOWER, MIXED, SYMBOL, TITLE, UNKNOWN, UPPER
from hf_firo.training.word_selection import MAX_VOCABULARY

# A shorter new word is mostly an acronym, one edit from many others. It is known, but replaces no word.
_MIN_WRITABLE_LENGTH = 4
# A word is rare in general text below this count.
_RARE_LOG_COUNT = 5.0
# A word with capitals inside is written so in each repair, so nearly all its uses must have them.
_MIXED_SHARE = 0.8
# Of the slips in a phrase, the share that only lose its space.
_RUN_TOGETHER_CHANCE = 0.5


class Learned(NamedTuple):
    lexicon: Lexicon  # without the clusters of known words
    entries: list[Entry]  # the commonest first


def _spelling(word: str, cases: np.ndarray, mixed: Mapping[str, str]) -> str:
    """As most uses have it."""
    usual = LOWER + int(cases[LOWER:].argmax())
    if usual == MIXED and cases[MIXED] < _MIXED_SHARE * (cases[MIXED] + cases[LOWER]):
        return word
    return {TITLE: word.capitalize(), UPPER: word.upper(), MIXED: mixed.get(word, word)}.get(usual, word)


def _is_unvouched(word: str, vocabulary: Vocabulary) -> bool:
    """Whether the model lacks a word, or knows it too little to write it."""
    is_vouched = word in vocabulary.ids and vocabulary.flags[vocabulary.ids[word]] & WELL_KNOWN
    return not is_vouched and vocabulary.is_native(word)


def _judge(
    base: Lexicon, draft: Vocabulary, seen: Tally, decided: Mapping[str, Entry], min_count: int
) -> dict[str, Entry]:
    """An entry for each word of `decided`, and for each other that is new and common enough."""
    common = [draft.words[word] for word in np.flatnonzero(seen.texts >= min_count).tolist()]
    suspects = [word for word in common if word not in decided and _is_unvouched(word, base.vocabulary)]
    # Here any word may be the source of a typo, an offensive one too.
    flags = draft.flags & ~np.uint8(OFFENSIVE)
    flags[[draft.ids[word] for word in (*suspects, *decided) if word in draft.ids]] |= WRITABLE
    counts = base.counts._replace(words=mixed_statistics(base.counts, seen.cases))
    lexicon = changed(base, draft.words, flags, counts)
    typos = find_typos(base, lexicon, seen, suspects, {word for word in decided if decided[word].kind != WORD})
    entries = dict(decided)
    for word in suspects:
        spelling = _spelling(word, seen.cases[draft.ids[word]], seen.spellings)
        entries[word] = Entry(word, TYPO, typos[word]) if word in typos else Entry(spelling, WORD)
    uses = seen.uses.tolist()
    return {word: entry._replace(uses=uses[draft.ids[word]]) for word, entry in entries.items()}


def _corrected(
    seen: Tally, draft: Vocabulary, ids: Mapping[str, int], entries: Mapping[str, Entry], least: int
) -> Tally:
    """The tally by the final `ids`, as if each typo had been repaired and each right word used `least` times."""
    new_ids = np.array([ids.get(word, UNKNOWN) for word in draft.words])
    for word, entry in entries.items():
        if entry.kind != WORD:
            new_ids[draft.ids[word]] = ids.get(fold(entry.correction), UNKNOWN)
    cases = np.zeros((len(ids), seen.cases.shape[1]), dtype=np.int64)
    np.add.at(cases, new_ids, seen.cases)
    # One text may have both a word and its typo.
    texts = np.zeros(len(ids), dtype=np.int64)
    np.maximum.at(texts, new_ids, seen.texts)
    right = [ids[word] for word, entry in entries.items() if entry.kind == WORD]
    cases[right, SYMBOL] += np.maximum(least - cases[right].sum(1), 0)
    texts[right] = np.maximum(texts[right], least)
    return Tally(cases, texts, seen.ngrams.renumbered(new_ids), seen.spellings)


def _flags(
    base: Vocabulary, ids: Mapping[str, int], entries: Mapping[str, Entry], decided: Container[str]
) -> np.ndarray:
    flags = np.pad(base.flags, (0, len(ids) - len(base)))
    for word, entry in entries.items():
        if entry.kind == WORD:
            flags[ids[word]] |= IN_WORD_LIST | WRITABLE * (len(word) >= _MIN_WRITABLE_LENGTH or word in decided)
        elif entry.kind == TYPO and word in ids:
            flags[ids[word]] &= ~np.uint8(IN_WORD_LIST)
    return flags


def _slip_chances(slips: Mapping[Slip, int], ids: Mapping[str, int], uses: np.ndarray) -> dict[Slip, float]:
    """The share that each slip has among those of its word, if the word is wrong as often as words are."""
    return {
        slip: min(max(count, 1) / (DEFAULT_NOISE_RATE * min(uses[ids[word]] for word in slip[1].split()) + 1), 1)
        for slip, count in slips.items()
        if all(word in ids for word in slip[1].split())
    }


def _inner_capitals(seen: Tally, ids: Mapping[str, int], entries: Mapping[str, Entry], least: int) -> dict[str, str]:
    """Spellings such as PyTorch and CRISPR, which a repair keeps."""
    usual = [
        _spelling(word, cases, seen.spellings)
        for word in seen.spellings
        if word in ids and word not in entries and (cases := seen.cases[ids[word]])[MIXED] >= least
    ]
    usual += [entry.word for entry in entries.values() if entry.kind == WORD]
    return {fold(word): word for word in usual if word[1:] != fold(word[1:])}


def _giveaways(known: Vocabulary, table: Mapping[str, Entry], spellings: Iterable[str]) -> set[str]:
    """The skipped words, and the new spellings without a verdict that resemble one."""
    words = {word for word, entry in table.items() if entry.kind == SKIP}
    vouched = {*table, *(word for entry in table.values() for word in fold(entry.correction).split())}
    new = (word for word in spellings if word not in vouched and _is_unvouched(word, known))
    return {*words, *filter(Skipped(words).resembles, new)} if words else set()


def _decided(
    known: Vocabulary, table: Mapping[str, Entry], shown: Counter[Slip], unknown: Counter[str], min_count: int
) -> dict[str, Entry]:
    """The verdicts that the table gives, and those that follow from it and from the pairs."""
    corrections = (word for entry in table.values() for word in entry.correction.split())
    decided = {fold(word): Entry(word, WORD) for word in corrections if _is_unvouched(fold(word), known)} | dict(table)
    for (wrong, right), count in shown.most_common():
        if wrong not in known.ids and count >= max(unknown[wrong], min_count):
            decided.setdefault(wrong, Entry(wrong, TYPO, right))
    return decided


def _draft(known: Vocabulary, unknown: Counter[str], decided: Iterable[str], min_count: int) -> Vocabulary:
    """The vocabulary with every spelling that needs a verdict."""
    common = (word for word, count in unknown.items() if count >= min_count and known.is_native(word))
    added = sorted({*common, *decided} - known.ids.keys(), key=lambda word: (-unknown[word], word))
    if len(known) + len(added) > MAX_VOCABULARY:
        raise ValueError(
            f"Expected at most {MAX_VOCABULARY:,} words in a model, got {len(known) + len(added):,}. "
            "Raise the least count of a word (--min-count)."
        )
    return Vocabulary([*known.words, *added], np.pad(known.flags, (0, len(added))), known.alphabet, known.lookalikes)


def _listed_slips(
    entries: Mapping[str, Entry], shown: Counter[Slip], ids: Container[str], min_count: int
) -> Counter[Slip]:
    """The typos, and the pairs' other slips. A rare one must be no word, and look like what it stands for."""
    slips = Counter({(word, fold(entry.correction)): entry.uses for word, entry in entries.items() if entry.correction})
    for slip, count in shown.items():
        is_clear = count >= min_count or (slip[0] not in ids and looks_alike(slip))
        if slip in slips or (is_clear and slip[0] not in entries):
            slips[slip] += count
    return slips


def learn(
    base: Lexicon, corpus: Corpus, table: Mapping[str, Entry], min_count: int, without: Container[str] = ()
) -> Learned:
    """`table` holds the user's own verdicts. The texts `without` are left out."""
    known, trial = base.vocabulary, "trial: " if without else ""
    unknown = count_unknown_words(corpus.chunks(f"{trial}words", without), known)
    shown = count_slips(corpus.read_pairs(), known, without)
    common = [word for word, count in unknown.items() if count >= min_count]
    hidden = _giveaways(
        known, table, {*common, *known.words, *(word for slip in shown for word in " ".join(slip).split())}
    )
    shown = Counter({slip: count for slip, count in shown.items() if hidden.isdisjoint(" ".join(slip).split())})
    decided = {word: Entry(word, SKIP) for word in sorted(hidden)} | _decided(known, table, shown, unknown, min_count)
    draft = _draft(known, unknown, decided, min_count)
    seen = tally(corpus.chunks(f"{trial}phrases", without), draft)
    uses = unknown | Counter(dict(zip(draft.words, seen.uses.tolist(), strict=True)))
    entries = _judge(base, draft, seen, decided, min_count)

    right = [word for word, entry in entries.items() if entry.kind == WORD]
    words = [*known.words, *sorted(set(right) - known.ids.keys(), key=draft.ids.__getitem__)]
    ids = {word: word_id for word_id, word in enumerate(words)}
    flags, seen = _flags(known, ids, entries, decided), _corrected(seen, draft, ids, entries, min_count)
    is_rare = np.pad(base.counts.words[:, LOG_COUNT], (0, len(words) - len(known))) < _RARE_LOG_COUNT
    flags[is_rare & (seen.texts >= min_count) & (flags & WRITABLE != 0)] |= LEARNED
    counts, ngrams = mixed_counts(base.counts, words, seen, min_count)
    slips = _listed_slips(entries, shown, ids, min_count)
    phrases = find_phrases(base, words, flags, ngrams, uses, min_count)
    chances = {slip: _RUN_TOGETHER_CHANCE for slip in phrases if slip[0] not in entries}
    chances |= _slip_chances(slips, ids, seen.uses)
    # Here these are slips, however often the wider world writes them. A word that pairs confuse with another is not.
    wrong = [slip[0] for slip in chances if slip not in shown or slip[0] not in ids]
    retired = [ids[word] for word in wrong if word in ids]
    for word_id in retired:
        # Ids must stay as they are, so the word makes way for a token that no text has.
        words[word_id], flags[word_id] = f"[RETIRED {word_id}]", 0
    misspellings = with_misspellings(base.space.misspellings, chances, right, ids, known.letter_codes)
    lexicon = changed(
        base,
        words,
        flags,
        counts,
        (base.spellings | _inner_capitals(seen, ids, entries, min_count)).values(),
        misspellings=without_corrections(misspellings, retired),
        evidence=without_attestation(base.evidence, wrong, known.letter_codes),
        edits=with_habits(base.space.costs, shown, known.letter_codes),
    )
    rows = [entries[word] for word in right]
    rows += [
        entry._replace(uses=slips[word, fold(entry.correction)]) for word, entry in entries.items() if entry.correction
    ]
    rows += [entry for entry in table.values() if entry.kind == SKIP]
    return Learned(lexicon, sorted(rows, key=lambda entry: (KINDS.index(entry.kind), -entry.uses, entry.word)))
