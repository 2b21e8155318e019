"""Publishing on the Hugging Face Hub. See docs/hub.md."""

from hf_firo.hub.cards import model_card
from hf_firo.hub.publishing import publish

__all__ = ["model_card", "publish"]
