"""What a section of a report holds, besides paragraphs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Marked:
    """A cell whose `spans` are highlighted. They ascend, and do not overlap."""

    text: str
    spans: Sequence[tuple[int, int]]

    def __str__(self) -> str:
        return self.text

    def parts(self) -> list[str]:
        """Plain and highlighted text in turn."""
        bounds = [0, *(bound for span in self.spans for bound in span), len(self.text)]
        return [self.text[start:end] for start, end in pairwise(bounds)]


@dataclass(frozen=True)
class Table:
    """Cells are shown as `str` writes them. One of more than 20 rows scrolls."""

    columns: Sequence[object]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Bars:
    """For each of `labels`, a bar of each series. A bar is a percentage, (percentage, low, high), or None.

    A fourth number is the most that the percentage may be, where it is known only from below.
    """

    title: str
    labels: Sequence[object]
    series: Mapping[str, Sequence[float | tuple[float, ...] | None]]


@dataclass(frozen=True)
class Curves:
    """Percentages against a quantity from zero up. A series is points (x, percentage) by ascending, finite x.

    With `steps`, a value holds until the next point.
    """

    title: str
    x_label: str
    series: Mapping[str, Sequence[tuple[float, float]]]
    steps: bool = False

    def ticks(self) -> list[float]:
        """Round values of x, from zero to at least the largest."""
        largest = max((x for points in self.series.values() for x, _ in points), default=0) or 1
        power = 10.0 ** int(f"{largest / 5:e}".partition("e")[2])
        step = next(factor * power for factor in (1, 2, 5, 10) if 6 * factor * power >= largest)
        return [step * number for number in range(7) if step * (number - 1) < largest * (1 - 1e-9)]
