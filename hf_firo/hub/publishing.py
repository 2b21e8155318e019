"""Publish the built-in model and the metric Spaces under one account."""

import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import SpaceCard

import hf_firo
from hf_firo.hub.cards import model_card
from hf_firo.hub.models import push_model, write_repository
from hf_firo.hub.shipped import METRICS, shipped_folder
from hf_firo.hub.uploads import Repository, validate_card

MODEL_NAME = "firo-en"


def _write_space(metric: str, folder: Path) -> None:
    """A static Space, which runs nothing: it shows the card, and `evaluate.load` fetches the script from it."""
    folder.mkdir()
    for name in ("README.md", "requirements.txt", f"{metric}.py"):
        shutil.copyfile(shipped_folder("metrics") / metric / name, folder / name)


def publish(
    account: str,
    *,
    private: bool | None = None,
    token: str | None = None,
    replace_card: bool = False,
    dry_run: str | os.PathLike[str] | None = None,
) -> list[str]:
    """Upload the model `account/firo-en` and the Spaces `account/robustness` and so on; return their addresses.

    With `dry_run`, a new folder, it writes the four repositories there and contacts no one.
    """
    if not isinstance(account, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]*", account):
        raise ValueError(f"Expected the name of a user or an organisation, with no slash, got {account!r}.")
    if dry_run is not None and Path(dry_run).exists() and (Path(dry_run).is_file() or any(Path(dry_run).iterdir())):
        raise FileExistsError(f"Expected a new or empty folder, but {dry_run} is in use. Name another.")
    denoise = hf_firo.Denoiser()
    model_id = f"{account}/{MODEL_NAME}"
    if dry_run is not None:
        folders = [Path(dry_run, name) for name in (MODEL_NAME, *METRICS)]
        write_repository(denoise, folders[0], str(model_card(denoise, model_id)))
        for folder in folders[1:]:
            _write_space(folder.name, folder)
        return [str(folder) for folder in folders]

    for metric in METRICS:
        validate_card(SpaceCard.load(shipped_folder("metrics") / metric / "README.md"), token)
    addresses = [str(push_model(denoise, model_id, private=private, token=token, replace_card=replace_card).repo_url)]
    with TemporaryDirectory() as staging:
        for metric in METRICS:
            _write_space(metric, Path(staging, metric))
            space = Repository(f"{account}/{metric}", private=private, token=token, is_space=True)
            space.upload(Path(staging, metric), f"Upload the {metric} metric of hf-firo {hf_firo.__version__}")
            addresses.append(space.url)
    return addresses
