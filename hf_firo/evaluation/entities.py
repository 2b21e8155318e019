"""Named entities as spans of the words between white space."""

import re
from typing import NamedTuple


class Entity(NamedTuple):
    first_word: int
    last_word: int
    label: str


def tagged_entities(tags: str) -> set[Entity]:
    """The entities of a line such as "B-PER I-PER O B-LOC"."""
    entities: list[Entity] = []
    for place, tag in enumerate(tags.split()):
        if tag == "O":
            continue
        if not re.fullmatch(r"[BI]-.+", tag):
            raise ValueError(f"Expected tags such as O, B-PER and I-PER, got {tag!r}. Give names, not numbers.")
        if tag[0] == "I" and entities and entities[-1][1:] == (place - 1, tag[2:]):
            entities[-1] = entities[-1]._replace(last_word=place)
        else:
            entities.append(Entity(place, place, tag[2:]))
    return set(entities)
