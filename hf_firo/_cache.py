"""Where compiled code and search structures are kept between runs. All of it can be made again."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
# The build hook fills it, so only an installed package has it.
PREBUILT = PACKAGE / "prebuilt"
# The files that this process has read or written, by their names within a cache folder. The build hook ships them.
used: dict[str, Path] = {}
_OWN_IMPORT = re.compile(r"^from (hf_firo\S*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


@cache
def source_digest(module: str) -> str:
    """Of a module of the package, and of all that it imports from the package at its top. Empty for any other name."""
    path = PACKAGE.parent.joinpath(*module.split("."))
    is_package = path.is_dir()
    if not (path := path / "__init__.py" if is_package else path.with_suffix(".py")).is_file():
        return ""
    source, imported = path.read_bytes(), []
    for parent, names in _OWN_IMPORT.findall(source.decode()):
        # From a package, a name may be a module.
        inner = re.findall(r"\w+", names) if PACKAGE.parent.joinpath(*parent.split(".")).is_dir() else []
        imported += [parent, *(f"{parent}.{name}" for name in inner)]
    return digest(hashlib.sha256(source).hexdigest(), *(source_digest(name) for name in imported if name != module))


def _folders() -> Iterator[Path]:
    if named := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(named, "hf_firo")
    yield PACKAGE / "__pycache__" / "cache"
    import platformdirs

    yield platformdirs.user_cache_path("hf-firo", appauthor=False)


def copies(name: str, prebuilt_name: str | None) -> Iterator[Path]:
    """The files of this name, in the order in which to try them."""
    if prebuilt_name and os.access(PREBUILT / prebuilt_name, os.R_OK):
        yield PREBUILT / prebuilt_name
    for folder in _folders():
        if os.access(folder / name, os.R_OK):
            used[name] = folder / name
            yield folder / name


def keep(name: str, write: Callable[[Path], object]) -> Path | None:
    """Have `write` make a file in the first folder that takes it. It appears whole or not at all."""
    for folder in _folders():
        path = folder / name
        draft = path.with_name(f".partial-{os.urandom(8).hex()}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            try:
                write(draft)
                used[name] = draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            return path
        except OSError:
            continue
    return None


@cache
def report_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "hf-firo found no writable folder for its compiled code, so each start will compile it again, for half a "
        "minute or more. Set NUMBA_CACHE_DIR to a writable folder that is kept between runs."
    )
