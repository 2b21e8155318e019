"""The model-written examples in the files beside this one. CONTRIBUTING.md describes their fields."""

import json
from pathlib import Path

import pytest

from hf_firo.engine.readers import EXACT_READERS, SCORED_READERS
from hf_firo.engine.settings import NOISES

FILES = sorted(Path(__file__).parent.glob("*.jsonl"))


def listed(value):
    return [value] if isinstance(value, str) else value


def examples():
    for file in FILES:
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            row = json.loads(line)
            for noise in NOISES if row["noise"] == "all" else listed(row["noise"]):
                fails = noise in listed(row.get("fails", []))
                marks = [pytest.mark.xfail(reason=row["kind"], strict=True)] if fails else []
                yield pytest.param(row, noise, id=f"{file.stem}:{number}-{noise}", marks=marks)


@pytest.mark.parametrize(("row", "noise"), list(examples()))
def test_example(repair, row, noise):
    assert repair(row["text"], noise=noise, **row.get("options", {})) in listed(row.get("expected", row["text"]))


def test_each_reader_has_examples():
    assert {*EXACT_READERS, *SCORED_READERS} <= {file.stem for file in FILES}
