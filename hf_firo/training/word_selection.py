"""Choose a model's alphabet, look-alike characters, vocabulary and affixes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from anyascii import anyascii
from confusable_homoglyphs import confusables

from hf_firo.engine.clusters.index import MAX_WORDS
from hf_firo.engine.clusters.spelling import MAX_ALPHABET, MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, OFFENSIVE, SETTLED, VOUCHED, WRITABLE, Vocabulary
from hf_firo.engine.features.searched import STRETCH
from hf_firo.engine.readers.lost_ligatures import LIGATURE
from hf_firo.engine.text.characters import FOLDED, LETTER, character_table, code_points, fold
from hf_firo.engine.text.hashing import hash_table
from hf_firo.engine.text.words import SPECIAL_TOKENS, UNKNOWN
from hf_firo.training.corpus import scan_lines
from hf_firo.training.rare_words import RareWords
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists

_MIN_LETTER_SHARE = 2e-4
# A word this frequent in the frequency lists needs no support from the corpus.
COMMON_FREQUENCY = 1e-6
# A clitic such as 's attaches to many stems. Only its frequent combinations are words of their own.
_MIN_CLITIC_STEMS, _MIN_CLITIC_SHARE = 10, 0.05
# A shorter word that no word list has is an abbreviation, which is known but never written.
_MIN_RARE_LENGTH = 5
# What being in a word list adds to a word's frequency when the vocabulary is cut to size.
_LISTED_SHARE = 1e-7
_AFFIXES, _MAX_AFFIX, _MIN_STEM = 60, 5, 4
# Latin letters below this are real letters of some language, such as the Turkish ı, whatever they look like.
_END_OF_LATIN = 0x250
# The other half of the index is left for users' own words.
MAX_VOCABULARY = MAX_WORDS // 2


def choose_alphabet(lines: Sequence[str]) -> str:
    sample = lines[:: len(lines) // 100_000 + 1]
    entries = character_table("", ())[code_points("".join(sample))]
    letters, counts = np.unique(entries[entries & LETTER != 0] & FOLDED, return_counts=True)
    return "".join(map(chr, letters[counts >= _MIN_LETTER_SHARE * counts.sum()]))


def find_vowels(alphabet: str) -> str:
    """The letters that are written with a Latin vowel."""
    return "".join(letter for letter in alphabet if anyascii(letter)[-1:] in tuple("aeiou"))


def find_lookalikes(alphabet: str) -> dict[str, str]:
    """Characters outside the alphabet that pass for one of its letters, by Unicode's own tables."""
    letters = set(alphabet) | {letter.upper() for letter in alphabet if len(letter.upper()) == 1}
    found = {}
    for letter in sorted(letters):
        [entry] = confusables.is_confusable(letter, greedy=True) or [{"homoglyphs": []}]
        for twin in (homoglyph["c"].strip("\u200e") for homoglyph in entry["homoglyphs"]):
            if len(twin) == 1 and unicodedata.category(twin) in ("Ll", "Lu"):
                # Unicode files the capital I under the small l.
                found[twin] = "I" if letter == "l" and twin.isupper() and "I" in letters else letter
    for character in map(chr, range(0x20000)):
        style = unicodedata.decomposition(character).partition(" ")[0]
        if (
            style in ("<wide>", "<font>", "<circle>", "<compat>")
            and (plain := unicodedata.normalize("NFKC", character)) in letters
        ):
            found[character] = plain
    if "a" in letters:
        found = {twin: letter for twin, letter in found.items() if ord(twin) >= _END_OF_LATIN}
        found |= {
            chr(point): name[-1].lower()
            for point in (*range(_END_OF_LATIN, 0x2B0), *range(0x1D00, 0x1D2C), 0xA730, 0xA731)
            if re.fullmatch("LATIN LETTER SMALL CAPITAL .", name := unicodedata.name(chr(point), ""))
        }
    return {twin: letter for twin, letter in found.items() if twin not in letters and letter in letters}


def count_tokens(lines: Sequence[str], alphabet: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    nothing = np.empty(0, dtype=np.uint64)
    for text, tokens in scan_lines(lines, character_table(alphabet, ()), hash_table(nothing, nothing.astype(np.int64))):
        words = np.flatnonzero(tokens.ids == UNKNOWN)
        _, firsts, totals = np.unique(tokens.hashes[words], return_index=True, return_counts=True)
        spans = zip(tokens.starts[words[firsts]].tolist(), tokens.ends[words[firsts]].tolist(), strict=True)
        counts.update(
            {fold(text[start:end]): total for (start, end), total in zip(spans, totals.tolist(), strict=True)}
        )
    return counts


def _find_clitics(words: Iterable[str]) -> set[str]:
    parts = [word.split("'") for word in words if word.count("'") == 1 and len(word) > 2]
    stems = Counter(clitic for head, tail in parts for clitic in (f"{head}'", f"'{tail}"))
    return {
        clitic for clitic, count in stems.items() if count >= max(_MIN_CLITIC_STEMS, _MIN_CLITIC_SHARE * len(parts))
    }


def habit_pairs(words: Iterable[str], habits: Sequence[Sequence]) -> Iterator[tuple[str, str, float]]:
    """(wrong, right, rate) for the first habit that changes each word."""
    compiled = [(re.compile(pattern), replacement, rate) for pattern, replacement, rate in habits]
    for word in words:
        for pattern, replacement, rate in compiled:
            if (wrong := pattern.sub(replacement, word)) != word:
                yield wrong, word, rate
                break


def known_misspellings(words: Iterable[str], lists: Lists, recipe: Recipe) -> set[str]:
    listed = {wrong for pairs in lists.misspellings for wrong, right in pairs if wrong != right}
    # A habit that makes another right word, such as `esta` of `está`, says nothing against that word.
    derived = {wrong for wrong, _, _ in lists.habits} - lists.words
    return listed | derived | {wrong for wrong, _, _ in habit_pairs(words, recipe.habits)}


def choose_vocabulary(lines: Sequence[str], lists: Lists, recipe: Recipe) -> Vocabulary:
    alphabet = "".join(dict.fromkeys(fold(recipe.alphabet))) or choose_alphabet(lines)
    if not 1 < len(alphabet) <= MAX_ALPHABET:
        raise ValueError(
            f"Expected a language written in 2 to {MAX_ALPHABET} letters, got {len(alphabet)}. "
            "Check the corpus, or set `alphabet` in the recipe."
        )
    counts = count_tokens(lines, alphabet)
    total, clitics = counts.total(), _find_clitics(counts)
    listed = set(map(fold, lists.words))
    frequent = max(recipe.min_count, total * COMMON_FREQUENCY / 2)

    def is_plain(word: str) -> bool:
        return not word.strip(alphabet + "'") and word.strip("'") == word

    def has_clitic(word: str) -> bool:
        head, _, tail = word.rpartition("'")
        return bool(head) and not clitics.isdisjoint((f"{head}'", f"'{tail}"))

    common = {word for word, share in lists.frequencies.items() if share >= COMMON_FREQUENCY and is_plain(word)}
    wrong = known_misspellings(listed | {word for word, count in counts.items() if count >= frequent}, lists, recipe)
    # A known misspelling stays only if a word list has it in lower case, or as a name that the corpus uses.
    wrong = {word for word in wrong - lists.words if word not in listed or counts[word] < frequent}
    seen = {word for word, count in counts.items() if count >= recipe.min_count and not re.search(r"\d", word)}
    sure = listed | common | {word for word in seen if counts[word] >= frequent}
    # Without a word list nothing tells a rare word from a typo, so the corpus is trusted.
    rare = RareWords.among(counts, sure if listed else sure | seen, lists, alphabet, recipe.min_count)
    seen -= {word for word in rare.suspect if counts[word] < 2 * recipe.min_count}
    words = (seen | common | rare.vouched | set(filter(is_plain, listed | lists.offensive))) - (wrong - lists.offensive)
    words = {word for word in words if len(word) <= MAX_LETTERS and word.isprintable()}
    stretched = {
        word
        for word in words - listed
        if {STRETCH.sub(run, word) for run in (r"\1", r"\1\1")} & listed and len(set(word)) > 1
    }
    # Text out of PDFs has words such as `eciency`, often enough for the frequency lists to vouch for them.
    without_ligatures = {LIGATURE.sub("", word) for word in listed} - sure - lists.names.keys()
    words = {word for word in words - stretched - without_ligatures if not has_clitic(word) or counts[word] >= frequent}

    def is_vouched_for(word: str) -> bool:
        return not listed or word in sure or (len(word) >= _MIN_RARE_LENGTH and word not in rare.suspect)

    def rarity(word: str) -> tuple[float, str]:
        outside = max(lists.frequencies.get(word, 0), lists.names.get(word, 0))
        return -counts[word] / total - outside - _LISTED_SHARE * (word in listed), word

    if (size := min(recipe.max_vocabulary, len(words))) > MAX_VOCABULARY:
        raise ValueError(
            f"Expected a vocabulary of at most {MAX_VOCABULARY:,} words, got {size:,}. "
            "Lower max_vocabulary, which keeps the commonest."
        )
    chosen = [*SPECIAL_TOKENS, *sorted(clitics), *sorted(words, key=rarity)[:size]]
    # The n't of pre-tokenised text is a piece of many words, not a word.
    endings = Counter(word[word.index("'") - 1 :] for word in listed | seen if "'" in word[2:] and not has_clitic(word))
    tails = {ending for ending, count in endings.items() if count >= _MIN_CLITIC_STEMS} - listed
    flags = [
        WRITABLE * (is_plain(word) and word not in tails and is_vouched_for(word))
        | IN_WORD_LIST * (word in listed)
        | SETTLED * (word in lists.regional or word in tails)
        | VOUCHED * (word in common or word in rare.vouched)
        | OFFENSIVE * (word.partition("'")[0] in lists.offensive)
        for word in chosen
    ]
    return Vocabulary(chosen, np.array(flags, dtype=np.uint8), alphabet, find_lookalikes(alphabet))


def find_affixes(vocabulary: Vocabulary) -> Mapping[str, list[str]]:
    """The beginnings and endings that most often make one word of another."""
    words = [vocabulary.words[word] for word in np.flatnonzero(vocabulary.flags & WRITABLE).tolist()]
    stems = set(words)
    cuts = [(word, size) for word in words for size in range(1, min(_MAX_AFFIX, len(word) - _MIN_STEM) + 1)]
    prefixes = Counter(word[:size] for word, size in cuts if size > 1 and word[size:] in stems)
    suffixes = Counter(word[-size:] for word, size in cuts if word[:-size] in stems)
    # A single letter makes a word of another by chance, so it must do so far more often.
    floor = max(suffixes.values(), default=0) / 10
    return {
        "prefixes": [prefix for prefix, _ in prefixes.most_common(_AFFIXES)],
        "suffixes": [suffix for suffix, count in suffixes.most_common(_AFFIXES) if len(suffix) > 1 or count > floor],
    }
