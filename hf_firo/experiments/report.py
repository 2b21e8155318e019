"""The tables and plots of all the result files in a folder."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hf_firo._files import write_text
from hf_firo.experiments.curves import (
    ATTACK_TITLES,
    Panel,
    Rows,
    ablation_panels,
    defended_panel,
    entity_panels,
    glue_panels,
    inner_panels,
)
from hf_firo.experiments.plots import plot
from hf_firo.experiments.results import read_result
from hf_firo.experiments.settings import EXPERIMENTS, GLUE_TASKS, NER_TASK, OWN
from hf_firo.experiments.systems import BLACK_BOX, CERTIFIED, RAW, row_name
from hf_firo.experiments.tables import clean_table, curve_table, figure_table, lead_table, task_table, training_table
from hf_firo.experiments.titles import TASK_TITLES

REPORT_FILE = "tables.md"
_INTRODUCTION = """# Benchmark results

`firo benchmark` writes this page from the JSON files beside it. After each figure stands half the width of its 95%
interval, by the bootstrap over examples. Leads and changes are paired differences, in points."""


def _section(heading: str, *blocks: str) -> str:
    """Empty if its blocks are."""
    return "\n\n".join(filter(None, [heading, *blocks])) if any(blocks) else ""


def _panels(panels: Sequence[Panel], picture: Path, leaders: Sequence[str] = ("firo", "paper")) -> Iterator[str]:
    if panels := [panel for panel in panels if panel.curves]:
        plot(panels, picture)
        yield f"![The curves of the tables below]({picture.name})"
    for panel in panels:
        yield _section(f"### {panel.title}", curve_table(panel), *(lead_table(panel, name) for name in leaders))


def _glue(tasks: Mapping[str, Rows], folder: Path) -> Iterator[str]:
    names = ", ".join(TASK_TITLES[name] for name in tasks)
    yield _section(f"## GLUE: the mean of {names}", *_panels(glue_panels([*tasks.values()]), folder / "glue.png"))
    yield _section(
        "## GLUE by task, with the raw-text backbone",
        _section("### Without attack", task_table(tasks, BLACK_BOX, 0)),
        *(
            _section(f"### {title}, at the highest D", task_table(tasks, name, -1))
            for name, title in ATTACK_TITLES.items()
        ),
    )
    yield _section(
        f"## White-box attack that spares first and last letters: the mean of {names}",
        *_panels(inner_panels([*tasks.values()]), folder / "inner.png"),
    )
    panels = ablation_panels([*tasks.values()])
    yield _section(f"## Ablations: the mean of {names}", *_panels(panels, folder / "ablations.png", ["paper"]))


def _certified(rows: Rows) -> str:
    if not (row := rows.get(row_name("firo", RAW, CERTIFIED))):
        return ""
    return (
        f"{row['unknown']} of the {len(row['levels_survived'])} verdicts are unknown, which counts as a failure. It "
        f"took {row['classifier_calls']:,} classifier calls, where brute force takes {row['brute_force_calls']:,}."
    )


def _provenance(results: Mapping[str, Rows]) -> Iterator[str]:
    """Rows outlive the model and the settings that made them, so the page says which those were."""
    measured: dict[str, dict[str, None]] = {}
    mixed = []
    for experiment, rows in results.items():
        for row in (row for name, row in rows.items() if name.split("/")[0] == "firo"):
            basis = row["basis"][0] if isinstance(row["basis"], list) else row["basis"]
            named = ", ".join(f"`{name}={json.dumps(value)}`" for name, value in basis.items() if value is not None)
            measured.setdefault(named, {})[experiment] = None
        shared = (row for name, row in rows.items() if f"/{RAW}/" in name and not name.startswith("adversarial"))
        if len({row.get("backbone") for row in shared if "classifier_calls" not in row}) > 1:
            mixed.append(experiment)
    if mixed:
        names = ", ".join(mixed)
        yield f"The rows of {names} rest on different fine-tunings of the backbone, so compare them with care."
    for named, experiments in measured.items():
        yield f"The rows of hf-firo in {', '.join(experiments)} were measured with {named}."


def _sections(results: Mapping[str, Rows], folder: Path) -> Iterator[str]:
    yield from _provenance(results)
    if own := results.get(OWN):
        panel = defended_panel(TASK_TITLES[OWN], own)
        yield _section("## Under attack", *_panels([panel], folder / "own.png", []), _certified(own))
    yield from _glue({name: results[name] for name in GLUE_TASKS if name in results}, folder)
    yield _section(
        "## Certified accuracy, beside accuracy under attack",
        *(
            _section(f"### {TASK_TITLES[name]}", curve_table(defended_panel("", results[name])), note)
            for name in GLUE_TASKS
            if (note := _certified(results.get(name, {})))
        ),
    )
    entities = entity_panels(results.get(NER_TASK, {}))
    yield _section("## CoNLL-2003 under black-box attack", *_panels(entities, folder / f"{NER_TASK}.png"))
    yield _section("## The cost on clean text, with the raw-text backbone", clean_table(results))
    typos = results.get("typos", {})
    yield _section(
        "## Typo correction",
        *(
            _section(title, figure_table({name: row[part] for name, row in typos.items() if part in row}, ".2f"))
            for part, title in (("mean", "### The mean of the sets"), ("typos/git", "### Typo fixes in git histories"))
        ),
    )
    yield _section("## Robustness and fidelity", figure_table(results.get("stability", {}), ".3f"))
    if "baselines" in results:
        yield _section("## The baselines' training", training_table(results["baselines"]["training"]))


def write_report(folder: Path) -> Path:
    paths = (folder / f"{name}.json" for name in (*EXPERIMENTS, OWN))
    results = {path.stem: read_result(path)["rows"] for path in paths if path.exists()}
    write_text(folder / REPORT_FILE, "\n\n".join(filter(None, [_INTRODUCTION, *_sections(results, folder)])) + "\n")
    return folder / REPORT_FILE
