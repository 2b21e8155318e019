"""Ask the Hub whether it will take a card."""

from huggingface_hub import HfApi, RepoCard
from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status


def validate_card(api: HfApi, card: RepoCard) -> None:
    """A commit makes the same check, but by then a refusal leaves an empty repository behind."""
    # RepoCard.validate ignores HF_ENDPOINT, and would send a private Hub's card to the public one.
    answer = get_session().post(
        f"{api.endpoint}/api/validate-yaml",
        json={"content": str(card), "repoType": card.repo_type},
        headers=build_hf_headers(token=api.token),
    )
    if answer.status_code == 400:
        reasons = "; ".join(error["message"] for error in answer.json()["errors"])
        raise ValueError(f"Expected a card that the Hub accepts, got its refusal: {reasons}. Nothing was created.")
    hf_raise_for_status(answer)
