"""Other ways to form clusters than the default one."""

from collections.abc import Callable, Iterable, Sequence

Members = Callable[[str], Iterable[str]]
ClusterFactory = Callable[[Sequence[str]], Members]

# "typos": a few edits, like sounds, known misspellings, and two words run together. "one_edit": the paper's.
BUILT_IN = ("typos", "one_edit")
_factories: dict[str, ClusterFactory] = {}


def register_clusters(name: str, factory: ClusterFactory) -> None:
    """Make a way to form clusters available to training recipes, and to the models trained with it, as `name`.

    `factory` is called once with the vocabulary's words. It returns a function from a lower-case word, known or
    not, to the vocabulary words that it may stand for.
    """
    if name in BUILT_IN:
        raise ValueError(f"Expected a new name for the clusters, got the built-in {name!r}. Choose another.")
    _factories[name] = factory


def cluster_factory(name: str) -> ClusterFactory | None:
    """The factory registered as `name`; None for the built-in kinds."""
    if name in BUILT_IN:
        return None
    if name not in _factories:
        raise ValueError(
            f"Expected clusters to be one of {[*BUILT_IN, *_factories]}, got {name!r}. "
            f"Call hf_firo.register_clusters({name!r}, ...) first."
        )
    return _factories[name]
