"""Check a dataclass of settings against its annotations."""

from dataclasses import fields
from typing import Annotated, Any

import msgspec

# numpy's limit for a seed, and far above any other setting.
_LIMIT = 2**32
Count = Annotated[int, msgspec.Meta(ge=0, lt=_LIMIT)]
PositiveCount = Annotated[int, msgspec.Meta(gt=0, lt=_LIMIT)]
Amount = Annotated[float, msgspec.Meta(ge=0, lt=_LIMIT)]
PositiveAmount = Annotated[float, msgspec.Meta(gt=0, lt=_LIMIT)]


def checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error} for the setting {name}, which is {value!r}.") from None


def check_fields(settings: Any) -> None:
    for setting in fields(settings):
        object.__setattr__(settings, setting.name, checked(setting.name, getattr(settings, setting.name), setting.type))


def reject_unknown(settings: dict[str, Any], known: set[str]) -> None:
    if unknown := sorted(settings.keys() - known):
        raise ValueError(f"Unknown settings {unknown}. Expected some of {sorted(known)}.")
