"""The figures of an audit, and the page that shows them."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hf_firo.reporting import Bars, Curves, Report, Table

from .._region_attack import ROUNDING
from .._validation import Floats

_STATUSES = ["proven", "refuted", "undecided"]
_MOST_CURVES, _MOST_BARS = 6, 15


@dataclass(frozen=True, repr=False, eq=False)
class AuditReport(Report):
    """What `audit` found. A notebook shows it, and `save(path)` writes it as HTML, or as JSON by that suffix.

    Attributes:
        rows: For each row its `prediction`; its `status` at the radius; its smallest `change` in words, with the
            `new_prediction` there; that change's `distance`, `lower_bound` and whether it is `optimal`; its `group`.
        features: For each feature, the share of `all_rows` and of `refuted_rows` whose smallest change moves it.
        groups: For each group its `rows`, the share of each status, and the feature that is `most_changed`.
        changes: Each changed value `before` and `after`, as the words give them, by row and feature.
    """

    rows: pd.DataFrame = field(kw_only=True)
    features: pd.DataFrame = field(kw_only=True)
    groups: pd.DataFrame | None = field(kw_only=True)
    changes: pd.DataFrame = field(kw_only=True)


def build(
    name: str, radius: float, rows: pd.DataFrame, moved: pd.DataFrame, changes: pd.DataFrame, method: list[Any]
) -> AuditReport:
    """`moved` says for each row and feature whether the smallest change moves it. `method` describes the settings."""
    counts = rows.status.value_counts().reindex(_STATUSES, fill_value=0)
    verdict = (
        f"{counts.proven:,} of {len(rows):,} rows ({counts.proven / len(rows):.1%}) are proven stable within "
        f"{radius:g}. {counts.refuted:,} can be flipped, and {counts.undecided:,} are undecided."
    )
    is_refuted = (rows.status == "refuted").to_numpy()
    features = pd.DataFrame({"all_rows": moved.mean(), "refuted_rows": moved[is_refuted].mean()})
    features = features.sort_values(["refuted_rows", "all_rows"], ascending=False, kind="stable")
    end = max(2 * radius, rows.distance.quantile(0.9)) if rows.distance.notna().any() else 2 * radius
    curves = {"proven stable": _curve(rows.lower_bound, end)}
    if not np.all(rows.optimal | np.isinf(rows.lower_bound)):
        curves["not flipped"] = _curve(rows.distance.fillna(np.inf), end)
    top = features[features.all_rows > 0].head(_MOST_BARS)
    bars = {"all rows": _percents(top.all_rows), f"rows flipped within {radius:g}": _percents(top.refuted_rows)}
    sections: dict[str, list[Any]] = {
        "Stability": [Curves("Share of rows", "radius", curves, steps=True)],
        "Features that flip decisions": [Bars("Share of smallest changes that move it", list(top.index), bars)],
    }
    groups = None
    if "group" in rows:
        groups, sections["By group"] = _by_group(rows, moved[top.index], end)
    sections["The smallest change of each row"] = [_row_table(rows)]
    sections["Method"] = method
    tables = {"rows": rows, "features": features, "groups": groups}
    figures = {"radius": radius, **{status: int(count) for status, count in counts.items()}}
    figures |= {key: _records(table) for key, table in tables.items() if table is not None}
    return AuditReport(
        f"Audit of {name}", verdict, sections, figures, rows=rows, features=features, groups=groups, changes=changes
    )


def statuses(distances: Floats, lower_bounds: Floats, radius: float) -> Any:
    return np.select([lower_bounds > radius * ROUNDING, distances <= radius * ROUNDING], _STATUSES[:2], _STATUSES[2])


def _curve(reaches: pd.Series, end: float) -> list[tuple[float, float]]:
    """The percentage of `reaches` that are above each radius."""
    marks = np.unique([0.0, end, *reaches[reaches < end]])
    shares = 1 - np.searchsorted(np.sort(reaches), marks, side="right") / len(reaches)
    return list(zip(marks.tolist(), (100 * shares).tolist(), strict=True))


def _percents(shares: pd.Series) -> list[float | None]:
    return [None if np.isnan(share) else 100 * share for share in shares]


def _by_group(rows: pd.DataFrame, moved: pd.DataFrame, end: float) -> tuple[pd.DataFrame, list[Any]]:
    codes, labels = pd.factorize(rows.group, use_na_sentinel=False)
    members = sorted(((label, codes == code) for code, label in enumerate(labels)), key=lambda pair: -pair[1].sum())
    lines, by_feature = [], []
    for label, chosen in members:
        shares = moved[chosen].mean()
        statuses = [(rows.status[chosen] == status).mean() for status in _STATUSES]
        lines.append((label, int(chosen.sum()), *statuses, shares.idxmax() if shares.any() else None))
        by_feature.append([label, *map("{:.0%}".format, shares)])
    columns = ["group", "rows", *_STATUSES, "most_changed"]
    shown = [[label, count, *map("{:.1%}".format, shares)] for label, count, *shares, _ in lines]
    curves = {str(label): _curve(rows.lower_bound[chosen], end) for label, chosen in members[:_MOST_CURVES]}
    title = "Share of rows proven stable" + (", in the largest groups" if len(members) > _MOST_CURVES else "")
    return pd.DataFrame(lines, columns=columns).set_index("group"), [
        Curves(title, "radius", curves, steps=True),
        Table(columns[:-1], shown),
        "The share of each group's smallest changes that move each feature:",
        Table(["group", *moved.columns], by_feature),
    ]


def _row_table(rows: pd.DataFrame) -> Table:
    """The least stable first."""
    lines, has_groups = [], "group" in rows
    for row in rows.sort_values(["distance", "lower_bound"], kind="stable").itertuples():
        distance = f"{row.distance:.4g}" if row.optimal else f"{row.lower_bound:.4g} to {row.distance:.4g}"
        if np.isnan(row.distance):
            distance = "" if np.isinf(row.lower_bound) else f"at least {row.lower_bound:.4g}"
        outcomes = [_brief(row.prediction), row.status, row.change, _brief(row.new_prediction), distance]
        lines.append([row.Index, *([row.group] if has_groups else []), *outcomes])
    names = ["prediction", "status", "smallest change", "new prediction", "distance"]
    return Table(["row", *["group"] * has_groups, *names], lines)


def _brief(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:,.7g}" if isinstance(value, float) else str(value)


def _records(table: pd.DataFrame) -> Any:
    """JSON has no infinity, so an infinite bound becomes null."""
    labelled = table.reset_index(drop=True).assign(label=[*map(str, table.index)])
    return json.loads(labelled.to_json(orient="records", double_precision=15, default_handler=str))
