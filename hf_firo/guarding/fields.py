"""What the name of a field or an argument says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Role(Enum):
    TEXT = auto()  # Repaired, even a single word.
    OTHER = auto()  # Prose is repaired. A single word passes as a label, unless it is in disguise.
    ONLY = auto()  # The same in a record that names no text, so a single word passes only if it needs no repair.
    HANDLE = auto()  # Prose is repaired, and any single word passes.
    LABEL = auto()  # A string passes. A record's own fields count.
    KEPT = auto()  # Passes whole.
    UNCLEAR = auto()  # Refused until the user says.


_BY_LAST_WORD = {
    word: role
    for role, words in {
        Role.TEXT: "text query q document doc question prompt message msg content part body title subject caption "
        "comment note review description summary sentence passage paragraph premise hypothesis conversation chat",
        Role.HANDLE: "user author owner sender email address file source status target ref version answer signature",
        Role.LABEL: "id uuid guid key sku code hash slug label class category tag type kind role name username "
        "filename url uri link href path folder dir lang language locale model mode format date time timestamp "
        "image audio video array",
        Role.KEPT: "token password secret header config schema tool template prefix pattern regex sql filter",
    }.items()
    for word in words.split()
}
_BY_ANY_WORD = {"label": Role.LABEL, "system": Role.KEPT, "stop": Role.KEPT}
_BY_WHOLE_NAME = {
    "text pair": Role.TEXT,
    "function call": Role.KEPT,
    "function response": Role.KEPT,
    # A tokenizer's targets are texts, but also labels, and often in another language.
    "text target": Role.UNCLEAR,
    "text pair target": Role.UNCLEAR,
}


def _words(name: str) -> list[str]:
    """In the singular, and without the numbering of `sentence1` or `text_a`."""
    words = [re.sub("ies$", "y", word.lower()) for word in _WORD.findall(name)]
    words = [word if word in _BY_LAST_WORD else word.removesuffix("s") for word in words]
    return words[:-1] if len(words) > 1 and len(words[-1]) < 2 else words


def is_id(name: str) -> bool:
    return _words(name)[-1:] in (["id"], ["uuid"])


@lru_cache(maxsize=1024)
def usual_role(name: str) -> Role:
    words = _words(name) or [""]
    by_any_word = next((_BY_ANY_WORD[word] for word in words if word in _BY_ANY_WORD), None)
    return _BY_WHOLE_NAME.get(" ".join(words)) or by_any_word or _BY_LAST_WORD.get(words[-1], Role.OTHER)


def how_to_say(name: str) -> str:
    return f"Give guard() text_fields=[{name!r}] to have it repaired, or keep_fields=[{name!r}] to let it pass."
