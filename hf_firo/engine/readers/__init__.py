"""The readers, which propose the lattice's edges. A noise names those that run. CONTRIBUTING.md says how to add one."""

from collections.abc import Callable

from hf_firo.engine.readers.apostrophes import read_apostrophes
from hf_firo.engine.readers.digits import read_digits
from hf_firo.engine.readers.line_breaks import read_line_breaks
from hf_firo.engine.readers.literal import read_literally
from hf_firo.engine.readers.look_alikes import read_look_alikes
from hf_firo.engine.readers.lost_ligatures import read_lost_ligatures
from hf_firo.engine.readers.pairs import read_pairs
from hf_firo.engine.readers.run_together import read_run_together
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.readers.signs import read_signs
from hf_firo.engine.readers.space_bar import read_space_bar
from hf_firo.engine.readers.spelling import read_spelling
from hf_firo.engine.readers.stars import read_stars
from hf_firo.engine.readers.stretches import read_stretches

Reader = Callable[[Scene], None]

# These give exact edges, which need no training. They run first, so the others see their words.
EXACT_READERS: dict[str, Reader] = {
    "apostrophes": read_apostrophes,
    "look_alikes": read_look_alikes,
    "digits": read_digits,
    "stretches": read_stretches,
    "literal": read_literally,
    "line_breaks": read_line_breaks,
    "lost_ligatures": read_lost_ligatures,
}
# These give readings with costs, which the network scores. The quick ones run first, so the others can spare work.
SCORED_READERS: dict[str, Reader] = {
    "spelling": read_spelling,
    "space_bar": read_space_bar,
    "signs": read_signs,
    "run_together": read_run_together,
    "stars": read_stars,
    "pairs": read_pairs,
}
# A model with other clusters than "typos" reads a word by its cluster alone.
TRAINED_READERS = tuple(SCORED_READERS)[1:]


def _run(readers: dict[str, Reader], scene: Scene) -> None:
    for name, reader in readers.items():
        if name in scene.noise.readers:
            reader(scene)


def propose_edges(scene: Scene) -> None:
    _run(EXACT_READERS, scene)
    scene.find_spans()
    _run(SCORED_READERS, scene)
