"""A guard's files: a subfolder of the model's own folder, with the denoiser and a description of the rest."""

import os
import re
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import transformers
from huggingface_hub import CommitInfo, HfApi, snapshot_download

from hf_firo._files import read_json, staged, write_json
from hf_firo.pipeline.denoising import TASK, TextDenoisingPipeline
from hf_firo.pipeline.options import Options

SUBFOLDER = "firo_guard"
DESCRIPTION = f"{SUBFOLDER}/guard.json"
_FORMAT_VERSION = 1
_RESCORER = "rescorer"


def _save_denoiser(denoiser: TextDenoisingPipeline, folder: Path) -> dict[str, Any]:
    """Returns the options, but for the vocabulary, which the tokenizer saves."""
    denoiser.save_pretrained(folder)
    options = denoiser.options()
    if options.rescorer is not None:
        options.rescorer.save_pretrained(folder / _RESCORER)
    ignore = [{"pattern": pattern.pattern, "flags": pattern.flags} for pattern in options.ignore]
    return options._asdict() | {"vocabulary": [], "ignore": ignore, "rescorer": options.rescorer is not None}


def load_denoiser(folder: Path, options: dict[str, Any]) -> TextDenoisingPipeline:
    # Anyone may have written the folder, so it has no say in how the model is loaded.
    if unknown := sorted(options.keys() - set(Options._fields)):
        raise ValueError(f"Expected options of the denoiser in {folder / DESCRIPTION}, got {unknown}. Upgrade hf-firo.")
    options = options | {
        "ignore": [re.compile(**pattern) for pattern in options["ignore"]],
        "rescorer": str(folder / SUBFOLDER / _RESCORER) if options["rescorer"] else None,
    }
    return transformers.pipeline(TASK, model=str(folder / SUBFOLDER), **options)  # type: ignore[call-overload]


@contextmanager
def saving_guard(folder: Path, denoiser: Any, description: dict[str, Any]) -> Iterator[None]:
    """Put this around the saving of the model. A denoiser that was saved there before does not outlast it."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"Expected a folder to save to, but {folder} is a file.")
    if (folder / SUBFOLDER).exists() and not (folder / DESCRIPTION).is_file():
        raise FileExistsError(f"{folder / SUBFOLDER} is in the way, and is no guard's. Move it, or save elsewhere.")

    def remove_earlier_guard() -> None:
        if (folder / SUBFOLDER).exists():
            shutil.rmtree(folder / SUBFOLDER)

    if not isinstance(denoiser, TextDenoisingPipeline):
        warnings.warn(
            "A denoiser that is a plain function cannot be saved, so only the model is. Guard it again after loading.",
            stacklevel=4,
        )
        yield
        remove_earlier_guard()
        return
    with staged(folder / SUBFOLDER) as draft:
        own = {"format_version": _FORMAT_VERSION, "denoiser": _save_denoiser(denoiser, draft)}
        write_json(draft.parent / DESCRIPTION, own | description)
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
) -> CommitInfo:
    with TemporaryDirectory() as folder:
        save(folder)
        api = HfApi(token=token, library_name="hf-firo")
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision is not None and not revision.startswith("refs/pr/") and not create_pr:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        has_file = partial(api.file_exists, repo_id, revision=revision)
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=commit_message or "Upload a model with its FiRo guard",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
            ignore_patterns=["README.md"] if has_file("README.md") else None,
            delete_patterns=[f"{SUBFOLDER}/*"] if has_file(DESCRIPTION) else None,
        )


def read_guard(source: str | os.PathLike, **hub_options: Any) -> tuple[Path, dict[str, Any]]:
    """The folder of a saved guard, downloaded if need be, and its description."""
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
    if is_remote:
        folder = Path(snapshot_download(str(source), **hub_options))
    description = read_json(folder / DESCRIPTION)
    if (version := isinstance(description, dict) and description.get("format_version")) != _FORMAT_VERSION:
        raise ValueError(f"Expected a guard of format {_FORMAT_VERSION} in {source}, got {version}. Upgrade hf-firo.")
    return folder, description
