"""Everything that determines a trained model. docs/training.md explains each setting."""

import inspect
import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from hf_firo._extras import import_extra
from hf_firo._files import reading_codec
from hf_firo.engine.clusters.custom import cluster_factory
from hf_firo.engine.noises import NOISES
from hf_firo.engine.priors import priors_of
from hf_firo.engine.spans.rules import MAX_MEANT
from hf_firo.model.configuration import FiroConfig
from hf_firo.noise.keyboards import QWERTY
from hf_firo.training.validation import (
    Amount,
    Count,
    PositiveAmount,
    PositiveCount,
    check_fields,
    checked,
    reject_unknown,
)

RECIPES = Path(__file__).parent / "recipes"
FROM_WORDFREQ = "wordfreq:"
_FILE_SETTINGS = (
    "corpus",
    "informal_corpus",
    "query_corpus",
    "start_from",
    "names",
    "typos",
    "shapes",
    "sound_spellings",
    "word_lists",
    "rare_words",
    "regional_lists",
    "word_frequencies",
    "foreign_frequencies",
    "misspellings",
    "confusions",
    "word_habits",
    "offensive_words",
)
_UNSPACED_OR_SYLLABIC = {"ja", "ko", "zh"}
_MODEL_SIZES = ("num_embeddings", "embedding_size", "hidden_size", "scorer_size", "context_window")
_Letter = Annotated[str, Meta(min_length=1, max_length=1)]


@dataclass(frozen=True)
class Recipe:
    corpus: list[str] = field(default_factory=list)
    dataset: str = ""
    dataset_config: str = ""
    split: str = "train"
    text_column: str = "text"
    encoding: str = "utf-8-sig"

    word_lists: list[str] = field(default_factory=list)
    rare_words: list[str] = field(default_factory=list)
    regional_lists: list[str] = field(default_factory=list)
    word_frequencies: list[str] = field(default_factory=list)
    foreign_frequencies: list[str] = field(default_factory=list)
    misspellings: list[str] = field(default_factory=list)
    confusions: list[str] = field(default_factory=list)
    word_habits: list[str] = field(default_factory=list)
    offensive_words: list[str] = field(default_factory=list)

    alphabet: str = ""
    sounds: list[Annotated[list[str], Meta(min_length=2, max_length=2)]] = field(default_factory=list)
    habits: list[tuple[str, str, Annotated[float, Meta(gt=0, le=1)]]] = field(default_factory=list)

    min_count: PositiveCount = 3
    max_vocabulary: PositiveCount = 200_000
    ngram_megabytes: PositiveAmount = 24.0
    clusters: str = "typos"
    model: dict = field(default_factory=dict)

    noise: Literal["mixed", "paper"] = "mixed"
    context_epochs: Amount = 1.0
    epochs: PositiveAmount = 3.0
    batch_words: PositiveCount = 10_000
    batches_per_step: PositiveCount = 2
    learning_rate: PositiveAmount = 0.003
    seed: Count = 0
    half_precision_weights: bool = False
    checkpoint_steps: PositiveCount = 200
    loader_workers: Count = 0

    informal_corpus: list[str] = field(default_factory=list)
    query_corpus: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    typos: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=lambda: [str(RECIPES / "english" / "shapes.tsv")])
    sound_spellings: list[str] = field(default_factory=list)
    rebuses: list[tuple[_Letter, Annotated[str, Meta(max_length=MAX_MEANT)]]] = field(default_factory=list)
    vowels: str = ""
    keyboard: list[str] = field(default_factory=lambda: list(QWERTY))
    start_from: Annotated[list[str], Meta(max_length=1)] = field(default_factory=list)
    context_batch_words: PositiveCount = 2_500
    damage: dict[str, Amount] = field(default_factory=dict)
    priors: dict = field(default_factory=dict)

    language: str = ""
    slips: list[tuple[str, str]] = field(default_factory=list)
    stand_ins: dict[_Letter, str] = field(default_factory=dict)
    optional_letters: dict[_Letter, str] = field(default_factory=dict)
    capitalised_nouns: bool = False

    def __post_init__(self) -> None:
        check_fields(self)
        for pattern, replacement, _ in self.habits:
            _check_habit(pattern, replacement)
        reading_codec(self.encoding)
        if bool(self.corpus) == bool(self.dataset):
            raise ValueError("Expected either text files or a dataset to train on. Give FILE arguments or --dataset.")
        if len(self.regional_lists) % 2:
            raise ValueError(f"Expected regional_lists to come in twos, got {len(self.regional_lists)} files.")
        reject_unknown(
            self.model, set(inspect.signature(FiroConfig.__init__).parameters) - {"self", "kwargs", "vocab_size"}
        )
        for name in _MODEL_SIZES:
            checked(f"model.{name}", self.model.get(name), PositiveCount | None)
        FiroConfig(**self.model)
        cluster_factory(self.clusters)
        priors_of(self.priors)
        reject_unknown(self.damage, set(NOISES))


def _check_habit(pattern: str, replacement: str) -> None:
    try:
        re.sub(pattern, replacement, "")
    except (re.error, IndexError, OverflowError) as error:
        raise ValueError(
            f"Expected a regular expression and a replacement in habits, got {pattern!r} and {replacement!r}: {error}."
        ) from error


def model_settings(*sources: dict[str, Any]) -> dict[str, Any]:
    """The `model` tables of these settings, merged. The later ones win."""
    merged: dict[str, Any] = {}
    for table in (settings.get("model", {}) for settings in sources):
        if not isinstance(table, dict):
            raise ValueError(f"Expected model to be a table, as in model.embedding_size=64, got {table!r}.")
        merged |= table
    return merged


def _located(path: str, recipe_file: Path, data: Path | None) -> str:
    if path.startswith(FROM_WORDFREQ):
        return path
    if "{data}" not in path:
        return str(recipe_file.parent / path)
    if data is None:
        raise ValueError(f"The recipe reads {path}. Give the folder that {{data}} stands for with --data.")
    return path.replace("{data}", str(data))


def _language_settings(name: object) -> dict[str, Any]:
    """What a language's code stands for. A region, as in pt-BR, is ignored."""
    code = re.split("[-_]", str(name).lower())[0]
    codes = sorted(import_extra("wordfreq", "train").available_languages().keys() - _UNSPACED_OR_SYLLABIC)
    if code not in codes:
        raise ValueError(
            f"Expected the language to be one of {', '.join(codes)}, got {name!r}. For another that puts spaces "
            "between words, leave out --language and give --word-frequencies."
        )
    settings: dict[str, Any] = {"language": code, "word_frequencies": [FROM_WORDFREQ + code]}
    for path in (RECIPES / "languages" / f"{stem}.toml" for stem in ("common", code)):
        settings |= tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    others = [source for source in settings["foreign_frequencies"] if source != FROM_WORDFREQ + code]
    return settings | {"foreign_frequencies": others}


def load_recipe(name: str | None = None, data: Path | None = None, **overrides: Any) -> Recipe:
    """The recipe in a TOML file, or the built-in one of that name, with some settings replaced."""
    settings: dict[str, Any] = {}
    if name is not None:
        built_in = {path.stem: path for path in RECIPES.glob("*.toml")}
        path = built_in.get(name, Path(name))
        if not path.is_file():
            raise FileNotFoundError(f"Expected a recipe file or one of {sorted(built_in)}, got {name!r}.")
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"Expected TOML in UTF-8 in {path}, got: {error}.") from error
        if overrides.keys() & {"corpus", "dataset"}:
            settings |= {"corpus": [], "dataset": "", "informal_corpus": [], "query_corpus": []}
        for key in settings.keys() & set(_FILE_SETTINGS) - overrides.keys():
            if isinstance(settings[key], list):
                settings[key] = [_located(str(entry), path, data) for entry in settings[key]]
    settings |= overrides | {"model": model_settings(settings, overrides)}
    if settings.get("language"):
        usual = _language_settings(settings.pop("language"))
        settings = usual | settings | {"model": model_settings(usual, settings)}
    reject_unknown(settings, {setting.name for setting in fields(Recipe)})
    return Recipe(**settings)
