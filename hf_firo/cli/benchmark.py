"""Run the paper's experiments. After an interruption, the same command goes on."""

import argparse
import logging
from pathlib import Path

from hf_firo._extras import import_extra
from hf_firo.cli.arguments import checked_device, toml_setting
from hf_firo.experiments.settings import EXPERIMENTS, PRESETS
from hf_firo.experiments.titles import TITLES

_SETTING_FLAGS = ("backbone", "examples", "max_words", "noise", "noise_rate", "seed")


def _moved(model: str) -> None:
    raise argparse.ArgumentTypeError(f"to test your own classifier, run: firo audit --classifier {model} FILE")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="FOLDER", help="for the JSON results, tables and plots")
    add("--preset", choices=PRESETS, default="paper", help="paper (the default) needs a GPU; small does not")
    add("--data", type=Path, metavar="FOLDER", help="instead of the Hub's data")
    add("--classifier", type=_moved, help=argparse.SUPPRESS)
    add("--experiments", nargs="+", choices=EXPERIMENTS, metavar="NAME", help=f"some of: {', '.join(EXPERIMENTS)}")
    add("--defences", nargs="+", choices=TITLES, metavar="NAME", help=f"some of: {', '.join(TITLES)}")
    add("--denoiser", metavar="MODEL", help="a model folder or Hub id (default: the built-in)")
    add("--noise", help="of the denoiser (default: attack)")
    add("--noise-rate", type=float, help="of the denoiser (default: the noise's own)")
    add("--backbone", metavar="MODEL", help="the model to fine-tune")
    add("--examples", type=int, metavar="N", help="how many to attack in each task, drawn at random; 0 for all")
    add("--max-words", "-D", type=int, metavar="D", help="the most words to edit (default: 7)")
    add("--seed", type=int)
    add("--set", type=toml_setting, action="append", default=[], metavar="KEY=VALUE", help="any other setting, in TOML")
    add("--cache", type=Path, metavar="FOLDER", help="for checkpoints (default: in Hugging Face's cache)")
    add("--device", help="such as cpu or cuda:0 (default: a GPU if there is one)")


def run(arguments: argparse.Namespace) -> None:
    given = {name: value for name in _SETTING_FLAGS if (value := getattr(arguments, name)) is not None}
    others = {name: value for one in arguments.set for name, value in one.items()}
    settings = PRESETS[arguments.preset].changed(**others | given)
    if arguments.data and arguments.data.is_file():
        raise ValueError(
            f"Expected a folder for --data, got the file {arguments.data}. To test a classifier, use firo audit."
        )
    import_extra("matplotlib", "benchmark")
    # Imported here so that the other commands do not wait for them.
    import torch
    import transformers
    from huggingface_hub import cached_assets_path

    from hf_firo import DEFAULT_MODEL
    from hf_firo.experiments.report import write_report
    from hf_firo.experiments.running import Benchmark

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("hf_firo").setLevel(logging.INFO)
    device = checked_device(arguments.device or ("cuda" if torch.cuda.is_available() else "cpu"))
    cache, model = arguments.cache or cached_assets_path("hf-firo", "benchmark"), arguments.denoiser or DEFAULT_MODEL
    arguments.output.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(
        settings, model, arguments.data, arguments.output, cache, device, arguments.defences or TITLES
    )
    if not (arguments.experiments or arguments.data):
        logging.getLogger(__name__).warning("Leaving out typo correction, whose sets are not on the Hub.")
    benchmark.run(arguments.experiments or [name for name in EXPERIMENTS if arguments.data or name != "typos"])
    print(f"The tables and plots are in {write_report(arguments.output)}")
