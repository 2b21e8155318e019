"""Make a pipeline of a model's network and a changed lexicon."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from hf_firo._files import scratch_folder
from hf_firo.engine.features.counts import CAPITALISED, Counts
from hf_firo.engine.features.lexicon import Lexicon, named_arrays
from hf_firo.engine.text.words import UNKNOWN
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.pipeline.denoising import TextDenoisingPipeline
from hf_firo.training.preparation import lexicon_files
from hf_firo.training.tables import with_known_clusters


def changed(
    base: Lexicon, words: Sequence[str], flags: np.ndarray, counts: Counts, spellings: Iterable[str] = (), **tables: Any
) -> Lexicon:
    """`base` with more words and other tables. Its clusters of known words are out of date."""
    counts = counts._replace(words=counts.words.astype(np.float16))
    arrays = {**base.arrays, "flags": flags} | named_arrays(counts=counts, **tables)
    return Lexicon(words, arrays, {**base.settings, "spellings": sorted(spellings)})


def _new_rows(rows: list[int], lexicon: Lexicon) -> list[int]:
    """A new word shares the vector that most rare words of its case and ending share."""
    is_name = (lexicon.counts.words[:, CAPITALISED] > 0.5).tolist()
    groups = [
        [(name, word[-size:]) for size in (3 - name, 1)] + [(name, "")]
        for word, name in zip(lexicon.vocabulary.words, is_name, strict=True)
    ]
    sharers = Counter(rows)
    votes = Counter((group, row) for row, own in zip(rows, groups, strict=False) if sharers[row] > 1 for group in own)
    usual = {group: row for (group, row), _ in reversed(votes.most_common())}
    return [next((usual[group] for group in own if group in usual), rows[UNKNOWN]) for own in groups[len(rows) :]]


def pipeline_with(
    base: TextDenoisingPipeline, lexicon: Lexicon, only: np.ndarray | None = None
) -> TextDenoisingPipeline:
    """With `only`, it is quicker to make, and fit for texts whose known words all have one of these ids."""
    with scratch_folder() as folder:
        files = lexicon_files(folder)
        with_known_clusters(lexicon.vocabulary.words, lexicon.arrays, lexicon.settings, only).save(*files)
        config: dict[str, Any] = base.tokenizer.own_config() | {"user_words": base.user_words()}
        tokenizer = FiroTokenizer(*files, **config)
    model = copy.deepcopy(base.model)
    model.name_or_path = ""
    rows = model.embedding_rows.tolist()
    model.embedding_rows = torch.tensor(rows + _new_rows(rows, lexicon), dtype=torch.int32, device=model.device)
    model.config.vocab_size = len(lexicon.vocabulary)
    return TextDenoisingPipeline(model, tokenizer, **base.options()._asdict())
