"""Train scRNN, RobEn and the paper's FiRo with its ablations: one corpus, one vocabulary, the same batches."""

import math
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from tqdm.auto import tqdm

from hf_firo._files import staged
from hf_firo.baselines.base import TOKEN
from hf_firo.baselines.budget import Budget
from hf_firo.baselines.convergence import Learner
from hf_firo.baselines.noisy_text import NoisyText
from hf_firo.baselines.objectives import Batch, firo_loss, scrnn_loss
from hf_firo.baselines.roben import RobEn
from hf_firo.baselines.scrnn import ScRNN
from hf_firo.engine.features.counts import LOG_PRIOR
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.folder import load_lexicon
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.model.training_report import read_report, write_report
from hf_firo.training.counting import CorpusCounter, token_stream
from hf_firo.training.preparation import lexicon_files
from hf_firo.training.recipe import Recipe, load_recipe
from hf_firo.training.sources import read_lists
from hf_firo.training.tables import build_lexicon
from hf_firo.training.word_selection import choose_vocabulary

# The folder of each of the paper's models, and its context.
PAPER_MODELS = {
    "paper": "weighted",
    "no_context": "none",
    "local_attention": "local_attention",
    "global_attention": "global_attention",
}
_SCRNN_WORDS, _SCRNN_CHARACTERS = 10_000, 50
_HELD_OUT_BATCHES = 12


def _lexicon(text: NoisyText, recipe: Recipe, folder: Path) -> Lexicon:
    if not folder.exists():
        lines, lists = [line for group in text.lines for line in group], read_lists(recipe)
        vocabulary = choose_vocabulary(lines, lists, recipe)
        counts = CorpusCounter([token_stream(lines, vocabulary)], vocabulary, lists, recipe).counts()
        with staged(folder) as draft:
            draft.mkdir()
            build_lexicon(vocabulary, counts, lists, recipe).save(*lexicon_files(draft))
    return load_lexicon(*lexicon_files(folder))


def _new_scrnn(text: NoisyText, budget: Budget) -> ScRNN:
    sample = text.batch(-1, 10 * budget.round_batches * budget.batch_words).meant
    tokens = Counter(token for line in sample for token in TOKEN.findall(line))
    characters: Counter[str] = Counter()
    for token, count in tokens.items():
        characters.update(dict.fromkeys(token, count))
    words = [token for token, _ in tokens.most_common() if token.isalpha()][:_SCRNN_WORDS]
    return ScRNN(words, "".join(character for character, _ in characters.most_common(_SCRNN_CHARACTERS)))


def _converge(learners: Sequence[Learner], text: NoisyText, lexicon: Lexicon, budget: Budget) -> None:
    held_out = [Batch(text.held_out(number, budget.batch_words), lexicon, None) for number in range(_HELD_OUT_BATCHES)]
    for round_number in range(budget.max_rounds):
        active = [learner for learner in learners if learner.rounds == round_number and not learner.converged]
        if not active:
            continue
        numbers = range(round_number * budget.round_batches, (round_number + 1) * budget.round_batches)
        for number in tqdm(numbers, f"baselines, round {round_number + 1}", mininterval=10):
            batch = Batch(text.batch(number, budget.batch_words), lexicon, number)
            for learner in active:
                learner.learn(batch)
        for learner in active:
            learner.end_round(held_out)


def train_baselines(
    groups: Sequence[Sequence[Sequence[str]]], budget: Budget, folder: Path, device: torch.device, seed: int
) -> dict[str, Any]:
    """Leave the models in `folder`, and return what was measured. After a kill, the same call goes on.

    `groups` holds sources of correct lines. Each group gets an equal share of every batch.
    """
    if finished := read_report(folder):
        return finished
    text, work = NoisyText(groups, seed), folder / "partial"
    # The recipe's corpus is not read, and the paper's model has no use for n-grams.
    recipe = load_recipe("paper", corpus=["-"], word_frequencies=[*budget.word_frequencies], ngram_megabytes=0.01)
    lexicon = _lexicon(text, recipe, work / "lexicon")
    vocabulary = lexicon.vocabulary
    if not (folder / "roben").exists():
        priors = zip(vocabulary.words, lexicon.counts.words[:, LOG_PRIOR].tolist(), strict=True)
        with staged(folder / "roben") as draft:
            RobEn.fit({word: math.exp(prior) for word, prior in priors if word.isalpha()}).save_pretrained(draft)

    torch.manual_seed(seed)
    scrnn = _new_scrnn(text, budget)
    loss = partial(scrnn_loss, scrnn, {word: number for number, word in enumerate(scrnn.words)})
    learners = {"scrnn": Learner(scrnn.network.to(device), loss, budget.scrnn_learning_rate, work / "scrnn")}
    models = {}
    for name, context in PAPER_MODELS.items():
        torch.manual_seed(seed)
        own: dict[str, Any] = {"vocab_size": len(vocabulary), "embedding_size": budget.firo_width, "context": context}
        models[name] = model = FiroForTextDenoising(FiroConfig(**recipe.model | own))
        model.to(device)  # type: ignore[arg-type]
        learners[name] = Learner(model, partial(firo_loss, model), budget.firo_learning_rate, work / name)
    _converge(list(learners.values()), text, lexicon, budget)

    scrnn.save_pretrained(folder / "scrnn")
    tokenizer = FiroTokenizer(*lexicon_files(work / "lexicon"))
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    report: dict[str, Any] = {"corpus_words": [sum(line.count(" ") + 1 for line in lines) for lines in text.lines]}
    report["models"] = {
        name: {
            "words_seen": learner.rounds * budget.round_batches * budget.batch_words,
            "converged": learner.converged,
            "held_out_losses": learner.losses,
        }
        for name, learner in learners.items()
    }
    write_report(folder, report)
    shutil.rmtree(work)
    return report
