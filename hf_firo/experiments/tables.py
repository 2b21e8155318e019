"""Markdown tables. A figure is followed by half the width of its 95% interval."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from hf_firo.experiments.curves import COMPARED, Panel, Rows, mean_curve, system_row
from hf_firo.experiments.intervals import interval
from hf_firo.experiments.results import Row
from hf_firo.experiments.settings import GLUE_TASKS
from hf_firo.experiments.systems import CLEAN, RAW, row_name
from hf_firo.experiments.titles import TASK_TITLES, TITLES

_MEASURES = {"f1": "F1"}


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty without rows."""
    lines = [f"| {' | '.join([*cells, *[''] * (len(header) - len(cells))])} |" for cells in chain([header], rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]) if lines[1:] else ""


def _cell(bounds: Sequence[float], form: str = ".1f") -> str:
    figure, low, high = bounds
    return f"{figure:{form}} ±{(high - low) / 2:{form.lstrip('+')}}"


def _cells(curve: np.ndarray, form: str = ".1f") -> list[str]:
    return [_cell(bounds, form) for bounds in interval(curve).T]


def _by_words(corner: str, curves: Mapping[str, np.ndarray], form: str) -> str:
    levels = max((curve.shape[1] for curve in curves.values()), default=0)
    header = [corner, *(f"D = {words}" for words in range(levels))]
    return _table(header, ([title, *_cells(curve, form)] for title, curve in curves.items()))


def curve_table(panel: Panel) -> str:
    return _by_words(panel.measure, panel.curves, ".1f")


def lead_table(panel: Panel, defence: str) -> str:
    """Paired differences: the lead of `defence` over each that comes after it."""
    titles, own = list(panel.curves), TITLES[defence]
    others = titles[titles.index(own) + 1 :] if own in titles else []
    return _by_words(
        f"Lead of {own[0].lower()}{own[1:]} over",
        {title: panel.curves[own] - panel.curves[title] for title in others},
        "+.1f",
    )


def task_table(tasks: Mapping[str, Rows], attack: str, words: int) -> str:
    def cells(name: str) -> list[str]:
        return [_cells(mean_curve([rows], name))[words] if name in rows else "" for rows in tasks.values()]

    found = {defence: cells(system_row(defence, RAW, attack)) for defence in COMPARED}
    header = ["Accuracy", *(TASK_TITLES[name] for name in tasks)]
    return _table(header, ([TITLES[defence], *row] for defence, row in found.items() if any(row)))


def clean_table(tasks: Mapping[str, Rows]) -> str:
    names = [row_name(defence, RAW, CLEAN) for defence in ("none", "firo", "firo_human")]
    complete = {name: rows for name, rows in tasks.items() if all(row in rows for row in names)}
    groups = {TASK_TITLES[name]: [rows] for name, rows in complete.items()}
    if len(glue := [rows for name, rows in complete.items() if name in GLUE_TASKS]) > 1:
        groups["Mean of the GLUE tasks"] = glue

    def cells(group: list[Rows]) -> list[str]:
        bare, *defended = (mean_curve(group, name) for name in names)
        return [*_cells(bare, ".2f"), *(_cells(curve - bare, "+.2f")[0] for curve in defended)]

    header = ["Clean text", TITLES["none"], f"Change with {TITLES['firo']}", f"Change with {TITLES['firo_human']}"]
    return _table(header, ([title, *cells(group)] for title, group in groups.items()))


def _in_order(rows: Rows) -> list[tuple[str, Row]]:
    return [(title, rows[name]) for name, title in TITLES.items() if name in rows]


def figure_table(rows: Rows, form: str) -> str:
    """From rows that hold an interval for each measure."""
    measures = [name for name in next(iter(rows.values()), {}) if name != "basis"]
    header = ["", *(_MEASURES.get(name, name.replace("_", " ").capitalize()) for name in measures)]
    return _table(header, ([title, *(_cell(row[name], form) for name in measures)] for title, row in _in_order(rows)))


def training_table(report: Row) -> str:
    header = ["", "Million words seen", "Converged", "Held-out loss at half of them", "At the end"]
    rows = []
    for name, model in report["models"].items():
        losses = model["held_out_losses"]
        seen, converged = f"{model['words_seen'] / 1e6:.1f}", "yes" if model["converged"] else "no"
        halfway = losses[(len(losses) - 1) // 2]
        rows.append([TITLES.get(name, "scRNN"), seen, converged, f"{halfway:.3f}", f"{losses[-1]:.3f}"])
    return _table(header, rows)
