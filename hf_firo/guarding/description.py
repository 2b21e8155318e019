"""guard.json: what a saved guard needs besides the files of its two models."""

import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from hf_firo._files import read_json

FORMAT_VERSION = 2
# In format 1, `noise="human"` took the errors for more and more an attacker's between these rates.
_HUMAN_RATE, _ATTACK_RATE, _HUMAN_THRESHOLD = 0.1, 0.3, 0.5


class _Strict(msgspec.Struct, forbid_unknown_fields=True):
    """Anyone may have written the file, so it has no say in how a model is loaded; and no option has a default."""


class Pattern(_Strict):
    pattern: str
    flags: int


class DenoiserOptions(_Strict):
    """The user's words and verdicts are in the denoiser's own files."""

    noise: str
    noise_rate: float | None
    threshold: float | None
    top_k: int
    ignore: list[Pattern]
    protect: bool
    rescorer: bool

    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(one.pattern, one.flags) for one in self.ignore]


class GuardOptions(_Strict):
    queries_only: bool
    text_fields: list[str]
    keep_fields: list[str]
    mask: bool
    inspect: bool
    max_suspicion: float | None
    on_suspicion: str


class Description(_Strict):
    format_version: int
    kind: Literal["Pipeline", "Tokenizer", "CrossEncoder", "SentenceTransformer", "SparseEncoder", "MultiVectorEncoder"]
    denoiser: DenoiserOptions
    guard: GuardOptions
    task: str | None
    pipeline_state: dict[str, Any]


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    saved, options = dict(saved), dict(saved["denoiser"])
    if options.get("vocabulary") == []:
        del options["vocabulary"]
    if options["noise"] == "human" and (rate := options["noise_rate"] or 0) > _HUMAN_RATE:
        options |= {"noise": "attack", "noise_rate": None if rate == _ATTACK_RATE else rate}
        if options["threshold"] is None and rate < _ATTACK_RATE:
            options["threshold"] = round(_HUMAN_THRESHOLD * (_ATTACK_RATE - rate) / (_ATTACK_RATE - _HUMAN_RATE), 6)
    own = {"queries_only": saved.pop("queries_only"), "text_fields": [], "keep_fields": [], "mask": False}
    own |= {"inspect": False, "max_suspicion": None, "on_suspicion": "refuse"}
    of_no_pipeline: dict[str, Any] = {} if saved["kind"] == "Pipeline" else {"task": None, "pipeline_state": {}}
    return of_no_pipeline | saved | {"format_version": FORMAT_VERSION, "denoiser": options, "guard": own}


def damaged(path: Path, error: Exception) -> ValueError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else error
    return ValueError(f"{path} is damaged ({cause}). Restore it, or save the guard again.")


def read_description(path: Path) -> Description:
    saved = read_json(path)
    version = saved.get("format_version") if isinstance(saved, dict) else None
    if type(version) is int and version > FORMAT_VERSION:
        raise ValueError(f"Expected a guard of format 1 or {FORMAT_VERSION} in {path}, got {version}. Upgrade hf-firo.")
    try:
        description = msgspec.convert(_from_format_1(saved) if version == 1 else saved, Description)
        description.denoiser.patterns()
        if description.format_version != FORMAT_VERSION or (description.kind == "Pipeline") != bool(description.task):
            raise ValueError("its format_version, kind and task do not fit together")
    except (KeyError, TypeError, ValueError, re.error) as error:
        raise damaged(path, error) from error
    return description
