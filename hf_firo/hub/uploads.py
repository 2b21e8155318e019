"""The one way onto the Hub, for models, guards and Spaces."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi, RepoCard
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers, filter_repo_objects, get_session, hf_raise_for_status


def validate_card(card: RepoCard, token: bool | str | None) -> None:
    """A commit makes the same check, but by then a refusal leaves an empty repository behind."""
    # RepoCard.validate ignores HF_ENDPOINT, and would send a private Hub's card to the public one.
    answer = get_session().post(
        f"{HfApi().endpoint}/api/validate-yaml",
        json={"content": str(card), "repoType": card.repo_type},
        headers=build_hf_headers(token=token),
    )
    if answer.status_code == 400:
        reasons = "; ".join(error["message"] for error in answer.json()["errors"])
        raise ValueError(f"Expected a card that the Hub accepts, got its refusal: {reasons}. Nothing was created.")
    hf_raise_for_status(answer)


class Repository:
    """A branch to commit to. It and its repository are created if need be."""

    def __init__(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        revision: str | None = None,
        create_pr: bool = False,
        is_space: bool = False,
    ) -> None:
        self._api, self._create_pr = HfApi(token=token, library_name="hf-firo"), create_pr
        kind, sdk = ("space", "static") if is_space else (None, None)
        url = self._api.create_repo(repo_id, private=private, exist_ok=True, repo_type=kind, space_sdk=sdk)
        self.repo_id, self.url = url.repo_id, str(url)
        self._place: dict[str, Any] = {"repo_id": self.repo_id, "repo_type": kind, "revision": revision}
        if revision is not None and not revision.startswith("refs/pr/"):
            try:
                self._api.create_branch(self.repo_id, branch=revision, repo_type=kind, exist_ok=True)
            except HfHubHTTPError as error:
                # Whoever may not write can still propose a change to a branch that exists.
                if not (create_pr and error.response.status_code == 403):
                    raise

    def has(self, file: str) -> bool:
        return self._api.file_exists(filename=file, **self._place)

    def read_text(self, file: str) -> str:
        with TemporaryDirectory() as folder:
            return Path(self._api.hf_hub_download(filename=file, cache_dir=folder, **self._place)).read_text("utf-8")

    def upload(
        self,
        folder: str | os.PathLike[str],
        commit_message: str,
        commit_description: str | None = None,
        ignore_patterns: list[str] | None = None,
        delete_patterns: list[str] | None = None,
    ) -> CommitInfo:
        """In one commit. Files of the repository that match `delete_patterns` go, unless the folder has them too."""
        files = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
        added = sorted(filter_repo_objects(files, ignore_patterns=ignore_patterns))
        present = self._api.list_repo_files(**self._place) if delete_patterns else []
        deleted = sorted(set(filter_repo_objects(present, allow_patterns=delete_patterns)) - set(added))
        # Unlike this, `upload_folder` opens a pull request only against the main branch.
        return self._api.create_commit(
            operations=[
                *map(CommitOperationDelete, deleted),
                *(CommitOperationAdd(name, files[name]) for name in added),
            ],
            commit_message=commit_message,
            commit_description=commit_description,
            create_pr=self._create_pr,
            **self._place,
        )
