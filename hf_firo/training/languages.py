"""What `--language` makes of wordfreq's list: an alphabet, a list of right words, and the slips of lost accents.

The list comes from unedited text, so it holds typos, and it is case-folded, so it has `strasse` for `straße`.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.text.characters import fold
from hf_firo.noise.language_slips import unaccented, usual_slips
from hf_firo.training.rare_words import neighbour_frequencies
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists
from hf_firo.training.word_selection import choose_alphabet, count_tokens

_MIN_LETTER_SHARE = 2e-4
# How many letters before and after a folded letter say what it was. The first that the corpus has decides.
_CONTEXTS = ((4, 2), (3, 1), (4, 0), (3, 0), (0, 1))
_FOLDED_USES = 0.15
# A word is taken for a typo if it is this much rarer than a word one edit away, and the corpus does not vouch for it.
_TYPO_RATIO, _LEAST_FREQUENCY, _MIN_LENGTH = 300, 3e-8, 4
# One of the language's usual slips needs to be less rare, in a word that is too long to be so near another by chance.
_SLIP_RATIO, _MIN_SLIP_LENGTH, _SLIP_WORDS = 100, 8, 20_000
# A form without accents is a word if it is this many times commoner, beside the accented one, than is usual; or by
# the second factor, if the corpus has it often too.
_TWIN_FACTOR, _SEEN_TWIN_FACTOR, _LEAST_USUAL_RATIO, _SEEN_TWIN_RATIO = 6, 2.5, 0.008, 0.1
_ABOVE_LIST_END, _TELLING_WORDS = 50, 1000
# The share of a word's uses that lose their accents, where that makes no word and where it makes one.
_LOST_RATE, _LOST_TWIN_RATE = 0.08, 0.03


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _alphabet(frequencies: Mapping[str, float], lines: Sequence[str]) -> str:
    """The common letters of the list and of the corpus, in the list's main script."""
    shares: Counter[str] = Counter()
    for word, share in Counter(frequencies).most_common(20_000):
        shares.update(dict.fromkeys(word, share))
    script = _script(max(filter(str.isalpha, shares), key=shares.__getitem__))
    common = {letter for letter, share in shares.items() if share >= _MIN_LETTER_SHARE * shares.total()}
    letters = (letter for letter in common | set(choose_alphabet(lines)) if unicodedata.category(letter)[0] in "LM")
    return "".join(sorted(letter for letter in letters if _script(letter) == script))


def _contexts(word: str, start: int, end: int) -> list[tuple[str, str]]:
    return [(f"^{word[:start]}"[-left:] if left else "", f"{word[end:]}$"[:right]) for left, right in _CONTEXTS]


def unfolded(frequencies: Mapping[str, float], counts: Counter[str], letter: str) -> dict[str, float]:
    """The list with `letter`, which case folding replaces, wherever the corpus has it in that word or in like ones."""
    folded = letter.casefold()
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    votes: Counter[tuple[str, str]] = Counter()
    for word, count in counts.items():
        for match in re.finditer(f"{letter}|{folded}", word):
            spellings[word.replace(letter, folded)][word] = count
            votes.update(dict.fromkeys(_contexts(word, *match.span()), 1 if match[0] == letter else -1))

    def restore(match: re.Match[str]) -> str:
        vote = next(filter(None, map(votes.get, _contexts(match.string, *match.span()))), 0)
        return letter if vote > 0 else folded

    restored: defaultdict[str, float] = defaultdict(float)
    for word, share in frequencies.items():
        seen = spellings.get(word) or {re.sub(folded, restore, word) if folded in word else word: 1}
        # The folded spelling may be right too, until the corpus has the other a few times.
        for spelling, uses in (*seen.items(), (word, _FOLDED_USES)):
            restored[spelling] += share * uses / (sum(seen.values()) + _FOLDED_USES)
    return dict(restored)


def _twins(words: Sequence[str], recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each word as it is typed on a keyboard that lacks its letters, and the word."""
    tables = [str.maketrans(recipe.stand_ins | unaccented(recipe.alphabet)), str.maketrans(recipe.stand_ins)]
    for word in words:
        yield from ((twin, word) for twin in dict.fromkeys(map(word.translate, tables)) if twin != word)


def _lost_accents(
    words: Sequence[str], frequencies: Mapping[str, float], counts: Counter[str], recipe: Recipe
) -> tuple[list[tuple[str, str, float]], set[str]]:
    """The habits of losing accents, and the forms that they make which are no words."""
    ratios = {(twin, word): frequencies.get(twin, 0) / frequencies[word] for twin, word in _twins(words, recipe)}
    if not ratios:
        return [], set()
    # A list ends somewhere, so it shows how often accents are lost only for words far above its end.
    common = _ABOVE_LIST_END * min(frequencies.values())
    shown = [ratio for (_, word), ratio in ratios.items() if frequencies[word] > common]
    usual = max(median(shown[:_TELLING_WORDS] or [0]), _LEAST_USUAL_RATIO)
    # The commonest word comes first, and has the say on a form that several words share.
    is_word: dict[str, bool] = {}
    for (twin, word), ratio in ratios.items():
        is_seen = counts[twin] > _SEEN_TWIN_RATIO * counts[word]
        is_word.setdefault(twin, ratio >= usual * (_SEEN_TWIN_FACTOR if is_seen else _TWIN_FACTOR))
    habits = [(twin, word, _LOST_TWIN_RATE if is_word[twin] else _LOST_RATE) for twin, word in ratios]
    return habits, {twin for twin, verdict in is_word.items() if not verdict}


def _right_words(frequencies: Mapping[str, float], counts: Counter[str], recipe: Recipe) -> list[str]:
    """The commonest first."""
    shares = {
        word: share
        for word, share in Counter(frequencies).most_common()
        if (share >= _LEAST_FREQUENCY or word in counts)
        and len(word) <= MAX_LETTERS
        and not word.strip(recipe.alphabet)
    }
    rivals = neighbour_frequencies(list(shares), shares, recipe.alphabet)
    return [
        word
        for (word, share), rival in zip(shares.items(), rivals, strict=True)
        if counts[word] >= recipe.min_count or (len(word) >= _MIN_LENGTH and share * _TYPO_RATIO > rival)
    ]


def _misspellings(
    words: Sequence[str], frequencies: Mapping[str, float], counts: Counter[str], recipe: Recipe
) -> list[tuple[str, str]]:
    """(wrong, right) for the usual slips of common words that the list shows people to make."""
    return [
        (wrong, word)
        for word in words[:_SLIP_WORDS]
        if len(word) >= _MIN_SLIP_LENGTH
        for wrong in usual_slips(word, recipe.slips)
        if 0 < _SLIP_RATIO * frequencies.get(wrong, 0) < frequencies[word]
        and _SLIP_RATIO * counts[wrong] <= counts[word]
    ]


def with_language(recipe: Recipe, lists: Lists, lines: Sequence[str]) -> tuple[Recipe, Lists]:
    """The recipe with its alphabet, and the lists with what the frequencies and the corpus say of the language."""
    recipe = replace(recipe, alphabet=fold(recipe.alphabet) or _alphabet(lists.frequencies, lines))
    counts, frequencies = count_tokens(lines, recipe.alphabet), lists.frequencies
    for letter in recipe.alphabet:
        if letter.casefold() != letter:
            frequencies = unfolded(frequencies, counts, letter)
    words = _right_words(frequencies, counts, recipe)
    if (known := sum(counts[word] for word in words) / max(counts.total(), 1)) < 0.5:
        raise ValueError(
            f"Expected a corpus in the language {recipe.language!r}, got one in which {known:.0%} of the words are of "
            "that language. Check --language and --encoding."
        )
    habits, wrong = _lost_accents(words, frequencies, counts, recipe)
    misspellings = _misspellings([word for word in words if word not in wrong], frequencies, counts, recipe)
    wrong = wrong.union(pair[0] for pair in misspellings) - lists.words
    plain = str.maketrans(recipe.optional_letters)
    variants = {form for word in words if (other := word.translate(plain)) != word for form in (word, other)}
    return recipe, replace(
        lists,
        words=lists.words | (set(words) | variants) - wrong,
        regional=lists.regional | variants,
        frequencies={word: share for word, share in frequencies.items() if word not in wrong},
        misspellings=[*lists.misspellings, misspellings],
        habits=[*lists.habits, *habits],
    )
