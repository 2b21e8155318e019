"""A person's verdicts on changes. They filter the final corrections, so no second guess replaces a rejected one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hf_firo.engine.corrections import Correction

# What was written and what it became, as `change` gives them.
Change = tuple[str, str]
# Changes in order, each with whether it is accepted. Plain values, so that they hash, pickle and save as JSON.
Verdicts = tuple[tuple[str, str, bool], ...]

_LINE_BREAK = re.compile(r"[ \t]*[\r\n]\s*")


def _key(text: str) -> str:
    return _LINE_BREAK.sub("\n", text).casefold()


def change(original: str, replacement: str) -> Change:
    """The same in any letter case, and with any line end."""
    return _key(original), _key(replacement)


def merged(*rounds: Iterable[tuple[str, str, bool]]) -> Verdicts:
    """Of two verdicts on one change, the later holds."""
    latest = {change(original, new): is_accepted for verdicts in rounds for original, new, is_accepted in verdicts}
    return tuple(sorted((*pair, is_accepted) for pair, is_accepted in latest.items()))


@lru_cache(maxsize=16)
def _allowed(verdicts: Verdicts) -> dict[str, set[str]]:
    """For each text with a rejected change, what it may still become."""
    allowed: dict[str, set[str]] = {original: set() for original, _, is_accepted in verdicts if not is_accepted}
    for original, replacement, is_accepted in verdicts:
        if is_accepted and original in allowed:
            allowed[original].add(replacement)
    return allowed


def obey(verdicts: Verdicts, corrections: list[Correction]) -> list[Correction]:
    """A text with a rejected change gets only the changes that were accepted for it."""
    if not verdicts or not corrections:
        return corrections
    allowed, kept = _allowed(verdicts), []
    for fix in corrections:
        if (readings := allowed.get(_key(fix["original"]))) is None:
            kept.append(fix)
        elif _key(fix["replacement"]) in readings:
            if "alternatives" in fix:
                fix["alternatives"] = [one for one in fix["alternatives"] if _key(one["replacement"]) in readings]
            kept.append(fix)
    return kept
