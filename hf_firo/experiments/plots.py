"""Curves over D, with their 95% intervals."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from hf_firo._files import staged
from hf_firo.experiments.curves import Panel
from hf_firo.experiments.intervals import interval
from hf_firo.experiments.titles import TITLES

_MARKERS = "osD^v<>PX*"


def plot(panels: Sequence[Panel], path: Path) -> None:
    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    figure = Figure((5.5 * columns, 3.8 * rows + 0.7), dpi=100, layout="constrained")
    # A defence has one look in all plots.
    known = [title for name, title in TITLES.items() if name != "firo_human"]
    lines = {}
    for axes, panel in zip(figure.subplots(rows, columns, sharey=True, squeeze=False).flat, panels, strict=False):
        for place, (title, curve) in enumerate(panel.curves.items()):
            look, (middle, low, high) = known.index(title) if title in known else place, interval(curve)
            [lines[title]] = axes.plot(middle, color=f"C{look}", marker=_MARKERS[look], markersize=4)
            axes.fill_between(range(len(middle)), low, high, color=f"C{look}", alpha=0.08, linewidth=0)
        axes.set(title=panel.title, xlabel="Words edited (D)", ylabel=f"{panel.measure} (%)")
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=2 * columns, frameon=False)
    with staged(path) as draft:
        figure.savefig(draft)
