"""Lets `trust_remote_code=True` load this model in a process that has not imported hf-firo. It must be installed."""

from transformers import PretrainedConfig

try:
    import hf_firo  # Registers the model, the tokenizer and the task.
except ModuleNotFoundError as error:
    raise ImportError(f"This model needs hf-firo ({error}). In a clone of hf-firo, run: pip install .") from error


class FiroConfig(PretrainedConfig):
    """Stands in for the real class, which transformers would mark as remote code and copy on every later save."""

    @classmethod
    def from_pretrained(cls, *args, **kwargs):
        return hf_firo.FiroConfig.from_pretrained(*args, **kwargs)
