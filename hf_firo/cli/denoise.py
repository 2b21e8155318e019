"""Repair the typos in files or standard input, and write the text to standard output."""

import argparse
import codecs
import json
import sys
from pathlib import Path

import transformers

from hf_firo.cli.arguments import checked_device
from hf_firo.cli.files import STANDARD_INPUT, encoding_name, read_pieces, read_words
from hf_firo.engine.settings import NOISES
from hf_firo.engine.streaming import LinePart, denoise_stream
from hf_firo.pipeline.denoising import TASK
from hf_firo.pipeline.options import Options
from hf_firo.pipeline.registration import DEFAULT_MODEL


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, defaults = parser.add_argument, Options()
    add("files", nargs="*", default=[STANDARD_INPUT], metavar="FILE", help="text files; - or none for standard input")
    add("--json", action="store_true", help="write a JSON object with the corrections for each line")
    add("--model", default=DEFAULT_MODEL, help="a model folder or Hub id (default: the built-in English model)")
    add("--encoding", type=encoding_name, default="utf-8", help="of the files and the text written (default: utf-8)")
    add("--noise", choices=NOISES, default=defaults.noise, help="what kind of text this is (default: %(default)s)")
    add("--noise-rate", type=float, help="the share of words expected to be wrong (default: set by --noise)")
    add("--threshold", type=float, help="the lowest score to act on (default: 0.5, less if the noise rate is high)")
    add("--top-k", type=int, metavar="K", help="with --json, add up to K alternatives to each correction")
    add("--vocabulary", action="append", default=[], metavar="FILE", help="a file of your own words; may be repeated")
    add("--ignore", action="append", metavar="REGEX", help="leave matches within a line alone; may be repeated")
    add("--no-protect", dest="protect", action="store_false", help="correct code, markup and addresses too")
    add("--rescorer", metavar="MODEL", help="a masked language model that re-ranks doubtful words: slower, better")
    add("--device", help="where the network runs, such as cpu or cuda:0 (default: a GPU if there is one)")


def _as_json(name: str, part: LinePart) -> str:
    record = {"file": name, "line": part.number, "denoised_text": part.denoised_text, "corrections": part.corrections}
    return json.dumps(record) + "\n"


def run(arguments: argparse.Namespace) -> None:
    if arguments.top_k and not arguments.json:
        raise ValueError("--top-k adds alternatives to the corrections, which only --json shows. Add --json.")
    # A missing or undecodable file is found before anything is written. Pipes can be read only once.
    for name in arguments.files:
        if name != STANDARD_INPUT and (Path(name).is_file() or Path(name).is_dir() or not Path(name).exists()):
            for _ in read_pieces(name, arguments.encoding):
                pass
    options = {name: getattr(arguments, name) for name in Options._fields}
    options["vocabulary"] = read_words(arguments.vocabulary, arguments.encoding)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if arguments.model.startswith((".", "/", "~")) and not Path(arguments.model).is_dir():
        raise FileNotFoundError(f"Expected a model folder at {arguments.model}, found none. Check --model.")
    if arguments.device:
        checked_device(arguments.device)
    denoise = transformers.pipeline(TASK, model=arguments.model, device=arguments.device, **options)  # type: ignore[call-overload]

    encoder = codecs.getincrementalencoder("utf-8" if arguments.json else arguments.encoding.removesuffix("-sig"))()
    for name in arguments.files:
        for parts in denoise_stream(denoise.engine(), read_pieces(name, arguments.encoding)):
            lines = (_as_json(name, part) if arguments.json else part.denoised_text + part.line_end for part in parts)
            sys.stdout.buffer.write(encoder.encode("".join(lines)))
            sys.stdout.buffer.flush()
