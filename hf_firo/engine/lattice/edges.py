"""An edge of the lattice: a span of the text and what it may say."""

from dataclasses import dataclass

from hf_firo.engine.clusters.members import NONE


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

    @property
    def is_exact(self) -> bool:
        return self.candidate == NONE
