"""From result rows to curves over D, each with its resamples."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hf_firo.evaluation.counts import f1, recall
from hf_firo.experiments.defences import ABLATIONS
from hf_firo.experiments.intervals import resampled_sums
from hf_firo.experiments.results import Row, unpacked
from hf_firo.experiments.systems import BLACK_BOX, CERTIFIED, INNER, PROCESSED, RAW, UNDER_INNER, WHITE_BOX, row_name
from hf_firo.experiments.titles import TITLES

Rows = Mapping[str, Row]
ATTACK_TITLES = {BLACK_BOX: "Black-box", WHITE_BOX: "White-box"}
_TEXT_TITLES = {RAW: "raw-text backbone", PROCESSED: "pre-processed backbone"}
COMPARED = ("none", "firo", "paper", "scrnn_u", "scrnn_p", "roben", "adversarial")
# These have only one backbone, and stand in every panel with it.
_ONLY_TEXT = {"none": RAW, "adversarial": RAW, "roben": PROCESSED}


class Panel(NamedTuple):
    title: str
    measure: str
    curves: dict[str, np.ndarray]  # by title: [the figure and then its resamples, D]


def mean_curve(tasks: Sequence[Rows], name: str, measure: Callable[[np.ndarray], np.ndarray] = f1) -> np.ndarray:
    """All rows of a task are resampled alike, so the difference of two curves is a paired one."""
    return np.mean([measure(resampled_sums(unpacked(rows[name]), seed)) for seed, rows in enumerate(tasks)], axis=0)


def system_row(defence: str, text: str, attack: str) -> str:
    return row_name(defence, _ONLY_TEXT.get(defence, text), attack)


def _curves(
    tasks: Sequence[Rows], names: Mapping[str, str], measure: Callable[[np.ndarray], np.ndarray] = f1
) -> dict[str, np.ndarray]:
    """Of the rows that every task has."""
    present = {title: name for title, name in names.items() if tasks and all(name in rows for rows in tasks)}
    return {title: mean_curve(tasks, name, measure) for title, name in present.items()}


def _names(defences: Sequence[str], text: str, attack: str) -> dict[str, str]:
    return {TITLES[defence]: system_row(defence, text, attack) for defence in defences}


def glue_panels(tasks: Sequence[Rows]) -> list[Panel]:
    return [
        Panel(f"{attack_title}, {text_title}", "Accuracy", _curves(tasks, _names(COMPARED, text, attack)))
        for text, text_title in _TEXT_TITLES.items()
        for attack, attack_title in ATTACK_TITLES.items()
    ]


def inner_panels(tasks: Sequence[Rows]) -> list[Panel]:
    return [
        Panel(f"Inner edits, {title}", "Accuracy", _curves(tasks, _names(UNDER_INNER, text, INNER)))
        for text, title in _TEXT_TITLES.items()
    ]


def ablation_panels(tasks: Sequence[Rows]) -> list[Panel]:
    panels = [
        Panel(
            f"{title}, {_TEXT_TITLES[RAW]}",
            "Accuracy",
            _curves(tasks, _names(["firo", "paper", *ABLATIONS], RAW, attack)),
        )
        for attack, title in ATTACK_TITLES.items()
    ]
    return [panel for panel in panels if any(TITLES[name] in panel.curves for name in ABLATIONS)]


def entity_panels(rows: Rows) -> list[Panel]:
    return [
        Panel(f"{name}, {text_title}", name, _curves([rows], _names(COMPARED, text, BLACK_BOX), measure))
        for text, text_title in _TEXT_TITLES.items()
        for name, measure in (("F1", f1), ("Recall", recall))
    ]


def defended_panel(title: str, rows: Rows) -> Panel:
    """One classifier, bare and behind our denoiser: under attack, and certified."""
    names = {TITLES["none"]: row_name("none", RAW, BLACK_BOX)}
    for attack, name in (ATTACK_TITLES | {CERTIFIED: "Certified"}).items():
        names[f"{TITLES['firo']}, {name.lower()}"] = row_name("firo", RAW, attack)
    return Panel(title, "Accuracy", _curves([rows], names))
