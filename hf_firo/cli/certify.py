"""Prove that no typo changes a classifier's label, or find one that does. Writes JSON lines."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from string import ascii_lowercase

from tqdm.auto import tqdm

from hf_firo.certification.certifying import certify_all
from hf_firo.certification.examples import checked_answers
from hf_firo.certification.proving import DEFAULT_BUDGET
from hf_firo.certification.targets import Target
from hf_firo.cli.classifiers import add_classifier_arguments, load_defended, read_file
from hf_firo.pipeline.options import whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="one text, or the two of a pair")
    add("--data", type=Path, metavar="FILE", help="a table of texts; with labels, for the certified accuracy")
    add("--examples", type=int, metavar="N", help="only the file's first N rows")
    add("--max-words", "-D", type=int, default=1, metavar="D", help="the most words to edit (default: 1)")
    add("--budget", type=int, default=DEFAULT_BUDGET, help="classifier calls for each text (default: %(default)s)")
    add("--alphabet", default=ascii_lowercase, help="the characters to insert and substitute (default: a to z)")
    add_classifier_arguments(parser, ", or none for the bare classifier")


def run(arguments: argparse.Namespace) -> None:
    if bool(arguments.texts) == bool(arguments.data) or len(arguments.texts) > 2:
        raise ValueError(
            f"Expected one text, two for a pair, or --data; got {len(arguments.texts)} texts"
            f"{' and --data' if arguments.data else ''}. Put a text between quotation marks."
        )
    count = None if arguments.examples is None else whole_number("--examples", arguments.examples, 1)
    target = Target.of(load_defended(arguments))
    examples, labels = (
        read_file(arguments.data, target, arguments) if arguments.data else ([tuple(arguments.texts)], None)
    )
    answers, examples = labels and checked_answers(labels, len(examples), target), examples[:count]

    limits = {name: getattr(arguments, name) for name in ("max_words", "budget", "alphabet")}
    certificates = tqdm(certify_all(target, examples, **limits), "texts", len(examples), disable=len(examples) == 1)
    tally: Counter[str] = Counter()
    for number, certificate in enumerate(certificates):
        record: dict[str, object] = dict(zip(("text", "text_pair"), examples[number], strict=False))
        if answers:
            record["true_label"] = target.label(answers[number])
        tqdm.write(json.dumps(record | asdict(certificate)))
        sys.stdout.flush()
        is_right = certificate.label == record.get("true_label")
        tally.update(
            {certificate.verdict: 1, "right": is_right, "safe": is_right and certificate.verdict == "certified"}
        )
        tally.update(calls=certificate.classifier_calls, brute_force=certificate.brute_force_calls)
    if arguments.data:
        right, safe = (tally[name] / len(examples) for name in ("right", "safe"))
        accuracy = f"Accuracy {right:.1%}, certified accuracy {safe:.1%}. " if answers else ""
        print(
            f"{len(examples)} texts at D = {arguments.max_words}: {tally['certified']} certified, {tally['refuted']} "
            f"refuted, {tally['unknown']} unknown. {accuracy}{tally['calls']:,} classifier calls, where brute force "
            f"takes {tally['brute_force']:,}.",
            file=sys.stderr,
        )
