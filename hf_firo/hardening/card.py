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


def _gains(figures: dict[str, Any]) -> list[dict[str, float]]:
    return [gain for name in ("certified", "exhaustive") if (gain := figures["measures"][name]["gain"])]


def _loses_more_than_it_gains(figures: dict[str, Any]) -> bool:
    clean, gains = figures["measures"]["clean"]["gain"], _gains(figures)
    is_lower = clean and clean["high"] < 0
    return bool(is_lower and gains and -clean["value"] > max(gain["value"] for gain in gains))


def _misses_more(alarms: dict[str, Any]) -> bool:
    """On clean text the original has all its own alarms, so there any model can only lose."""
    noisy = [own["gain"] for name, own in alarms["measures"].items() if name != "clean" and own["gain"]]
    return any(gain["high"] < 0 for gain in noisy) or _loses_more_than_it_gains(alarms)


def _judgement(figures: dict[str, Any], alarms: dict[str, Any] | None) -> str:
    if alarms and _misses_more(alarms):
        return "The hardened model misses more of what the original detects. Keep the original, or try more time."
    if not (gains := _gains(figures) + (_gains(alarms) if alarms else [])):
        return "Whether hardening helped is not known: no attack was finished in time. Try `firo audit` with more time."
    if not alarms and (_loses_more_than_it_gains(figures) or all(gain["high"] < 0 for gain in gains)):
        return "Hardening did more harm than good. Keep the original, or try a lower learning_rate and more texts."
    if all(gain["value"] <= 0 for gain in gains):
        return "Hardening did not help measurably. Try more time and more texts, or measure on more texts."
    if all(gain["low"] <= 0 for gain in gains):
        return "Hardening may have helped, but the gain could be chance. Try `firo audit` with more time and texts."
    return "Hardening helped."


def summary(folder: Path) -> str:
    saved = read_json(folder / FIGURES_FILE)
    figures, alarms = saved["figures"], saved["alarms"]
    quantity = "Accuracy" if figures["labelled"] else "Agreement with the original's answer on the clean text,"
    parts = [
        f"{_judgement(figures, alarms)} {saved['verdict']}",
        f"{quantity} in per cent, with 95% intervals, on texts that it did not train on:",
        Audit("", "", {}, figures).table(),
    ]
    if alarms:
        kept = "Of those in which the original detects something, the per cent that still raise an alarm:"
        parts += kept, Audit("", "", {}, alarms).table()
    return "\n\n".join(parts)


def write_card(folder: Path, source: str, facts: dict[str, Any], audit: Audit, of_alarms: Audit | None) -> None:
    figures, alarms = (one and {name: one.figures[name] for name in _PUBLIC} for one in (audit, of_alarms))
    saved = {"training": facts, "verdict": audit.verdict, "figures": figures, "alarms": alarms}
    write_json(folder / FIGURES_FILE, saved)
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
