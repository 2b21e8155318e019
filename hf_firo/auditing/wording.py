"""An audit's figures in words."""

import json
from collections.abc import Mapping
from typing import Any

from hf_firo.auditing.offers import DISGUISE_SHARE, DRAWS_OF_A_KIND, TYPO_SHARE
from hf_firo.certification.certifying import MAX_TEXT_LENGTH, MAX_WORD_LENGTH

Figures = Mapping[str, Any]
_FEW_TEXTS = 10
TITLES = {
    "clean": "Clean text",
    "typos": "Everyday typos",
    "disguises": "Disguises",
    "exhaustive": "firo-exhaustive",
    "certified": "Certified",
}
_SETTINGS = {
    "clean": "on clean text",
    "typos": "with everyday typos",
    "disguises": "with disguises",
    "exhaustive": "under an exhaustive attack",
    "certified": "against every single typo",
}


def _series(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _is_telling(figures: Figures, own: Figures) -> bool:
    """Whether a measure reached enough texts to be quoted without its interval."""
    return own["texts"] >= min(_FEW_TEXTS, figures["of"] - figures["left_out"])


def _clear_gains(figures: Figures, sign: int) -> list[str]:
    """The gains, or for -1 the losses, whose intervals leave out zero."""
    clear = []
    for name, own in figures["measures"].items():
        if (gain := own["gain"]) and min(sign * gain["low"], sign * gain["high"]) > 0:
            points = min(abs(gain["value"]), abs(gain.get("most", 100)))
            clear.append(f"{'at least ' * ('most' in gain)}{points:.0f} points {_SETTINGS[name]}")
    return clear


def verdict(figures: Figures, subjects: tuple[str, str]) -> str:
    first, (before, after) = figures["models"][0], subjects
    scores = {name: own["scores"][first] for name, own in figures["measures"].items() if _is_telling(figures, own)}
    if not scores:
        return "Too few texts were measured in the time given for a verdict."
    values = {name: figure.get("most", figure["value"]) for name, figure in scores.items()}
    worst = min(values, key=values.__getitem__)
    verb, unit = ("has an accuracy of", "%") if figures["labelled"] else ("keeps", "% of the clean answers")
    shown = dict.fromkeys([next(iter(values)), worst] if figures["labelled"] else [worst])
    claim = f"{before} {verb} " + _series(
        [f"{'at most ' * ('most' in scores[name])}{values[name]:.0f}{unit} {_SETTINGS[name]}" for name in shown]
    )
    if len(figures["models"]) > 1:
        gains, losses = _series(_clear_gains(figures, 1)), _series(_clear_gains(figures, -1))
        claim += f"; {after} " + (f"gains {gains}" if gains else "shows no clear gain on these texts")
        claim += f", {'but' if gains else 'and'} loses {losses}" if losses else ""
    return f"{claim[0].upper()}{claim[1:]}."


def caveats(figures: Figures) -> list[str]:
    if not any("most" in figure for own in figures["measures"].values() for figure in own["scores"].values()):
        return []
    return [
        "A range (a … b) stands where some texts were neither flipped nor proven in their share of the time: "
        "a counts them as wrong, and b as right."
    ]


def next_steps(figures: Figures) -> list[tuple[str, str]]:
    """Advice, each with its code or command, if it has any."""
    measures, last = figures["measures"], figures["models"][-1]
    denoiser, steps = figures["denoisers"][last], []
    if denoiser and any(loss.endswith(_SETTINGS["clean"]) for loss in _clear_gains(figures, -1)):
        advice = "If the denoiser changes your own terms, teach it your texts, and audit with that model."
        steps.append((f"Clean text suffers. {advice}", "firo adapt TEXTS --output my-denoiser"))
    if _clear_gains(figures, 1) and denoiser and not figures["denoisers"][figures["models"][0]]:
        noise = f", noise={json.dumps(denoiser['noise'])}" if "noise" in denoiser else ""
        code = f"guarded = hf_firo.guard(classifier{noise})"
        steps.append(("Put the guard in front of the classifier, with the settings below.", code))
    attacked = [measures[name] for name in ("exhaustive", "certified") if measures.get(name, {}).get("texts")]
    clean = measures.get("clean", {}).get("scores", {}).get(last, {"low": 100})
    if any(own["scores"][last]["high"] < clean["low"] for own in attacked):
        advice = (
            "Someone who can query the model still changes its answers. If you face such a person, train the "
            "classifier on what gets past the denoiser: more texts and more time gain more. For a Hugging Face model:"
        )
        steps.append((advice, "firo harden --classifier MODEL TEXTS --column text --output safe-model"))
    if caveats(figures) or any(own["texts"] < figures["of"] - figures["left_out"] for own in measures.values()):
        steps.append(("The time ran out. A higher time limit, or a GPU, gives narrower intervals.", ""))
    return steps or [("Nothing here calls for a change. More texts would show smaller differences.", "")]


def methods(figures: Figures) -> list[str]:
    """What was measured, and on what."""
    words = "one word" if figures["max_words"] == 1 else f"up to {figures['max_words']} words, one after another"
    meanings = {
        "typos": f"a random slip in {TYPO_SHARE:.0%} of the words, and at least one. It is a neighbouring key, a "
        "spelling by ear, or a lost, swapped or doubled letter.",
        "disguises": f"a random disguise of {DISGUISE_SHARE:.0%} of the words ({', '.join(figures['kinds'])}).",
        "exhaustive": f"an attacker who queries the model changes {words}. It tries every single edit of every word, "
        f"and {DRAWS_OF_A_KIND} disguises of each kind. A certificate covers no disguise, so its figure can be higher.",
        "certified": "proven right for every single edit of one word: a letter from a to z put in or put for another, "
        "a character lost, or two swapped. Some of those would change a reader's answer too, so 100 is not the aim.",
    }
    lines = [f"{TITLES[name]}: {meaning}" for name, meaning in meanings.items() if name in figures["measures"]]
    lines.append(
        f"Texts were taken in a random order (seed {figures['seed']}), and all models got the same ones. The attack "
        "and the proof are slow, and may cover fewer texts, so compare within a row. Intervals are 95%: Wilson's for a "
        "share, and Agresti and Min's for a paired gain."
    )
    if figures["left_out"]:
        limits = f"over {MAX_TEXT_LENGTH:,} characters, or over {MAX_WORD_LENGTH} in a word"
        lines.append(f"Texts left out, with {limits}: {figures['left_out']:,}.")
    if figures["truncated"]:
        lines.append(f"Texts cut to the most tokens that the classifier reads: {figures['truncated']:,}.")
    for model, settings in figures["denoisers"].items():
        if settings:
            shown = (f"{key}={value!r}" for key, value in settings.items() if value not in (None, []))
            lines.append(f"The denoiser of “{model}”: {', '.join(shown)}.")
    return lines
