"""A whole training run: from a recipe to a model folder."""

import hashlib
import json
import shutil
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, InitProcessGroupKwargs, set_seed

from hf_firo._files import apply_umask, check_unused, staged, working_folder, write_text
from hf_firo.engine.text.characters import fold
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.folder import load_lexicon
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.model.training_report import write_report
from hf_firo.pipeline.denoising import TextDenoisingPipeline
from hf_firo.training.batches import Batches
from hf_firo.training.corpus import split_corpus, without_misspelt
from hf_firo.training.fitting import fitted_priors
from hf_firo.training.held_out import evaluate
from hf_firo.training.languages import with_language
from hf_firo.training.lessons import Fold, Teacher
from hf_firo.training.loop import DivergedError, fit
from hf_firo.training.preparation import lexicon_files, load_fold, prepare
from hf_firo.training.real_typos import without_held_out
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists, read_corpus, read_lines, read_lists
from hf_firo.training.tables import embedding_rows
from hf_firo.training.warm_start import warm_start
from hf_firo.training.word_selection import known_misspellings

# The other processes wait while the first one counts the corpus.
_WAIT_LIMIT = timedelta(hours=12)
# Files that mark a working folder as a run's own, and as ready for training.
_CLAIMED, _PREPARED = "firo-run", "prepared"


def _identity(recipe: Recipe, lines: list[str], lists: Lists, processes: int) -> str:
    """A digest of all that a resumed run must share with the interrupted one."""
    settings: dict[str, Any] = asdict(recipe) | {"checkpoint_steps": 0, "loader_workers": 0, "priors": {}, "damage": {}}
    settings["batches_per_step"] += -recipe.batches_per_step % processes
    digest = hashlib.sha256(json.dumps([settings, vars(lists)], default=sorted).encode())
    for line in lines:
        digest.update(line.encode(errors="surrogatepass"))
    return digest.hexdigest()


def _read_texts(recipe: Recipe, lists: Lists) -> tuple[list[str], set[str], set[str]]:
    """All lines to learn from, those of them that are queries, and those that nobody has edited."""
    informal, queries = (read_lines(files, recipe.encoding) for files in (recipe.informal_corpus, recipe.query_corpus))
    if informal or queries:
        wrong = known_misspellings(map(fold, lists.words), lists, recipe) - lists.words
        informal, queries = without_misspelt(informal, wrong), without_misspelt(queries, wrong)
    return (
        without_held_out([*read_corpus(recipe), *informal, *queries], lists.typos),
        set(queries),
        {*informal, *queries},
    )


def _claim(output: Path, accelerator: Accelerator) -> Path:
    """Make the working folder."""
    work = working_folder(output, "firo train", _CLAIMED, _PREPARED)
    if accelerator.is_main_process and not work.exists():
        with staged(work) as draft:
            write_text(draft / _CLAIMED, "An unfinished run of `firo train`, which deletes this folder when it ends.\n")
    return work


def _save(denoise: TextDenoisingPipeline, report: dict[str, object], half: bool, work: Path, output: Path) -> None:
    """The output folder appears whole or not at all."""
    staging = work / "model"
    denoise.tokenizer.save_pretrained(staging)
    weights = denoise.model.state_dict()
    if half:
        weights = {name: value.half() if value.is_floating_point() else value for name, value in weights.items()}
    denoise.model.save_pretrained(staging, state_dict=weights)
    write_report(staging, report)
    apply_umask(*staging.iterdir())
    if output.exists():
        output.rmdir()
    staging.rename(output)
    shutil.rmtree(work)


def train(recipe: Recipe, output: Path, cpu: bool = False) -> dict[str, object] | None:
    """Train a model into the new folder `output`. The first process returns the report, the others None.

    Until it ends, the run keeps its state in `output` + ".partial", and the same call goes on from there.
    """
    output = output.resolve()
    check_unused(output)
    handlers = [DistributedDataParallelKwargs(find_unused_parameters=True), InitProcessGroupKwargs(timeout=_WAIT_LIMIT)]
    accelerator = Accelerator(cpu=cpu, kwargs_handlers=handlers)
    lists = read_lists(recipe)
    lines, queries, unedited = _read_texts(recipe, lists)
    folds, held_out = split_corpus(lines)
    if recipe.language:
        recipe, lists = with_language(recipe, lists, [line for part in folds for line in part])

    work = _claim(output, accelerator)
    marker, identity = work / _PREPARED, _identity(recipe, lines, lists, accelerator.num_processes)
    if accelerator.is_main_process and not marker.exists():
        prepare(folds, lists, recipe, work)
        write_text(marker, identity)
    accelerator.wait_for_everyone()
    if marker.read_bytes() != identity.encode():
        raise ValueError(
            f"{work} holds an unfinished run with other settings or data. Repeat that run's command to finish it, "
            "or delete the folder."
        )

    lexicon = load_lexicon(*lexicon_files(work))
    vocabulary = lexicon.vocabulary
    teacher = Teacher(lexicon, lists, recipe)
    set_seed(recipe.seed)
    config = FiroConfig(vocab_size=len(vocabulary), **recipe.model)
    model = FiroForTextDenoising(config)
    model.embedding_rows.copy_(
        torch.from_numpy(embedding_rows(vocabulary.words, lexicon.counts, config.num_embeddings))
    )
    for folder in recipe.start_from:
        warm_start(model, vocabulary.words, folder)
    parts = []
    for number, own_lines in enumerate(folds):
        own_lexicon, stream = load_fold(work, number, lexicon)
        parts.append((Fold(own_lines, [line for line in own_lines if line in queries], own_lexicon), stream))
    batches = Batches(parts, teacher, config, recipe)
    try:
        fit(model, batches, recipe, accelerator, work / "checkpoint.safetensors")
    except DivergedError:
        # Resuming would diverge again, and the folder would stand in the way of a run with other settings.
        if accelerator.is_main_process:
            shutil.rmtree(work)
        raise

    report: dict[str, object] | None = None
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        edited = [line for line in held_out if line not in unedited]
        unseen = Fold(edited, [line for line in held_out if line in queries], lexicon)
        priors = fitted_priors(model, teacher, unseen, lists.typos, recipe)
        tokenizer = FiroTokenizer(*lexicon_files(work), priors=priors)
        denoise = TextDenoisingPipeline(model=model, tokenizer=tokenizer, device=model.device)
        report = {"corpus_lines": len(lines), "vocabulary": len(vocabulary), "processes": accelerator.num_processes}
        report |= {"seed": recipe.seed, "held_out": evaluate(denoise, teacher.corrupter, held_out, recipe.seed)}
        report |= {"language": recipe.language} if recipe.language else {}
        _save(denoise, report, recipe.half_precision_weights, work, output)
    accelerator.end_training()
    return report
