"""Accuracy of a classifier under attack, bare and behind the denoiser. docs/attacks.md has the figures.

It runs the real recipes. The classifier's answers are kept on disk by text, so a run that was stopped, or one with
another denoiser, pays only for the texts that the classifier has not seen.
"""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from textattack import Attack
from textattack.attack_recipes import DeepWordBugGao2018, Pruthi2019
from textattack.attack_results import AttackResult, FailedAttackResult, SuccessfulAttackResult
from textattack.models.wrappers import ModelWrapper
from textattack.shared.utils import set_seed
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_firo import DEFAULT_MODEL, load_guarded
from hf_firo.attacks import DefendedModelWrapper, FiroBlackBox, FiroDisguise, FiroWhiteBox, read_examples
from hf_firo.experiments.backbones import Classifier
from hf_firo.hardening.hardware import quickest_precision
from hf_firo.hardening.workspace import weights_digest

OUR_RECIPES = {"black-box": FiroBlackBox, "white-box": FiroWhiteBox, "disguise": FiroDisguise}
STOCK_RECIPES = {"deepwordbug": DeepWordBugGao2018, "pruthi": Pruthi2019}
# The last is the denoiser with protect=False.
DEFENCES, SAVED = ["none", "firo", "firo-no-protect"], "saved"


class CachedClassifier(ModelWrapper):
    """The classifier of `firo benchmark`, with its cache, as a TextAttack model."""

    def __init__(self, name: str, cache: Path) -> None:
        self.model = AutoModelForSequenceClassification.from_pretrained(name)
        answers = cache.with_stem(f"{cache.stem}-{weights_digest(self.model)}")
        precision = quickest_precision(self.model.device)
        self._classifier = Classifier(self.model, AutoTokenizer.from_pretrained(name), answers, precision)

    def __call__(self, texts: Sequence[str | tuple[str, ...]]) -> np.ndarray:
        return np.concatenate(self._classifier.logits([(text,) if isinstance(text, str) else text for text in texts]))


def run(attack: Attack, examples: Sequence[Any], seed: int, title: str) -> list[AttackResult]:
    results = []
    for number, (example, label) in enumerate(tqdm(examples, title, mininterval=30)):
        # TextAttack's recipes draw from the global generator. This keeps an example's draws apart from the others'.
        set_seed(seed + number)
        results.append(attack.attack(example, label))
    return results


def words_changed(result: AttackResult) -> int:
    return len(result.perturbed_result.attacked_text.attack_attrs["modified_indices"])


def accuracy(results: Sequence[AttackResult], max_words: float) -> float:
    """Per cent of the examples that are right on clean text and that no attack on up to `max_words` words broke."""
    survivors = sum(
        isinstance(result, FailedAttackResult)
        or (isinstance(result, SuccessfulAttackResult) and words_changed(result) > max_words)
        for result in results
    )
    return round(100 * survivors / len(results), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", help="a labelled file, such as SST-2's validation set")
    add("--examples", type=int, default=200, help="how many, from the start of the file")
    add("--recipes", nargs="+", choices=[*OUR_RECIPES, *STOCK_RECIPES], default=[*OUR_RECIPES, *STOCK_RECIPES])
    add("--defences", nargs="+", choices=[*DEFENCES, SAVED], default=DEFENCES, help="saved: --model's own guard")
    add("--model", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    add("--denoiser", default=DEFAULT_MODEL)
    add("--noise", default="attack")
    add("--noise-rate", type=float)
    add("--kinds", nargs="+", help="of disguise")
    add("--max-words", type=int, default=7)
    add("--seed", type=int, default=0)
    add("--cache", type=Path, default=Path("build/attacks.sqlite"), help="a digest of the model is appended")
    add("--successes", type=Path, help="append the texts that broke the model to this file, as JSON lines")
    given = parser.parse_args()

    models = {"none": CachedClassifier(given.model, given.cache)}
    examples = read_examples(given.data, models["none"].model.config.id2label)[: given.examples]
    denoiser = pipeline("text-denoising", model=given.denoiser, noise=given.noise, noise_rate=given.noise_rate)
    models["firo"] = DefendedModelWrapper(models["none"], denoiser)
    models["firo-no-protect"] = DefendedModelWrapper(models["none"], partial(denoiser, protect=False))
    if SAVED in given.defences:
        models[SAVED] = DefendedModelWrapper(models["none"], load_guarded(given.model))
    for recipe in given.recipes:
        for defence in given.defences:
            if recipe in OUR_RECIPES:
                options = {"kinds": given.kinds} if recipe == "disguise" and given.kinds else {}
                options |= {"max_words": given.max_words, "seed": given.seed}
                attack = OUR_RECIPES[recipe].build(models[defence], **options)
            else:
                attack = STOCK_RECIPES[recipe].build(models[defence])
            results = run(attack, examples, given.seed, f"{recipe}, defence {defence}")
            row = {"recipe": recipe, "defence": defence}
            figures: dict[str, Any] = {"examples": len(results), "clean": accuracy(results, 0)}
            figures["attacked"] = accuracy(results, float("inf"))
            if recipe in OUR_RECIPES:
                figures["by_words"] = [accuracy(results, words) for words in range(1, given.max_words + 1)]
            print(json.dumps(row | figures), flush=True)
            if given.successes:
                with given.successes.open("a", encoding="utf-8") as file:
                    for result in results:
                        if isinstance(result, SuccessfulAttackResult):
                            texts = {"clean": result.original_text(), "attacked": result.perturbed_text()}
                            texts["repaired"] = denoiser([texts["attacked"]])[0]["denoised_text"]
                            print(json.dumps(row | texts), file=file)


if __name__ == "__main__":
    main()
