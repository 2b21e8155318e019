"""Find a model's folder, on the disk or on the Hub."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only")


class Source:
    """A folder, or one commit of a Hub repository, whose files are fetched when they are asked for."""

    def __init__(self, name: str | os.PathLike[str], first_file: str, subfolder: str | None = None, **hub: Any) -> None:
        """`first_file` must exist. `hub` holds options of `hf_hub_download`."""
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"Expected the model to be a folder or a Hub id, got {type(name).__name__}. Save it first.")
        self.folder = Path(name, subfolder or "").expanduser()
        self._hub: dict[str, Any] | None = None
        if not Path(name).expanduser().is_dir():
            self._hub = {"repo_id": os.fspath(name), "subfolder": subfolder or None, **hub}
            self.folder = self._first_download(first_file).parent
            # The cache names a snapshot by its commit. So all files are of the same one.
            self._hub["revision"] = self.folder.parts[-1 - len(Path(subfolder or "").parts)]
        self.file(first_file)

    def _first_download(self, name: str) -> Path:
        from huggingface_hub import errors, hf_hub_download

        assert self._hub
        try:
            return Path(hf_hub_download(filename=name, **self._hub))
        except (errors.HFValidationError, errors.HfHubHTTPError, errors.EntryNotFoundError) as error:
            raise FileNotFoundError(
                f"Expected a model folder, or the id of a model on the Hub with a {name}, got "
                f"{self._hub['repo_id']!r}. Check the name, and for a private model the token. The Hub's client says: "
                f"{error}"
            ) from error

    def optional_file(self, name: str) -> Path | None:
        if self._hub:
            from huggingface_hub import errors, hf_hub_download

            with suppress(errors.EntryNotFoundError):
                hf_hub_download(filename=name, **self._hub)
        return self.folder / name if (self.folder / name).is_file() else None

    def file(self, name: str) -> Path:
        if path := self.optional_file(name):
            return path
        raise FileNotFoundError(
            f"Expected {name} in the model folder {self.folder}, but it is missing. Copy or download the whole folder."
        )

    def fetch_subfolder(self, name: str) -> None:
        if self._hub:
            from huggingface_hub import snapshot_download

            hub = dict(self._hub)
            snapshot_download(allow_patterns=Path(hub.pop("subfolder") or "", name, "*").as_posix(), **hub)
