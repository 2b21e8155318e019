import doctest
from pathlib import Path

import evaluate
import pytest

from hf_firo.evaluation import metric_path

COPIES = {"predictions": [["a x c", "a x c", "a b c"], ["d"]], "references": ["a b c", "d e"]}
EDITS = {
    "sources": ["teh cta sat", "All is well here"],
    "predictions": ["the cta sat", "All is wall here"],
    "references": ["the cat sat", "All is well here"],
}
CASES = {
    "robustness": (COPIES, {"robustness": (3 / 4 + 1 / 2) / 2}),
    "fidelity": (COPIES, {"fidelity": (5 / 6 + 3 / 4) / 2}),
    "denoising": (EDITS, {"precision": 1 / 2, "recall": 1 / 2, "f1": 1 / 2, "damage": 250}),
}


@pytest.mark.parametrize("name", CASES)
def test_compute_add_batch_and_add_agree(name):
    metric, (inputs, expected) = evaluate.load(metric_path(name)), CASES[name]
    assert metric.compute(**inputs) == pytest.approx(expected)
    metric.add_batch(**{column: rows[:1] for column, rows in inputs.items()})
    last = {column: rows[1] for column, rows in inputs.items()}
    metric.add(prediction=last.pop("predictions"), reference=last.pop("references"), **last)
    assert metric.compute() == pytest.approx(expected)


def test_loads_by_its_folder_in_a_clone(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    both = evaluate.combine(["metrics/robustness", "metrics/fidelity"])
    assert both.compute(**COPIES) == pytest.approx(CASES["robustness"][1] | CASES["fidelity"][1])


@pytest.mark.parametrize("name", CASES)
def test_the_cards_example_is_true(name):
    card = Path(metric_path(name), "README.md").read_text(encoding="utf-8").replace("```", "")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(card, {}, name, None, 0))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("name", "column", "row"),
    [(name, "predictions", row) for name in ("fidelity", "robustness") for row in ("d e", None, ["d", 1], {"d": "e"})]
    + [("fidelity", "references", ["d e"]), ("denoising", "sources", 1), ("denoising", "predictions", ["a"])],
)
def test_every_row_is_checked(name, column, row):
    inputs = CASES[name][0]
    with pytest.raises(ValueError, match=rf"{column}\[1\]|position 1 of {column}"):
        evaluate.load(metric_path(name)).compute(**inputs | {column: [inputs[column][0], row]})


def test_bad_input():
    with pytest.raises(ValueError, match="Expected a metric out of"):
        metric_path("bleu")
    with pytest.raises(ValueError, match="to be a list"):
        evaluate.load(metric_path("fidelity")).compute(predictions=["flat"], references=["flat"])
