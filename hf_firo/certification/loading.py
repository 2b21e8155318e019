"""A classifier by its folder or Hub id."""

from typing import Any

import transformers
from transformers.utils import has_file

from hf_firo.guarding.guards import load_guarded
from hf_firo.guarding.saving import DESCRIPTION


def load_model(name: str, device: Any = None) -> Any:
    """A saved guard, or else a pipeline. A model without a trained head would answer at random, so it is refused."""
    # First, since it says best what is wrong with a name.
    transformers.AutoConfig.from_pretrained(name)
    if has_file(name, DESCRIPTION):
        return load_guarded(name, device=device)
    model, info = transformers.AutoModelForSequenceClassification.from_pretrained(name, output_loading_info=True)
    if missing := sorted(info["missing_keys"]):
        raise ValueError(f"Expected a fine-tuned classifier, but {name} lacks the weights {missing[:2]}.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, device=device)
