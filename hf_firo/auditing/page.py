"""The report of an audit."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from hf_firo.auditing.measuring import Row
from hf_firo.auditing.wording import TITLES, Figures, caveats, methods, next_steps, verdict
from hf_firo.certification.probing import Flip
from hf_firo.certification.targets import Answer, Target
from hf_firo.reporting import Bars, Code, Marked, Report, Table
from hf_firo.reporting.report import Block, visible

_EXAMPLES_OF_A_MEASURE = 3
_PAIR_JOINT = "\n"


def _cell(figure: Mapping[str, float] | None, form: str) -> str:
    if not figure:
        return "not measured"
    value = " … ".join(format(figure[name], form) for name in ("value", "most") if name in figure)
    return f"{value} ({figure['low']:{form}} to {figure['high']:{form}})"


def _table(figures: Figures) -> Table:
    models = figures["models"]
    has_gain = len(models) > 1
    rows = [
        [TITLES[name], f"{own['texts']:,}", *(_cell(own["scores"].get(model), ".1f") for model in models)]
        + [_cell(own["gain"], "+.1f")] * has_gain
        for name, own in figures["measures"].items()
    ]
    return Table(["Measure", "Texts", *models] + ["Gain"] * has_gain, rows)


class Audit(Report):
    """`figures` holds all that the page shows. As a string it is the verdict and the table."""

    def table(self) -> str:
        """In Markdown."""
        table = _table(self.figures)
        rows = [[visible(cell).replace("|", r"\|") for cell in row] for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
        return "\n\n".join(["\n".join(lines), *caveats(self.figures)])

    def __repr__(self) -> str:
        return f"{visible(self.verdict)}\n\n{self.table()}"


def _marked(flip: Flip) -> Marked:
    spans, shifts = [], [0, len(flip.texts[0] + _PAIR_JOINT)]
    for word, text in sorted(flip.edits):
        start = word.start + shifts[word.part]
        spans.append((start, start + len(text)))
        shifts[word.part] += len(text) - len(word.text)
    return Marked(_PAIR_JOINT.join(flip.texts), spans)


def _flipped(rows: Mapping[str, Sequence[Row]], models: Sequence[str], target: Target) -> Iterator[dict[str, Any]]:
    """A few texts for each measure and model that were answered rightly when clean, each shown once."""

    def named(answer: Answer) -> str:
        label = target.label(answer)
        return label if isinstance(label, str) else ", ".join(label) or "no label"

    for place, model in enumerate(models):
        shown = {row.texts for row in rows.get("clean", ()) if row.outcomes[place] != "right"}
        for name, own in rows.items():
            flips = (
                (row, flip)
                for row in own
                if isinstance(flip := row.outcomes[place], Flip) and flip.edits and row.texts not in shown
            )
            for row, flip in islice(flips, _EXAMPLES_OF_A_MEASURE):
                shown.add(row.texts)
                marked = _marked(flip)
                yield {
                    "model": model,
                    "measure": name,
                    "text": _PAIR_JOINT.join(row.texts),
                    "changed_text": marked.text,
                    "spans": list(map(list, marked.spans)),
                    "label": named(row.truth),
                    "changed_label": named(flip.answer),
                    "words": [word.text.strip() for word, _ in sorted(flip.edits)],
                }


def _examples(examples: Sequence[Mapping[str, Any]]) -> Table:
    rows = [
        [
            TITLES[one["measure"]],
            Marked(one["changed_text"], one["spans"]),
            ", ".join(one["words"]),
            f"{one['label']} → {one['changed_label']}",
        ]
        for one in examples
    ]
    return Table(["Measure", "Text", "In place of", "Answer"], rows)


def page(figures: Figures, rows: Mapping[str, Sequence[Row]], target: Target, subjects: tuple[str, str]) -> Audit:
    models, measures = figures["models"], {name: own for name, own in figures["measures"].items() if own["texts"]}
    figures = dict(figures) | {"verdict": verdict(figures, subjects), "examples": list(_flipped(rows, models, target))}
    source = f"{figures['texts']:,} of {figures['of']:,} texts" + (f" in {figures['data']}" if figures["data"] else "")
    if figures["labelled"]:
        quantity, about = "Accuracy in per cent", f"Measured on {source}, against their labels."
    else:
        quantity = "Answers kept in per cent"
        about = f"Measured on {source}. They have no labels, so the original classifier's clean answer counts as right."
    series: dict[str, Any] = {
        model: [tuple(own["scores"][model].values()) for own in measures.values()] for model in models
    }
    labels = [f"{TITLES[name]} ({own['texts']:,} texts)" for name, own in measures.items()]
    sections: dict[str, list[Block]] = {
        "Figures": [about, Bars(quantity, labels, series), _table(figures), *caveats(figures)],
        "Next step": [block for advice, code in next_steps(figures) for block in [advice] + [Code(code)] * bool(code)],
    }
    for model in models:
        if examples := [one for one in figures["examples"] if one["model"] == model]:
            sections[f"Flipped answers: {model}"] = [_examples(examples)]
    sections["Method"] = [*methods(figures)]
    return Audit(f"Audit of {figures['classifier'] or 'a classifier'}", figures["verdict"], sections, figures)
