"""Run the paper's experiments, or attack your own classifier. After an interruption, the same command goes on."""

import argparse
import logging
from pathlib import Path

import torch
import transformers
from huggingface_hub import cached_assets_path

from hf_firo._extras import import_extra
from hf_firo.cli.arguments import add_column_arguments, checked_device, load_classifier, read_examples, toml_setting
from hf_firo.engine.settings import NOISES
from hf_firo.experiments.settings import EXPERIMENTS, PRESETS
from hf_firo.experiments.titles import TITLES
from hf_firo.pipeline.registration import DEFAULT_MODEL

_SETTING_FLAGS = ("backbone", "examples", "max_words", "noise", "noise_rate", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="FOLDER", help="for the JSON results, tables and plots")
    add("--preset", choices=PRESETS, help="paper (the default) needs a GPU; small (the default with --classifier) not")
    add("--data", type=Path, help="a folder instead of the Hub's data; with --classifier, a CSV or JSON Lines file")
    add("--classifier", metavar="MODEL", help="attack this fine-tuned classifier, bare and behind the denoiser")
    add_column_arguments(parser)
    add("--experiments", nargs="+", choices=EXPERIMENTS, metavar="NAME", help=f"some of: {', '.join(EXPERIMENTS)}")
    add("--defences", nargs="+", choices=TITLES, metavar="NAME", help=f"some of: {', '.join(TITLES)}")
    add("--denoiser", default=DEFAULT_MODEL, metavar="MODEL", help="a model folder or Hub id (default: the built-in)")
    add("--noise", choices=NOISES, help="of the denoiser (default: human)")
    add("--noise-rate", type=float, help="of the denoiser (default: 0.3)")
    add("--backbone", metavar="MODEL", help="the model to fine-tune")
    add("--examples", type=int, metavar="N", help="how many to attack in each task, drawn at random; 0 for all")
    add("--max-words", "-D", type=int, metavar="D", help="the most words to edit (default: 7)")
    add("--seed", type=int)
    add("--set", type=toml_setting, action="append", default=[], metavar="KEY=VALUE", help="any other setting, in TOML")
    add("--cache", type=Path, metavar="FOLDER", help="for checkpoints (default: in Hugging Face's cache)")
    add("--device", help="such as cpu or cuda:0 (default: a GPU if there is one)")


def _log_progress() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("hf_firo").setLevel(logging.INFO)


def run(arguments: argparse.Namespace) -> None:
    settings = PRESETS[arguments.preset or ("small" if arguments.classifier else "paper")]
    given = {name: value for name in _SETTING_FLAGS if (value := getattr(arguments, name)) is not None}
    settings = settings.changed(**{name: value for one in arguments.set for name, value in one.items()} | given)
    if arguments.classifier and (
        not arguments.data or arguments.experiments or arguments.defences or arguments.backbone
    ):
        raise ValueError("Expected --classifier with --data FILE, and without --experiments, --defences or --backbone.")
    if not arguments.classifier and arguments.data and arguments.data.is_file():
        raise ValueError(
            f"Expected a folder for --data, got the file {arguments.data}. To attack on it, add --classifier."
        )
    import_extra("matplotlib", "benchmark")
    # Imported here so that the other commands do not wait for them.
    from hf_firo.experiments.report import write_report
    from hf_firo.experiments.running import Benchmark

    _log_progress()
    device = checked_device(arguments.device or ("cuda" if torch.cuda.is_available() else "cpu"))
    cache = arguments.cache or cached_assets_path("hf-firo", "benchmark")
    arguments.output.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(
        settings, arguments.denoiser, arguments.data, arguments.output, cache, device, arguments.defences or TITLES
    )
    if arguments.classifier:
        classifier = load_classifier(arguments.classifier, device)
        benchmark.run_own(classifier.model, classifier.tokenizer, read_examples(arguments, classifier))
    else:
        if not (arguments.experiments or arguments.data):
            logging.getLogger(__name__).warning("Leaving out typo correction, whose sets are not on the Hub.")
        benchmark.run(arguments.experiments or [name for name in EXPERIMENTS if arguments.data or name != "typos"])
    report = write_report(arguments.output)
    print(report.read_text(encoding="utf-8") if arguments.classifier else f"The tables and plots are in {report}")
