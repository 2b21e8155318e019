"""Prove that no typo changes a classifier's label behind the denoiser, or find one that does. Writes JSON lines."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from string import ascii_lowercase

import transformers
from tqdm.auto import tqdm

from hf_firo.certification.certifying import DEFAULT_BUDGET, certify, checked_example
from hf_firo.cli.arguments import add_column_arguments, checked_device, load_classifier, read_examples
from hf_firo.cli.files import read_words
from hf_firo.data.labelled_files import Example
from hf_firo.engine.settings import NOISES
from hf_firo.guarding.guards import guard
from hf_firo.pipeline.options import whole_number
from hf_firo.pipeline.registration import DEFAULT_MODEL

_ATTACKED_RATE = 0.3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="one text, or the two of a pair")
    add("--classifier", required=True, metavar="MODEL", help="a fine-tuned text classifier: a folder or Hub id")
    add("--data", type=Path, metavar="FILE", help="labelled texts in CSV or JSON Lines, for the certified accuracy")
    add_column_arguments(parser)
    add("--examples", type=int, metavar="N", help="only the file's first N rows")
    add("--max-words", "-D", type=int, default=1, metavar="D", help="the most words to edit (default: 1)")
    add("--budget", type=int, default=DEFAULT_BUDGET, help="classifier calls for each text (default: %(default)s)")
    add("--alphabet", default=ascii_lowercase, help="the characters to insert and substitute (default: a to z)")
    add("--denoiser", default=DEFAULT_MODEL, metavar="MODEL", help="a model folder or Hub id (default: the built-in)")
    add("--noise", choices=NOISES, help="the kind of text that the denoiser expects (default: human)")
    add("--noise-rate", type=float, help=f"of the denoiser (default: that of --noise, else {_ATTACKED_RATE})")
    add("--threshold", type=float, help="of the denoiser")
    add("--vocabulary", action="append", default=[], metavar="FILE", help="a file of your own words; may be repeated")
    add("--no-protect", dest="protect", action="store_false", help="the denoiser also repairs what looks like code")
    add("--device", help="of the classifier, such as cpu or cuda:0 (default: a GPU if there is one)")


def run(arguments: argparse.Namespace) -> None:
    if bool(arguments.texts) == bool(arguments.data) or len(arguments.texts) > 2:
        raise ValueError(
            f"Expected one text, two for a pair, or --data; got {len(arguments.texts)} texts"
            f"{' and --data' if arguments.data else ''}. Put a text between quotation marks."
        )
    count = None if arguments.examples is None else whole_number("--examples", arguments.examples, 1)
    transformers.logging.disable_progress_bar()
    classifier = load_classifier(arguments.classifier, checked_device(arguments.device) if arguments.device else None)
    examples = (
        read_examples(arguments, classifier)[:count] if arguments.data else [Example(tuple(arguments.texts), None)]
    )
    for example in examples:
        checked_example(classifier, example.texts)
    vocabulary = read_words(arguments.vocabulary, arguments.encoding)
    options = {name: getattr(arguments, name) for name in ("noise", "noise_rate", "threshold", "protect")}
    if arguments.noise is None and arguments.noise_rate is None:
        options["noise_rate"] = _ATTACKED_RATE
    guarded = guard(classifier, model=arguments.denoiser, vocabulary=vocabulary, device="cpu", **options)

    limits = {name: getattr(arguments, name) for name in ("max_words", "budget", "alphabet")}
    tally: Counter[str] = Counter()
    for texts, label in tqdm(examples, "texts", disable=len(examples) == 1):
        record: dict[str, object] = dict(zip(("text", "text_pair"), texts, strict=False))
        if label is not None:
            record["true_label"] = classifier.model.config.id2label[label]
        certificate = certify(guarded, *texts, **limits)
        tqdm.write(json.dumps(record | asdict(certificate)))
        sys.stdout.flush()
        is_right = certificate.label == record.get("true_label")
        tally.update(
            {certificate.verdict: 1, "right": is_right, "safe": is_right and certificate.verdict == "certified"}
        )
        tally.update(calls=certificate.classifier_calls, brute_force=certificate.brute_force_calls)
    if arguments.data:
        print(
            f"{len(examples)} texts at D = {arguments.max_words}: {tally['certified']} certified, {tally['refuted']} "
            f"refuted, {tally['unknown']} unknown. Accuracy {tally['right'] / len(examples):.1%}, certified accuracy "
            f"{tally['safe'] / len(examples):.1%}. {tally['calls']:,} classifier calls, where brute force takes "
            f"{tally['brute_force']:,}.",
            file=sys.stderr,
        )
