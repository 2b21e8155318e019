"""Upload the built-in model and the three metric Spaces to an account on the Hugging Face Hub."""

import argparse

from huggingface_hub import get_token

from hf_firo.hub import publish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("account", help="your user name or organisation")
    add("--private", action="store_true", default=None, help="make new repositories private")
    add("--replace-card", action="store_true", help="overwrite a model card that has been edited")
    add("--dry-run", metavar="FOLDER", help="write the repositories into this new folder, and upload nothing")


def run(arguments: argparse.Namespace) -> None:
    if arguments.dry_run is None and get_token() is None:
        raise ValueError("Expected a Hub token that may write, but found none. Run `hf auth login`, or set HF_TOKEN.")
    options = {name: getattr(arguments, name) for name in ("private", "replace_card", "dry_run")}
    try:
        print(*publish(arguments.account, **options), sep="\n")
    except Exception as error:
        # The Hub's client uses requests, httpx or httpx2 by its version, and only the first raises an OSError.
        if not type(error).__module__.startswith("httpx"):
            raise
        raise ConnectionError(f"Cannot reach the Hub ({error}). Check the connection, and run this again.") from error
