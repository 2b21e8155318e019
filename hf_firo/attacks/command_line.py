"""What `firo attack` adds to TextAttack's command: our recipes' names and options, and the denoiser."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from textattack import Attacker, CommandLineAttackArgs
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.attack_recipes import AttackRecipe
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from transformers import pipeline
from transformers.utils import has_file

from hf_firo.attacks import samples
from hf_firo.attacks.csv_log import log_manager
from hf_firo.attacks.entities import F1_TITLE, EntityF1
from hf_firo.attacks.examples import as_dataset
from hf_firo.attacks.recipes import FiroBlackBox, FiroDisguise, FiroExhaustive, FiroNER, FiroWhiteBox
from hf_firo.attacks.wrappers import DefendedModelWrapper, EntityModelWrapper, padding_to_longest
from hf_firo.data.labelled_files import TAGGED_COLUMNS, LabelledRows, class_columns
from hf_firo.guarding.guards import load_guarded
from hf_firo.guarding.saving import DESCRIPTION
from hf_firo.noise.english import checked_kinds
from hf_firo.pipeline.denoiser import Denoiser

_RECIPES: dict[str, type[AttackRecipe]] = {
    "firo-black-box": FiroBlackBox,
    "firo-white-box": FiroWhiteBox,
    "firo-disguise": FiroDisguise,
    "firo-exhaustive": FiroExhaustive,
    "firo-ner": FiroNER,
}
_TYPO_RECIPES = ["firo-black-box", "firo-white-box", "firo-ner"]
# For each option, the recipes that take it.
_RECIPE_OPTIONS = {
    "max_words": list(_RECIPES),
    "beam_width": list(_RECIPES),
    "exhaustive": _TYPO_RECIPES,
    "alphabet": [*_TYPO_RECIPES, "firo-exhaustive"],
    "kinds": ["firo-disguise", "firo-exhaustive"],
}


def defended(model: ModelWrapper, denoiser: str | None = None, **options: Any) -> ModelWrapper:
    given = {name: value for name, value in options.items() if value is not None}
    given.setdefault("noise", "attack")
    return DefendedModelWrapper(model, Denoiser(denoiser, **given))


def _as_asked(model: ModelWrapper, name: str | None, given: argparse.Namespace) -> ModelWrapper:
    """A saved guard is attacked as it was saved, unless a flag describes another defence."""
    flags = {flag: getattr(given, flag) for flag in ("denoiser", "noise", "noise_rate", "protect")}
    if name and set(flags.values()) == {None} and has_file(name, DESCRIPTION):
        return DefendedModelWrapper(model, load_guarded(name))
    return model if given.denoiser == "none" else defended(model, **flags)


def load_tagger(name: str) -> EntityModelWrapper:
    tagger = pipeline("token-classification", model=name)
    labels = list((tagger.model.config.id2label or {}).values())
    if "O" not in labels:
        raise ValueError(
            f"Expected an entity tagger with BIO labels, such as dslim/bert-base-NER, but {name} has {labels[:5]}."
        )
    return EntityModelWrapper(tagger)


def as_tagger(model: ModelWrapper) -> ModelWrapper:
    """TextAttack's command loads every Hugging Face model as a classifier of whole texts, so load it again."""
    return load_tagger(model.model.name_or_path) if isinstance(model, HuggingFaceModelWrapper) else model


def _names_dataset(stock: CommandLineAttackArgs) -> bool:
    return bool(stock.dataset_from_file or stock.dataset_from_huggingface or stock.dataset_by_model)


def _rows(given: argparse.Namespace, stock: CommandLineAttackArgs, is_ner: bool) -> LabelledRows:
    if _names_dataset(stock):
        raise ValueError("Expected one source of examples, got --data and one of TextAttack's. Leave one out.")
    plain = class_columns(given.text_column, given.label_column)
    choices = [TAGGED_COLUMNS, *plain] if is_ner or not given.text_column else plain
    rows = LabelledRows.read(Path(given.data), choices, given.encoding, allow_empty=True)
    if rows.is_tagged != is_ner:
        raise ValueError(
            f"Expected tokens and ner_tags for firo-ner, and a label otherwise, but {given.data} has the other."
        )
    return rows


def _classes(model: ModelWrapper, texts: tuple[str, ...]) -> Mapping[int, str] | None:
    """A model that does not name its classes shows by one answer how many it has. None if it is no classifier."""
    if not (classes := getattr(getattr(getattr(model, "model", None), "config", None), "id2label", None)):
        shape = np.shape(model([texts if len(texts) > 1 else texts[0]])[0])
        classes = {number: str(number) for number in range(shape[-1] if shape else 0)}
    return classes if len(classes) > 1 else None


def _dataset(rows: LabelledRows | None, model: ModelWrapper, stock: CommandLineAttackArgs, is_ner: bool) -> Dataset:
    if rows is not None:
        dataset = as_dataset(rows, None if is_ner else _classes(model, rows.texts[0]))
    elif _names_dataset(stock) or stock.model:
        return stock._create_dataset_from_args(stock)
    else:
        dataset = samples.entities() if is_ner else samples.reviews()
    if stock.filter_by_labels:
        dataset.filter_by_labels_(stock.filter_by_labels)
    return dataset


def _textattack_arguments(given: argparse.Namespace) -> CommandLineAttackArgs:
    parser = argparse.ArgumentParser(prog="firo attack", usage="%(prog)s --help", allow_abbrev=False)
    parsed = CommandLineAttackArgs._add_parser_args(parser).parse_args(given.textattack_arguments)
    if not (parsed.model or parsed.model_from_file or parsed.model_from_huggingface):
        raise ValueError("Expected a model to attack. Name one with --model-from-huggingface NAME.")
    parts = ("attack_from_file", "search_method", "transformation", "constraints", "goal_function")
    has_own_attack = any(getattr(parsed, part) != parser.get_default(part) for part in parts)
    if has_own_attack and given.recipe:
        raise ValueError("Expected a recipe, or an attack's file or parts, got both. Leave one out.")
    recipe = None if has_own_attack else given.recipe or "firo-black-box"
    if recipe not in (None, *_RECIPES, *ATTACK_RECIPE_NAMES):
        raise ValueError(f"Expected a recipe out of {', '.join([*_RECIPES, *ATTACK_RECIPE_NAMES])}; got {recipe!r}.")
    return CommandLineAttackArgs(**vars(parsed) | {"attack_recipe": recipe, "random_seed": given.seed})


def attack(given: argparse.Namespace) -> None:
    stock = _textattack_arguments(given)
    recipe = _RECIPES.get(stock.attack_recipe)
    options = {name: value for name in _RECIPE_OPTIONS if (value := getattr(given, name)) is not None}
    for name in options:
        if stock.attack_recipe not in _RECIPE_OPTIONS[name]:
            flag, takers = name.replace("_", "-"), " or ".join(_RECIPE_OPTIONS[name])
            raise ValueError(f"Expected --{flag} only with --recipe {takers}. Leave it out, or change the recipe.")
    if given.kinds:
        checked_kinds(given.kinds)
    if stock.interactive and recipe is FiroNER:
        raise ValueError("Expected tagged examples for firo-ner, which --interactive cannot give. Use --data FILE.")
    rows = None if given.data is None or stock.interactive else _rows(given, stock, recipe is FiroNER)

    if recipe is FiroNER and stock.model_from_huggingface:
        model = load_tagger(stock.model_from_huggingface)
    else:
        model = padding_to_longest(stock._create_model_from_args(stock))
    dataset = None if stock.interactive else _dataset(rows, model, stock, recipe is FiroNER)
    model = _as_asked(model, stock.model_from_huggingface, given)
    if recipe is None:
        built = stock._create_attack_from_args(stock, model)
    else:
        built = recipe.build(model, seed=given.seed, **options)
        built.goal_function.batch_size = stock.model_batch_size
    if recipe is FiroNER:
        stock.metrics = {F1_TITLE: EntityF1()}
    if stock.interactive:
        Attacker.attack_interactive(built)
    else:
        attacker = Attacker(built, dataset, stock)
        attacker.attack_log_manager = log_manager(stock)
        attacker.attack_dataset()
