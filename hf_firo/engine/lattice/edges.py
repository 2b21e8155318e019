"""An edge of the lattice: a span of the text and what it may say."""

from dataclasses import dataclass, field

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.text.characters import fold


@dataclass(slots=True)
class Edge:
    start: int
    end: int
    original: str
    reading: str
    kind: str
    # The rest is the network's. An exact edge has no candidate, and is what the text says unless the network objects.
    chance: float = 1.0
    weight: float = 0.0  # chances.py defines it
    doubt: int = NONE
    candidate: int = NONE
    is_exact: bool = field(init=False)
    # The original and the reading, folded.
    written: str = field(init=False)
    meant: str = field(init=False)

    def __post_init__(self) -> None:
        self.is_exact, self.written, self.meant = self.candidate == NONE, fold(self.original), fold(self.reading)
