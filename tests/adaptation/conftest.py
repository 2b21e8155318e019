import csv
from pathlib import Path
from random import Random

import pytest

import hf_firo

PARTS = [
    ["Please check", "We replaced", "The team cleaned", "You should test", "They will ship", "I cannot find"],
    ["the zorbulator", "the quenthrix", "a new glimvane", "the SkyDrax", "the old engine", "every door"],
    ["before the morning", "after the storm", "in the north building", "at the station", "with great care"],
    ["today.", "again.", "this week.", "next month.", "as usual.", "if possible."],
]


@pytest.fixture(scope="session")
def small_model():
    """English, of format 1, and quick to adapt."""
    return Path(__file__).parents[1] / "golden" / "format_1"


@pytest.fixture(scope="session")
def tickets():
    random = Random(0)
    lines = [" ".join(map(random.choice, PARTS)) for _ in range(1200)]
    # One use in ten is misspelt in the same way.
    lines = [line.replace("zorbulator", "zorbulater") if random.random() < 0.1 else line for line in lines]
    private = ["Mail vexmorrow@plinthco.org or call 5550199, order kx4471z."] * 10
    return [*lines, *private, "We met Thessaly Okonbury.", "Ask Okonbury.", *["We asked Brennicott again."] * 4]


@pytest.fixture(scope="session")
def adapt(small_model, tmp_path_factory):
    def run(texts, **options):
        return hf_firo.adapt(texts, tmp_path_factory.mktemp("adapted"), **{"model": small_model} | options)

    return run


@pytest.fixture(scope="session")
def adapted(adapt, tickets):
    return adapt(iter(tickets))


@pytest.fixture(scope="session")
def verdicts():
    def read(denoise):
        with Path(denoise.model.name_or_path, "words.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["word"]: (row["kind"], row["correction"]) for row in csv.DictReader(file)}

    return read
