"""Attack a model, bare or behind the denoiser, with TextAttack. Other arguments go to `textattack attack`."""

import argparse
import importlib
from pathlib import Path

from hf_firo.cli.arguments import add_column_arguments
from hf_firo.engine.settings import NOISES
from hf_firo.noise.disguises import KINDS

# The file that TextAttack's own command loads recipes and samples from.
_TEXTATTACK_FILE = Path(__file__).parents[1] / "attacks" / "textattack_file.py"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Name the model with one of TextAttack's arguments, such as --model-from-huggingface NAME. "
        "`textattack attack --help` lists the others, such as --num-examples and --log-to-csv."
    )
    add = parser.add_argument
    add(
        "--recipe",
        "--attack-recipe",
        "-r",
        help="firo-black-box (the default), firo-white-box, firo-disguise, firo-exhaustive, firo-ner, or TextAttack's",
    )
    add("--max-words", "-D", type=int, metavar="D", help="the most words to edit (default: 7; firo-exhaustive: 1)")
    add("--beam-width", type=int, metavar="N", help="(default: 5; firo-exhaustive: 1)")
    add("--exhaustive", action="store_true", default=None, help="try every word and every edit: very slow")
    add("--alphabet", help="the letters to insert and substitute (default: a to z)")
    add("--kinds", nargs="+", metavar="KIND", help=f"of disguise: {', '.join(KINDS)} (default: all)")
    add("--seed", "--random-seed", type=int, default=0, help="(default: 0)")
    add(
        "--denoiser",
        metavar="MODEL",
        help="a model folder or Hub id, or none for the bare model (default: a saved guard's, or the built-in one)",
    )
    add("--noise", choices=NOISES, help="of the denoiser (default: attack)")
    add("--noise-rate", type=float, help="the share of wrong words that it expects (default: that of --noise)")
    add("--no-protect", dest="protect", action="store_false", default=None, help="also repair what looks like code")
    add("--data", metavar="FILE", help="labelled texts in CSV, TSV or JSON Lines (default: a few built-in sentences)")
    add_column_arguments(parser)
    add("--print-path", action="store_true", help="print the file to name in `textattack attack`, and stop")


def run(arguments: argparse.Namespace) -> None:
    if arguments.print_path:
        print(_TEXTATTACK_FILE)
    else:
        # Imported here so that the other commands do not need TextAttack.
        importlib.import_module("hf_firo.attacks.command_line").attack(arguments)
