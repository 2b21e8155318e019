"""The page of a metric's Space. `evaluate`'s own widget works only with Gradio 3."""

from pathlib import Path
from typing import Any

import evaluate
import gradio
from huggingface_hub import RepoCard


def metric_widget(script: Path) -> gradio.Interface:
    """A box for each of the metric's inputs, above its card."""
    metric = evaluate.load(str(script))
    names = list(metric.features)
    takes_copies = "sources" not in names

    def compute(*boxes: str) -> Any:
        columns: dict[str, Any] = {name: box.splitlines() for name, box in zip(names, boxes, strict=True)}
        if takes_copies:
            columns["predictions"] = [columns["predictions"]]
        try:
            return metric.compute(**columns)
        except ValueError as error:
            raise gradio.Error(
                "Expected one reference." if takes_copies else "Expected as many lines in each box."
            ) from error

    hint = "Give one clean text, and its denoised copies one to a line." if takes_copies else "One text to a line."
    return gradio.Interface(
        compute,
        inputs=[gradio.Textbox(label=name, lines=4) for name in names],
        outputs=gradio.JSON(label=metric.name),
        description=f"{metric.description} {hint}",
        article=RepoCard.load(script.with_name("README.md")).text,
        flagging_mode="never",
    )
