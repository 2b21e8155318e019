"""The `firo` command."""

import argparse
import os
import sys
from collections.abc import Sequence

from hf_firo import __version__
from hf_firo.cli import adapt, attack, benchmark, certify, denoise, publish, train


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="firo", description="Repair typos; train, test and publish models that do.")
    parser.add_argument("--version", action="version", version=f"hf-firo {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (denoise, adapt, train, attack, certify, benchmark, publish):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    parsed, others = parser.parse_known_args(arguments)
    if others and parsed.run is not attack.run:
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
