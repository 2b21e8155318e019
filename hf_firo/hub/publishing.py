"""Publish the built-in model and the metric Spaces under one account."""

import os
import re
import shutil
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers
from huggingface_hub import HfApi

from hf_firo.hub.cards import model_card
from hf_firo.hub.models import write_repository
from hf_firo.hub.shipped import METRICS, shipped_folder
from hf_firo.pipeline.denoising import TASK
from hf_firo.pipeline.registration import DEFAULT_MODEL

MODEL_NAME = "firo-en"


def _write_space(metric: str, folder: Path) -> None:
    """A metric's folder with a copy of the package, less the model: the Space has nowhere to install it from."""
    shutil.copytree(shipped_folder("metrics") / metric, folder, ignore=shutil.ignore_patterns("__pycache__", "*.lock"))
    package = Path(__file__).parents[1]
    for source in package.rglob("*.py"):
        if (relative := source.relative_to(package)).parts[0] not in ("metrics", "hub_cards"):
            (folder / "hf_firo" / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / "hf_firo" / relative)
    # The package reads its version from here.
    (folder / "hf_firo.dist-info").mkdir()
    (folder / "hf_firo.dist-info/METADATA").write_text(f"Name: hf-firo\nVersion: {version('hf-firo')}\n")
    others = [line for line in (folder / "requirements.txt").read_text().splitlines() if line != "hf-firo"]
    dependencies = [line for line in requires("hf-firo") or [] if "extra ==" not in line]
    (folder / "requirements.txt").write_text("\n".join([*others, *dependencies]) + "\n")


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
    denoise = transformers.pipeline(TASK, model=DEFAULT_MODEL, device="cpu")  # type: ignore[call-overload]
    model_id = f"{account}/{MODEL_NAME}"
    if dry_run is not None:
        folders = [Path(dry_run, name) for name in (MODEL_NAME, *METRICS)]
        write_repository(denoise, folders[0], str(model_card(denoise, model_id)))
        for folder in folders[1:]:
            _write_space(folder.name, folder)
        return [str(folder) for folder in folders]

    addresses = [str(denoise.push_to_hub(model_id, private=private, token=token, replace_card=replace_card).repo_url)]
    api = HfApi(token=token, library_name="hf-firo")
    with TemporaryDirectory() as staging:
        for metric in METRICS:
            _write_space(metric, Path(staging, metric))
            space = api.create_repo(
                f"{account}/{metric}", repo_type="space", space_sdk="gradio", private=private, exist_ok=True
            )
            api.upload_folder(
                repo_id=space.repo_id,
                repo_type="space",
                folder_path=Path(staging, metric),
                commit_message=f"Upload the {metric} metric of hf-firo {version('hf-firo')}",
            )
            addresses.append(str(space))
    return addresses
