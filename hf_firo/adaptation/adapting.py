"""A whole adaptation: from texts to a model folder."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import transformers

from hf_firo import DEFAULT_MODEL, TASK
from hf_firo._files import check_unused, staged
from hf_firo.adaptation.corpus import Corpus
from hf_firo.adaptation.held_out import MIN_CASES, Trial
from hf_firo.adaptation.learning import learn
from hf_firo.adaptation.rebuilding import pipeline_with
from hf_firo.adaptation.sources import file_pairs
from hf_firo.adaptation.word_table import FILE_NAME, TYPO, WORD, Entry, read_table, skipped_words, write_table
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.page import tokenize
from hf_firo.engine.text.characters import fold
from hf_firo.pipeline.denoising import TextDenoisingPipeline
from hf_firo.pipeline.inputs import checked_texts, is_stream
from hf_firo.pipeline.options import whole_number

MIN_COUNT = 3


def _load(model: str | os.PathLike[str], reviewed: Any) -> TextDenoisingPipeline:
    name = os.fspath(model)
    if name.startswith((".", "/", "~")) and not Path(name).is_dir():
        raise FileNotFoundError(f"Expected a model folder at {name}, found none. Check the path.")
    return transformers.pipeline(TASK, model=name, device="cpu", reviewed=reviewed)  # type: ignore[call-overload]


def _held_out_figures(
    base: TextDenoisingPipeline, lexicon: Lexicon, corpus: Corpus, table: Mapping[str, Entry], min_count: int
) -> dict[str, dict[str, float]]:
    """From a trial run without the held-out texts. The model that is saved has seen them."""
    held_out = corpus.held_out.texts
    if len(held_out) < MIN_CASES:
        return {}
    adapted, entries = learn(lexicon, corpus, table, min_count, without=held_out)
    pairs = list({clean: (noisy, clean) for noisy, clean in corpus.read_pairs() if clean in held_out}.values())
    new_words = {fold(entry.word) for entry in entries if entry.kind == WORD}
    trial = Trial(sorted(held_out), pairs, new_words, lexicon.vocabulary.alphabet)
    denoise = pipeline_with(base, adapted, only=tokenize(adapted, trial.inputs()).tokens.ids)
    return {"before": trial.figures(base), "after": trial.figures(denoise)}


def adapt(
    texts: Iterable[str],
    output: str | os.PathLike[str],
    *,
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    pairs: Iterable[tuple[str, str] | Mapping[str, str]] | str | os.PathLike[str] | None = None,
    words: str | os.PathLike[str] | None = None,
    reviewed: str | os.PathLike[str] | None = None,
    min_count: int = MIN_COUNT,
    progress: bool = True,
) -> TextDenoisingPipeline:
    """Teach a model the words, phrases and typos of `texts`, save it in the new folder `output`, and return it.

    Args:
        texts: Any iterable of strings, which is read once. They may hold typos.
        output: A new or empty folder. It gets the model, and `words.csv` with what was learned.
        model: The folder or Hub id of the model to start from.
        pairs: Texts as they were written and as they were meant: `(noisy, clean)`, rows with those two keys, or the
            path of a table with those two columns.
        words: A corrected copy of `words.csv`, whose verdicts are taken as they stand.
        reviewed: A marked review file. Its verdicts are saved with the model, as are those of `model`.
        min_count: A word that fewer texts use does not enter the model.
        progress: Whether to show progress bars.
    """
    if isinstance(texts, str | os.PathLike):
        raise TypeError(f"Expected many texts, got {texts!r:.60}. Give a list, a column, or an open file.")
    is_stream(texts)
    min_count, output = whole_number("min_count", min_count, 1), Path(output).resolve()
    check_unused(output)
    base = _load(model, reviewed)
    if not base.model.config.use_features:
        raise ValueError(f"Expected a model that reads word counts, but {model} has use_features=false. Train anew.")
    lexicon = base.tokenizer.plain_lexicon
    table = skipped_words(Path(model), lexicon.vocabulary)
    table |= {} if words is None else read_table(Path(words), lexicon.vocabulary)

    output.parent.mkdir(parents=True, exist_ok=True)
    # The file has no name, so even a kill leaves none of the user's text behind. The system's /tmp may be in memory.
    with tempfile.TemporaryFile("w+", encoding="ascii", dir=output.parent) as file:
        corpus = Corpus(file, progress)
        if pairs is not None:
            corpus.add_pairs(file_pairs([Path(pairs)], "utf-8") if isinstance(pairs, str | os.PathLike) else pairs)
        corpus.add_texts(checked_texts(texts))
        if not corpus.words:
            raise ValueError("Expected text to adapt to, got none. Check the files and the column.")
        if corpus.texts < min(min_count, corpus.pieces):
            warnings.warn(
                f"A word is learned if {min_count} texts use it, and there are only {corpus.texts}. "
                "Give each sentence or paragraph as a text of its own, on a line of its own.",
                stacklevel=2,
            )
        figures = _held_out_figures(base, lexicon, corpus, table, min_count)
        adapted, entries = learn(lexicon, corpus, table, min_count)

    kinds = [entry.kind for entry in entries]
    facts: dict[str, Any] = {"corpus_words": corpus.words, "pairs": corpus.pairs, "min_count": min_count}
    facts |= {"words": kinds.count(WORD), "typos": kinds.count(TYPO), "held_out": figures}
    report = base.training_report()
    denoise = pipeline_with(base, adapted)
    denoise.model.training_report = report | {"adaptations": [*report.get("adaptations", []), facts]}
    check_unused(output)
    with staged(output) as draft:
        denoise.save_pretrained(draft)
        write_table(draft / FILE_NAME, entries)
    denoise.model.name_or_path = str(output)
    return denoise
