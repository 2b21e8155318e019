"""A guard's files: a subfolder of the model's own folder, with the denoiser and a description of the rest."""

import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from hf_firo._files import staged, write_json
from hf_firo.guarding.description import FORMAT_VERSION, DenoiserOptions, GuardOptions
from hf_firo.guarding.gate import Gate
from hf_firo.model.folder import RESCORER
from hf_firo.pipeline.denoiser import Denoiser, light_denoiser

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo

SUBFOLDER = "firo_guard"
DESCRIPTION = f"{SUBFOLDER}/guard.json"


def _options(denoiser: Denoiser, gate: Gate) -> dict[str, Any]:
    settings = denoiser.options()
    ignore = [{"pattern": pattern.pattern, "flags": pattern.flags} for pattern in settings.ignore]
    return {
        "denoiser": {name: getattr(settings, name) for name in DenoiserOptions.__struct_fields__}
        | {"ignore": ignore, "rescorer": settings.rescorer is not None},
        "guard": {name: getattr(gate, name) for name in GuardOptions.__struct_fields__} | {"mask": bool(gate.mask)},
    }


def load_denoiser(folder: Path, options: DenoiserOptions) -> Denoiser:
    rescorer = str(folder / SUBFOLDER / RESCORER) if options.rescorer else None
    given: dict[str, Any] = asdict(options) | {"ignore": options.patterns(), "rescorer": rescorer}
    return Denoiser(folder / SUBFOLDER, **given)


@contextmanager
def saving_guard(folder: Path, gate: Gate, description: dict[str, Any]) -> Iterator[None]:
    """Put this around the saving of the model. A denoiser that was saved there before does not outlast it."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"Expected a folder to save to, but {folder} is a file.")
    if (folder / SUBFOLDER).exists() and not (folder / DESCRIPTION).is_file():
        raise FileExistsError(f"{folder / SUBFOLDER} is in the way, and is no guard's. Move it, or save elsewhere.")

    def remove_earlier_guard() -> None:
        if (folder / SUBFOLDER).exists():
            shutil.rmtree(folder / SUBFOLDER)

    if (denoiser := light_denoiser(gate.denoiser)) is None:
        warnings.warn(
            "A denoiser that is a plain function cannot be saved, so only the model is. Guard it again after loading.",
            stacklevel=4,
        )
        yield
        remove_earlier_guard()
        return
    with staged(folder / SUBFOLDER) as draft:
        denoiser.save_pretrained(draft)
        own: dict[str, Any] = {"format_version": FORMAT_VERSION, "task": None, "pipeline_state": {}}
        write_json(draft.parent / DESCRIPTION, own | description | _options(denoiser, gate))
        yield
        remove_earlier_guard()


def push_guard(
    save: Callable[[str], None],
    repo_id: str,
    *,
    commit_message: str | None = None,
    commit_description: str | None = None,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
) -> "CommitInfo":
    from hf_firo.hub.uploads import Repository

    with TemporaryDirectory() as folder:
        save(folder)
        repository = Repository(repo_id, private=private, token=token, revision=revision, create_pr=create_pr)
        return repository.upload(
            folder,
            commit_message or "Upload a model with its FiRo guard",
            commit_description,
            ignore_patterns=["README.md"] if repository.has("README.md") else None,
            delete_patterns=[f"{SUBFOLDER}/*"] if repository.has(DESCRIPTION) else None,
        )


def guard_folder(source: str | os.PathLike, **hub_options: Any) -> Path:
    """The folder of a saved guard, downloaded if need be."""
    from huggingface_hub import snapshot_download

    folder = Path(source).expanduser()
    is_remote = isinstance(source, str) and not source.startswith((".", "/", "~")) and not folder.is_dir()
    if is_remote:
        # A model without a guard is refused before its weights are fetched.
        folder = Path(snapshot_download(str(source), allow_patterns=[DESCRIPTION], **hub_options))
    if not (folder / DESCRIPTION).is_file():
        raise FileNotFoundError(
            f"Expected a saved guard in {source}, but there is no {DESCRIPTION}. "
            "If it holds a bare model, load that as usual and give it to guard()."
        )
    return Path(snapshot_download(str(source), **hub_options)) if is_remote else folder
