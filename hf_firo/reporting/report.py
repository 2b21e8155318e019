"""A report, and the forms that it is shown and saved in."""

import json
import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from hf_firo._files import write_text
from hf_firo.reporting.blocks import Bars, Code, Curves, Table

Block = str | Table | Code | Bars | Curves


def visible(value: object) -> str:
    """With the code of each character that would not show, or would reorder the text or steer a terminal."""
    return "".join(
        f"⟨U+{ord(character):04X}⟩"
        if unicodedata.category(character) in ("Cc", "Cf", "Cs") and character not in "\n\t"
        else character
        for character in str(value)
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else visible(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda value: type(value).__name__
    return environment.get_template("report.html.jinja")


@dataclass(frozen=True, repr=False)
class Report:
    """A verdict in a sentence, sections by their headings, and the figures behind them in JSON's types."""

    title: str
    verdict: str
    sections: Mapping[str, Sequence[Block]]
    figures: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return visible(f"{self.title}\n{self.verdict}")

    def _repr_html_(self) -> str:
        return _template().render(report=self, is_page=False)

    def to_html(self) -> str:
        """A page that needs no script and no other file."""
        return _template().render(report=self, is_page=True)

    def to_json(self) -> str:
        return json.dumps(self.figures, indent=1, allow_nan=False) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, or the figures if the name ends in `.json`: whole or not at all."""
        write_text(Path(path), self.to_json() if Path(path).suffix.lower() == ".json" else self.to_html())
