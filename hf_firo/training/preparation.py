"""Everything that is computed once before training, kept in the working folder."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm.auto import tqdm

from hf_firo._files import apply_umask
from hf_firo.engine.clusters.vocabulary import IN_WORD_LIST, VOUCHED, Vocabulary
from hf_firo.engine.features.counts import LOG_COUNT, LOG_PRIOR, Counts
from hf_firo.engine.features.lexicon import Lexicon, counts_of, named_arrays
from hf_firo.engine.text.words import SPECIAL_TOKENS
from hf_firo.model.tokenizer import FILE_NAMES
from hf_firo.training.counting import CorpusCounter, TokenStream, token_stream
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists
from hf_firo.training.tables import build_lexicon
from hf_firo.training.word_selection import choose_vocabulary

# Some rare words of the lists are hidden in each fold. They stand for right words that no list has.
_RARE_COUNT, _RARE_LOG_PRIOR, _HIDDEN_SHARE = 8, -13.5, 0.15


def lexicon_files(folder: Path) -> tuple[Path, Path]:
    return folder / FILE_NAMES["vocab_file"], folder / FILE_NAMES["tables_file"]


def _known_ids(vocabulary: Vocabulary, counts: Counts, recipe: Recipe, fold: int) -> np.ndarray:
    """The words that the vocabulary would hold without this fold, less the hidden ones."""
    uses = np.exp(counts.words[:, LOG_COUNT].astype(np.float32))
    spared = np.random.default_rng([recipe.seed, fold]).random(len(uses)) > _HIDDEN_SHARE
    if recipe.language:
        # Most words are rare in a small corpus. Hiding so many would teach that an unknown word is mostly right.
        spared |= counts.words[:, LOG_PRIOR] > _RARE_LOG_PRIOR
    listed = vocabulary.flags & (IN_WORD_LIST | VOUCHED) != 0
    known = np.where(listed, (uses > _RARE_COUNT) | spared, uses > recipe.min_count)
    known[: len(SPECIAL_TOKENS)] = False
    return np.flatnonzero(known)


def prepare(folds: Sequence[Sequence[str]], lists: Lists, recipe: Recipe, folder: Path) -> None:
    """Write the lexicon, and each fold's tokens and counts."""
    progress = tqdm(total=2 * len(folds) + 3, desc="vocabulary and counts")
    with progress, ThreadPoolExecutor(recipe.loader_workers or 1) as pool:
        vocabulary = choose_vocabulary([line for fold in folds for line in fold], lists, recipe)
        progress.update()
        streams = list(pool.map(lambda lines: token_stream(lines, vocabulary), folds))
        progress.update(len(folds))
        counter = CorpusCounter(streams, vocabulary, lists, recipe)
        progress.update()

        def save(fold: int | None) -> None:
            counts = counter.counts(without=fold)
            if fold is None:
                build_lexicon(vocabulary, counts, lists, recipe).save(*lexicon_files(folder))
            else:
                arrays = named_arrays(counts=counts, stream=streams[fold])
                save_file(
                    arrays | {"known": _known_ids(vocabulary, counts, recipe, fold)}, folder / f"fold{fold}.safetensors"
                )
            progress.update()

        list(pool.map(save, [None, *range(len(folds))]))
        apply_umask(*folder.glob("*.safetensors"))


def load_fold(folder: Path, fold: int, lexicon: Lexicon) -> tuple[Lexicon, TokenStream]:
    """The lexicon that knows nothing of a fold, and that fold's tokens."""
    path = folder / f"fold{fold}.safetensors"
    try:
        arrays = {name: np.array(array) for name, array in load_file(path).items()}
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged ({error}). Delete {folder} to start again.") from error
    return lexicon.with_counts(counts_of(arrays), arrays["known"]), TokenStream(
        arrays["stream.ids"], arrays["stream.cases"]
    )
