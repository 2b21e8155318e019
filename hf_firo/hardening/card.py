"""A hardened model's card and figures. They may be published, so they hold no text and no path of the user's."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from hf_firo._files import read_json, write_json, write_text
from hf_firo.auditing.page import Audit
from hf_firo.auditing.wording import methods

FIGURES_FILE = "hardening.json"
_PUBLIC = ("texts", "of", "left_out", "truncated", "labelled", "models", "max_words", "kinds", "seed", "measures")
_CARD = """---
{metadata}
---

# A classifier hardened against typos and disguises

This is {base}, fine-tuned by `firo harden` on the worst texts that get past the hf-firo denoiser.
The denoiser is in this folder too, and the figures hold only behind it:

```python
import hf_firo

classifier = hf_firo.load_guarded("FOLDER_OR_HUB_ID")
classifier("a wonderfull film")
```

## Before and after

{summary}

{methods}

## Training

It ran for {seconds:,} seconds on {texts:,} texts, {labels} labels: {steps:,} steps, or {epochs} epochs. {mask}
`{figures_file}` has all settings and figures.

## Limits

A certificate covers one edit of one word, for the text that it was made for. Someone who changes more words, or who
rewrites the text, may still change the answer. The original model's licence, biases and mistakes carry over.
"""


def _judgement(measures: dict[str, Any]) -> str:
    gains = [measures[name]["gain"] for name in ("certified", "exhaustive") if measures[name]["gain"]]
    if not gains:
        return "Whether hardening helped is not known: no attack was finished in time. Try `firo audit` with more time."
    if (clean := measures["clean"]["gain"]) and -clean["value"] > max(0, *(gain["value"] for gain in gains)):
        return "Hardening did more harm than good. Keep the original, or try a lower learning_rate and more texts."
    if all(gain["low"] <= 0 for gain in gains):
        return "Hardening did not help measurably. Try more time and more texts, or measure on more texts."
    return "Hardening helped."


def summary(folder: Path) -> str:
    saved = read_json(folder / FIGURES_FILE)
    figures = saved["figures"]
    quantity = "Accuracy" if figures["labelled"] else "Agreement with the original's answer on the clean text,"
    return (
        f"{_judgement(figures['measures'])} {saved['verdict']}\n\n"
        f"{quantity} in per cent, with 95% intervals, on texts that it did not train on:\n\n"
        f"{Audit('', saved['verdict'], {}, figures).table()}"
    )


def write_card(folder: Path, source: str, facts: dict[str, Any], audit: Audit) -> None:
    figures = {name: audit.figures[name] for name in _PUBLIC}
    write_json(folder / FIGURES_FILE, {"training": facts, "verdict": audit.verdict, "figures": figures})
    hub_id = source if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", source) and not Path(source).exists() else None
    metadata = ModelCardData(
        base_model=hub_id, library_name="transformers", pipeline_tag="text-classification", tags=["hf-firo", "hardened"]
    )
    worded = {
        "metadata": metadata.to_yaml(),
        "base": f"`{hub_id}`" if hub_id else "a text classifier",
        "summary": summary(folder),
        "methods": "\n\n".join(methods({**audit.figures, "denoisers": {}})),
        "labels": "with" if facts["labelled"] else "without",
        "mask": f"Its guard {'hides' if facts['mask'] else 'does not hide'} unsure repairs behind a mask token.",
    }
    write_text(folder / "README.md", _CARD.format(figures_file=FIGURES_FILE, **facts | worded))
