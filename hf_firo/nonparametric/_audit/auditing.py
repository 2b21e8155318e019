"""Attacks every row of a table, with settings that suit a table in its own units."""

from typing import Any

import numpy as np
import pandas as pd

from hf_firo.reporting import Table

from .._attack import check_fitted
from .._goal import Goal
from .._models.boosters import as_estimator
from .._models.layers import unwrap
from .._models.subject import Front, Subject
from .._region_attack import RegionBasedAttack
from .._tables.by_name import per_feature, positions
from .._tables.columns import Columns
from .._validation import Floats, check_size, stored_name
from .report import AuditReport, build, statuses
from .words import sentence, shortened, written


def audit(
    estimator: Any,
    X: Any,
    *,
    radius: float = 0.1,
    by: Any = None,
    training: Any = None,
    rise: float | None = None,
    fall: float | None = None,
    **settings: Any,
) -> AuditReport:
    """Find the smallest change of each row of `X` that changes its prediction, and report on all of them.

    Args:
        radius: A row is stable if no change up to this distance flips it.
        by: The groups to compare: the name of a column of `X`, which need not be a feature, or a value for each row.
        training: The training rows, which give the spreads and the categories. By default `X`.
        rise, fall: As in `RegionBasedAttack.attack`.
        settings: Those of `RegionBasedAttack`, with two other defaults. A number without a cost counts in standard
            deviations, and `integer` holds the columns of integers and booleans.
    """
    radius, deployed = check_size("radius", radius), as_estimator(estimator)
    check_fitted(deployed)
    if np.ndim(X) != 2 or not len(X):
        raise ValueError(f"Expected X to be a table with at least one row, got the shape {np.shape(X)}.")
    groups, (X, training) = _groups(X, by), _without_group([X, X if training is None else training], by, deployed)
    columns = Subject(deployed, training, X, settings.get("monotone", False)).columns
    kinds = np.array([dtype.kind for dtype in pd.DataFrame(X).dtypes])
    settings = {"integer": np.flatnonzero(np.isin(kinds, list("biu"))).tolist()} | settings
    is_number = kinds != "b"
    is_number[[*columns.categories]] = False
    for group in settings.get("one_hot") or []:
        is_number[positions("each group of one_hot", group, columns)] = False
    costs = per_feature("costs", settings.get("costs"), np.nan, columns)
    settings["costs"] = np.where(np.isnan(costs), 1 / np.where(is_number, _spreads(columns, training), 1), costs)

    attack = RegionBasedAttack(estimator, **settings).fit(training)._for(X)
    attack._check_radius(radius)
    is_flag = (kinds == "b") & attack._constraints.ordered
    bounds = np.where(is_flag, 0, -np.inf), np.where(is_flag, 1, np.inf)
    result = attack.attack(X, rise=rise, fall=fall, bounds=bounds)

    constraints, columns, found = attack._constraints, attack._constraints.columns, result.success
    rows, predictions, *boxes = attack._inputs(X, bounds)
    points = rows.copy()
    points[found] = columns.encode(result.points[found])
    judge = Goal(attack._subject, attack.threshold, None, rise, fall).is_met
    points = shortened(points, rows, attack._domain.confine(rows, (boxes[0], boxes[1]))[0], constraints, judge)
    moved = pd.DataFrame((points != rows) & ~np.isnan(rows), columns=columns.names)
    names = columns.names or [f"feature {column}" for column in range(columns.count)]
    before, after = (columns.frame(values).to_numpy(dtype=object, copy=True) for values in (rows, points))
    before[:, is_flag], after[:, is_flag] = rows[:, is_flag] > 0, points[:, is_flag] > 0
    words = [
        sentence([(names[at], before[row, at], after[row, at], is_number[at]) for at in np.flatnonzero(flags)])
        if found[row]
        else "No allowed change flips it."
        if np.isinf(result.lower_bounds[row])
        else "None was found."
        for row, flags in enumerate(moved.to_numpy())
    ]
    reached = columns.predict(points).astype(object)
    reached[~found] = None
    table = {"prediction": predictions, "status": statuses(result.distances, result.lower_bounds, radius)}
    table |= {"change": words, "new_prediction": reached}
    table |= {"distance": result.distances, "lower_bound": result.lower_bounds, "optimal": result.optimal}
    lines = pd.DataFrame(table | ({} if groups is None else {"group": groups}), index=pd.DataFrame(X).index)
    at = np.nonzero(moved.to_numpy())
    labels = [lines.index.to_flat_index()[at[0]], moved.columns.to_flat_index()[at[1]]]
    index = pd.MultiIndex.from_arrays(labels, names=["row", "feature"])
    changes = pd.DataFrame({"before": before[at], "after": after[at]}, index=index).infer_objects()
    method = _method(attack, names, is_number, rise, fall)
    return build(type(unwrap(estimator).model).__name__, radius, lines, moved, changes, method)


def _groups(X: Any, by: Any) -> Any:
    if by is None:
        return None
    if np.ndim(by) == 0:
        if by not in getattr(X, "columns", ()):
            raise ValueError(f"Expected by to be a column of X or a value for each row, got {by!r}.")
        return X[by].to_numpy()
    if isinstance(by, pd.Series) and isinstance(X, pd.DataFrame) and not by.index.equals(X.index):
        if not by.index.is_unique or not X.index.isin(by.index).all():
            raise ValueError("Expected by with each label of X's index once. Try by.to_numpy().")
        by = by.loc[X.index]
    if np.shape(by) != (len(X),):
        raise ValueError(f"Expected by to hold a value for each of the {len(X)} rows, got the shape {np.shape(by)}.")
    return np.asarray(by)


def _without_group(tables: list[Any], by: Any, estimator: Any) -> list[Any]:
    """The column `by` goes if the estimator was fitted without it."""
    names = getattr(Front(unwrap(estimator)), "feature_names_in_", None)
    if by is None or np.ndim(by) or names is None or stored_name(by) in map(stored_name, names):
        return tables
    return [table.drop(columns=by, errors="ignore") if hasattr(table, "columns") else table for table in tables]


def _spreads(columns: Columns, training: Any) -> Floats:
    spreads = pd.DataFrame(columns.encode(training)).std().to_numpy()
    return np.where(spreads > 0, spreads, 1.0)


def _method(attack: RegionBasedAttack, names: list[Any], is_number: Any, rise: Any, fall: Any) -> list[Any]:
    constraints = attack._constraints
    goal = "the predicted class changes"
    if amounts := [f"{verb} by {written(size)}" for verb, size in (("rises", rise), ("falls", fall)) if size]:
        goal = f"the prediction {' or '.join(amounts)}"
    elif attack.threshold is not None:
        goal = f"the {'prediction' if attack._subject.is_regressor else 'probability'} crosses {attack.threshold}"
    combined = {1: "sum", 2: "Euclidean length", np.inf: "largest"}[constraints.order]
    lines = []
    for column, name in enumerate(names):
        low, high = (side[column] for side in constraints.bounds)
        rules = ["whole numbers"] * bool(constraints.integer[column] and is_number[column])
        rules += [f"{word} {written(edge)}" for word, edge in (("from", low), ("up to", high)) if np.isfinite(edge)]
        unit = f"{1 / constraints.costs[column]:,.6g}" if is_number[column] else None
        counts = f"{unit} counts 1" if unit else f"another value counts {constraints.costs[column]:g}"
        lines.append([name, "", "fixed"] if constraints.immutable[column] else [name, counts, ", ".join(rules)])
    return [
        f"A row flips if {goal}. A distance is the {combined} of the features' changes, counted as below. "
        "Missing values stay missing. Each change shown was confirmed by the model itself. Its numbers are rounded "
        "outward, by at most 1% of the change. A row is undecided if the search could not tell in its time.",
        Table(["feature", "change", "limits"], lines),
    ]
