"""Read the corpus and the lists that a recipe names."""

import glob
import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from hf_firo._extras import import_extra
from hf_firo._files import open_text
from hf_firo.engine.text.characters import fold
from hf_firo.training.real_typos import Sentence, read_sentences, word_pairs
from hf_firo.training.recipe import FROM_WORDFREQ, Recipe

RowTest = Callable[[list[str]], bool]

_logger = logging.getLogger(__name__)
_SEPARATOR = re.compile(r"\t|->|[,;]")
_MAX_LINE = 4000
# The share of all words that each list of names is taken to cover.
_NAME_LIST_SHARE = 1e-3
_NAME_WORD = re.compile(r"[^\W\d_]{3,}")
_LINE_PIECE = re.compile(rf"\S.{{0,{_MAX_LINE}}}(?!\S)|\S+")
# Enough to vouch for a word that no common one is near.
_RARE_WORD_FREQUENCY = 2.5e-8


def files(patterns: Iterable[str]) -> list[Path]:
    found: list[Path] = []
    for pattern in patterns:
        matches = [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern))  # noqa: PTH207 (may be absolute)
        if not matches:
            raise FileNotFoundError(f"Expected a file at {pattern}, found none. Check the path.")
        found += map(Path, matches)
    return found


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    with open_text(path, encoding) as file:
        yield from ((number, line.strip()) for number, line in enumerate(file, 1) if not line.isspace())


def dataset_texts(name: str, configuration: str | None, split: str, column: str) -> Iterator[str]:
    dataset = import_extra("datasets", "train").load_dataset(name, configuration or None, split=split)
    if getattr(dataset.features.get(column), "dtype", None) not in ("string", "large_string"):
        raise ValueError(
            f"Expected a text column {column!r} in {name}, which has {dataset.column_names}. "
            "Name it with --text-column."
        )
    return (text for batch in dataset.iter(10_000) for text in batch[column] if text)


def read_corpus(recipe: Recipe) -> list[str]:
    """The edited corpus as lines. Long ones are cut between words."""
    if recipe.dataset:
        texts = dataset_texts(recipe.dataset, recipe.dataset_config, recipe.split, recipe.text_column)
        lines = (line.strip() for text in texts for line in text.splitlines())
    else:
        apart = set(files([*recipe.informal_corpus, *recipe.query_corpus]))
        lines = (
            line for path in files(recipe.corpus) if path not in apart for _, line in _lines(path, recipe.encoding)
        )
    return _cut(lines)


def read_lines(patterns: Iterable[str], encoding: str) -> list[str]:
    return _cut(line for path in files(patterns) for _, line in _lines(path, encoding))


def _cut(lines: Iterable[str]) -> list[str]:
    return [
        piece for line in lines if line for piece in ([line] if len(line) <= _MAX_LINE else _LINE_PIECE.findall(line))
    ]


def _rows(path: Path, encoding: str) -> list[tuple[int, list[str]]]:
    """Fields are parted by tabs, commas, semicolons or `->`, or by blanks if most lines have none of these."""
    lines = [(number, line) for number, line in _lines(path, encoding) if not line.startswith("#")]
    is_separated = 2 * sum(bool(_SEPARATOR.search(line)) for _, line in lines) >= len(lines)
    cells = ((number, _SEPARATOR.split(line) if is_separated else line.split()) for number, line in lines)
    rows = ((number, [text for cell in row if (text := cell.strip().strip('"'))]) for number, row in cells)
    return [(number, row) for number, row in rows if row]


def _checked_rows(
    path: Path, encoding: str, expected: str, fits: RowTest, is_typical: RowTest | None = None
) -> Iterator[list[str]]:
    """The rows of a table. Those that do not fit are an error, but for a title and a header before a typical one."""
    rows = _rows(path, encoding)
    start = next((place for place, (_, row) in enumerate(rows[:3]) if fits(row) and (is_typical or fits)(row)), 0)
    for number, row in rows[:start]:
        _logger.warning("Taking line %d of %s for a heading: %s", number, path, row)
    for number, row in rows[start:]:
        if not fits(row):
            raise ValueError(f"Expected {expected} on line {number} of {path}, got {row}. Mend or remove the line.")
        yield row


def _look_alike(row: list[str]) -> bool:
    return SequenceMatcher(None, fold(row[0]), fold(row[1])).ratio() >= 0.5


def _is_count(text: str) -> bool:
    try:
        return 0 <= float(text) < math.inf
    except ValueError:
        return False


def _is_rated(row: list[str]) -> bool:
    return len(row) == 3 and _is_count(row[2]) and 0 < float(row[2]) <= 1


def _frequencies(source: str, encoding: str, size: str) -> dict[str, float]:
    """Each word's share of all words."""
    rows: Iterable[tuple[str, float]]
    if source.startswith(FROM_WORDFREQ):
        wordfreq = import_extra("wordfreq", "train")
        try:
            rows = wordfreq.get_frequency_dict(source.removeprefix(FROM_WORDFREQ), size).items()
        except LookupError as error:
            languages = ", ".join(sorted(wordfreq.available_languages(size)))
            raise ValueError(f"Expected one of wordfreq's languages ({languages}), got {source!r}.") from error
    else:
        tables = (
            _checked_rows(path, encoding, "a word and its count", lambda row: len(row) == 2 and _is_count(row[1]))
            for path in files([source])
        )
        rows = [(word, float(count)) for table in tables for word, count in table]
    totals: defaultdict[str, float] = defaultdict(float)
    for word, count in rows:
        totals[fold(word)] += count
    total = sum(totals.values())
    return {word: count / total for word, count in totals.items() if count}


def _names(path: Path, encoding: str) -> dict[str, float]:
    """The words of rows of a name and, after a tab, an optional count; each with a made-up share of all words."""
    totals: defaultdict[str, float] = defaultdict(float)
    for _, line in _lines(path, encoding):
        name, _, count = line.partition("\t")
        for word in _NAME_WORD.findall(fold(name)):
            totals[word] += float(count) if _is_count(count) else 1
    total = sum(totals.values())
    return {word: _NAME_LIST_SHARE * count / total for word, count in totals.items() if count}


def _shapes(path: Path, encoding: str) -> Iterator[tuple[str, str, float]]:
    """Commas and quotes are shapes here, so only tabs part the fields."""
    for number, line in _lines(path, encoding):
        if line.startswith("#"):
            continue
        row = line.split("\t")
        if not _is_rated(row):
            raise ValueError(
                f"Expected letters, their reading and a rate, with tabs, on line {number} of {path}, got {row}."
            )
        yield row[0], row[1], float(row[2])


@dataclass
class Lists:
    """A recipe's optional inputs. All words are folded, but for those of `words`."""

    words: set[str]
    regional: set[str]
    offensive: set[str]
    frequencies: dict[str, float]
    foreign: list[dict[str, float]]
    misspellings: list[list[tuple[str, str]]]  # for each file: (wrong, right)
    confusions: list[list[str]]
    names: dict[str, float]  # made-up frequencies
    typos: list[Sentence]
    shapes: list[tuple[str, str, float]]  # (meant, written, rate), in their own case
    sound_spellings: list[list[str]]
    habits: Sequence[tuple[str, str, float]] = ()  # (wrong, right, rate)


def read_lists(recipe: Recipe) -> Lists:
    def rows(patterns: list[str]) -> list[list[str]]:
        return [row for path in files(patterns) for _, row in _rows(path, recipe.encoding)]

    def folded(patterns: list[str]) -> set[str]:
        return {fold(word) for row in rows(patterns) for word in row}

    regional: set[str] = set()
    for one, other in zip(recipe.regional_lists[::2], recipe.regional_lists[1::2], strict=True):
        regional |= folded([one]) ^ folded([other])
    frequencies: defaultdict[str, float] = defaultdict(float)
    for source in recipe.word_frequencies:
        for word, share in _frequencies(source, recipe.encoding, "best").items():
            frequencies[word] += share / len(recipe.word_frequencies)
    for word in folded(recipe.rare_words):
        frequencies[word] = max(frequencies[word], _RARE_WORD_FREQUENCY * word.isalpha())
    tables = (
        _checked_rows(path, recipe.encoding, "a misspelling and its correction", lambda row: len(row) > 1, _look_alike)
        for path in files(recipe.misspellings)
    )
    misspellings = [[(fold(row[0]), fold(right)) for row in table for right in row[1:]] for table in tables]
    habits = (
        _checked_rows(path, recipe.encoding, "a wrong word, the right one and a rate", _is_rated)
        for path in files(recipe.word_habits)
    )
    words = {word for row in rows(recipe.word_lists) for word in row}
    typos = [sentence for path in files(recipe.typos) for sentence in read_sentences(path, recipe.encoding)]
    if pairs := [pair for pair in word_pairs(typos, words) if _look_alike(list(pair))]:
        misspellings.append(pairs)
    names: dict[str, float] = {}
    for path in files(recipe.names):
        names |= {name: max(share, names.get(name, 0)) for name, share in _names(path, recipe.encoding).items()}
    return Lists(
        words=words,
        regional=regional,
        offensive=folded(recipe.offensive_words),
        frequencies={word: share for word, share in frequencies.items() if share},
        foreign=[_frequencies(source, recipe.encoding, "small") for source in recipe.foreign_frequencies],
        misspellings=misspellings,
        confusions=[list(map(fold, row)) for row in rows(recipe.confusions)],
        names=names,
        typos=typos,
        shapes=[shape for path in files(recipe.shapes) for shape in _shapes(path, "utf-8-sig")],
        sound_spellings=[list(map(fold, row)) for row in rows(recipe.sound_spellings)],
        habits=[(fold(wrong), fold(right), float(rate)) for table in habits for wrong, right, rate in table],
    )
