"""Measure how brittle a classifier is, and whether the guard helps. Writes an HTML page, and its figures as JSON."""

import argparse
import tempfile
from pathlib import Path

from hf_firo.auditing.auditing import audit
from hf_firo.auditing.comparing import DEFAULT_TIME_LIMIT
from hf_firo.auditing.measuring import MEASURES
from hf_firo.certification.targets import Target
from hf_firo.cli.classifiers import add_classifier_arguments, load_defended, read_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="FILE", help="a table of texts, with or without labels, or a .txt file of lines")
    add("--output", "-o", type=Path, default=Path("audit.html"), metavar="PAGE", help="(default: audit.html)")
    add("--time-limit", type=float, default=DEFAULT_TIME_LIMIT, metavar="SECONDS", help="or inf (default: %(default)s)")
    add("--measures", nargs="+", choices=MEASURES, default=MEASURES, help="(default: all)")
    add("--max-words", "-D", type=int, default=1, metavar="D", help="for firo-exhaustive (default: 1)")
    add("--kinds", nargs="+", default="all", metavar="KIND", help="of disguise, as for firo attack (default: all)")
    add("--seed", type=int, default=0, help="(default: 0)")
    add_classifier_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    page: Path = arguments.output
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise ValueError(f"Expected --output to name an HTML file, such as audit.html, got {page}.")
    figures = page.with_suffix(".json")
    if arguments.data.resolve() in (page.resolve(), figures.resolve()):
        raise ValueError(f"Expected --output to leave {arguments.data} alone, but it would be replaced. Name another.")
    if arguments.denoiser == "none":
        raise ValueError("Expected a denoiser to compare the bare classifier with, got none. Leave out --denoiser.")
    # A folder that cannot be written to is found out before the minutes of work.
    page.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=page.parent).close()
    guarded = load_defended(arguments)
    texts, labels = read_file(arguments.data, Target.of(guarded), arguments)
    options = {name: getattr(arguments, name) for name in ("time_limit", "measures", "max_words", "kinds", "seed")}
    report = audit(guarded, texts, labels, name=arguments.classifier, data=arguments.data.name, **options)
    report.save(page)
    report.save(figures)
    print(f"{report}\n\nThe report is in {page}, and its figures are in {figures}.")
