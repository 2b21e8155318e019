"""The `firo` command."""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from hf_firo import __version__

# Each is a module with `add_arguments` and `run`. Only the one that is asked for is imported.
_COMMANDS = {
    "audit": "report how brittle a classifier is, and whether the guard helps",
    "denoise": "repair the typos in text files, standard input, or columns of a table",
    "adapt": "teach a model the words, phrases and typos of your own text",
    "train": "train a model on text files or a data set",
    "attack": "attack a model, bare or behind the denoiser, with TextAttack",
    "certify": "prove that no typo changes a classifier's label, or find one that does",
    "harden": "fine-tune a classifier on what gets past the denoiser",
    "benchmark": "run the paper's experiments",
    "publish": "upload the built-in model and the metrics to the Hugging Face Hub",
}


def main(arguments: Sequence[str] | None = None) -> int:
    # The last collection would take a tenth of a short run, to free memory that the system frees anyway.
    atexit.register(gc.freeze)
    parser = argparse.ArgumentParser(prog="firo", description="Repair typos; train, test and publish models that do.")
    parser.add_argument("--version", action="version", version=f"hf-firo {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    arguments = sys.argv[1:] if arguments is None else arguments
    for name, summary in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name in arguments[:1]:
            command = importlib.import_module(f"{__name__}.{name}")
            subparser.description = command.__doc__
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    parsed, others = parser.parse_known_args(arguments)
    if others and arguments[0] != "attack":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    parsed.textattack_arguments = others
    try:
        parsed.run(parsed)
        sys.stdout.flush()
    except BrokenPipeError:
        pass  # The reader has all it wants, as with `| head`.
    except (OSError, ValueError, ImportError) as error:
        print(f"firo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        _drop_unwritable_output()
    return 0


def _drop_unwritable_output() -> None:
    """Or Python would try again at exit, complain, and change the status to 120."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
