"""The figures of docs/harden.md: hardened models beside the original, bare and guarded, on the same texts."""

import argparse
import json
import math
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import torch
from disguise_search import NEW_KINDS, survives_disguises

import hf_firo
from hf_firo.auditing import measuring
from hf_firo.auditing.intervals import share
from hf_firo.certification.examples import checked_answers, read_examples
from hf_firo.certification.loading import load_model
from hf_firo.certification.targets import Target
from hf_firo.hardening.settings import Settings
from hf_firo.hardening.teaching import teach
from hf_firo.noise.disguises import KINDS

TEXTS_IN_A_JOB = 4
SEARCHES = {"known_kinds": KINDS, "new_kinds": list(NEW_KINDS)}
MEASURES = [*measuring.MEASURES, *SEARCHES]
MODELS_HELP = "a model or a saved guard; guarded:MODEL and masked:MODEL put a model behind the denoiser"


@cache
def target_of(name: str) -> Target:
    guarding, _, path = name.rpartition(":")
    model = load_model(path, "cuda" if torch.cuda.is_available() else "cpu")
    if guarding:
        model = hf_firo.guard(model, noise="attack", mask=guarding == "masked")
    return Target.of(model, truncate=True)


def outcomes(measures, deadline, job) -> list[dict[str, bool]]:
    name, rows = job
    if time.time() > deadline:
        return []
    torch.set_num_threads(1)
    target, (examples, truths) = target_of(name), zip(*rows, strict=True)
    plan = measuring.Plan(measures, 1, KINDS, 0)
    found = measuring.measure([target], examples, truths.__getitem__, plan, math.inf, progress=False)
    return [
        {measure: own[number].outcomes[0] == "right" for measure, own in found.items()}
        | {search: survives_disguises(target, *row, kinds) for search, kinds in SEARCHES.items() if search in measures}
        for number, row in enumerate(rows)
    ]


def shares(rows) -> dict:
    return (
        {"texts": len(rows)} | {measure: share([row[measure] for row in rows]) for measure in rows[0]} if rows else {}
    )


def measure(arguments) -> dict:
    """The models take turns, so that each has the start of the file if the time runs out."""
    names, first = [*arguments.models, *arguments.briefly], target_of(arguments.models[0])
    examples, labels = read_examples(arguments.data, first, None, "label", "utf-8")
    rows = list(zip(examples, checked_answers(labels, len(examples), first), strict=True))
    jobs = [
        (name, rows[start : start + TEXTS_IN_A_JOB])
        for start in range(0, len(rows), TEXTS_IN_A_JOB)
        for name in (names if start < arguments.first else arguments.models)
    ]
    found = {name: [] for name in names}
    work = partial(outcomes, arguments.measures, time.time() + arguments.time_limit)
    with ProcessPoolExecutor(arguments.processes, multiprocessing.get_context("spawn")) as pool:
        for (name, _), own in zip(jobs, pool.map(work, jobs), strict=True):
            found[name] += own
    return {name: {"all": shares(own), "first": shares(own[: arguments.first])} for name, own in found.items()}


def evasions(arguments) -> dict:
    """Of the texts whose clean form the first model gives a label: the share whose noisy form still gets one."""
    figures = {}
    for path in arguments.files:
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for name in arguments.models:
            target = target_of(name)
            clean, noisy = (
                (target.scores(target.reaching([(row[side],) for row in rows])) > 0).any(1)
                for side in ("clean", "noisy")
            )
            if name == arguments.models[0]:
                flagged = clean
            figures.setdefault(path.stem, {"flagged": int(flagged.sum()), "others": int((~flagged).sum())})[name] = {
                "noisy": share(noisy[flagged].tolist()),
                "clean": share(clean[flagged].tolist()),
                "newly_flagged_clean": int(clean[~flagged].sum()),
            }
    return figures


def train_bare(arguments) -> dict:
    """What `harden` does, but with no denoiser in front of the classifier."""
    began, classifier = time.monotonic(), load_model(arguments.classifier)
    examples, _ = read_examples(arguments.data, Target.of(classifier), None, None, "utf-8")
    settings = Settings(**json.loads(arguments.settings))
    with tempfile.TemporaryDirectory() as work:
        trained, facts = teach(classifier, None, examples, None, settings, Path(work), began, progress=False)
    trained.save_pretrained(arguments.output)
    return facts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(function):
        own = commands.add_parser(function.__name__.replace("_", "-"), help=function.__doc__)
        own.set_defaults(run=function)
        return own.add_argument

    add = command(measure)
    add("data", type=Path, help="a labelled file")
    add("models", nargs="+", help=MODELS_HELP)
    add("--briefly", nargs="+", default=[], help="more models, for only the first texts")
    add("--first", type=int, default=200, help="how many those are")
    add("--measures", nargs="+", choices=MEASURES, default=MEASURES)
    add("--processes", type=int, default=1)
    add("--time-limit", type=float, default=math.inf)
    add = command(evasions)
    add("models", nargs="+", help=MODELS_HELP)
    add("--files", nargs="+", type=Path, required=True, help="JSON Lines with noisy and clean")
    add = command(train_bare)
    add("classifier")
    add("data", type=Path)
    add("output")
    add("--settings", default="{}", help="of harden, in JSON")
    parsed = parser.parse_args()
    print(json.dumps(parsed.run(parsed), indent=1))
