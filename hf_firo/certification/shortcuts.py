"""Quicker ways for a CPU to the same logits. They leave the model as it is."""

import copy
import platform
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

# The heads of these read only the first token. Each names its list of layers, and a layer's parts after the attention.
_BERT_LIKE = "encoder.layer", ("attention.output.dense", "intermediate.dense", "output.dense")
_FIRST_TOKEN_MODELS = {
    **dict.fromkeys(("bert", "electra", "roberta", "xlm-roberta"), _BERT_LIKE),
    "distilbert": ("transformer.layer", ("attention.out_lin", "ffn.lin1", "ffn.lin2")),
}


def _is_as_built(model: Any) -> bool:
    """Whether it has just the modules that transformers builds from its config, and none is hooked or patched."""
    if not type(model).__module__.startswith("transformers."):
        return False
    with torch.device("meta"):
        fresh = type(model)(copy.deepcopy(model.config))
    own, built = ([(name, type(part)) for name, part in one.named_modules()] for one in (model, fresh))
    return own == built and not any(
        part._forward_hooks or part._forward_pre_hooks or "forward" in vars(part) for part in model.modules()
    )


def first_token_layers(model: Any) -> list[nn.Module]:
    """The linear layers of which only the first token's output reaches the logits. None in a model that was altered."""
    if model.config.model_type not in _FIRST_TOKEN_MODELS or not _is_as_built(model):
        return []
    layers, parts = _FIRST_TOKEN_MODELS[model.config.model_type]
    last = [model.base_model.get_submodule(layers)[-1].get_submodule(part) for part in parts]
    # An earlier layer that shares these weights needs all tokens.
    uses = Counter(id(weight) for _, weight in model.named_parameters(remove_duplicate=False))
    return last if all(uses[id(layer.weight)] == 1 for layer in last) else []


class QuickLinear(TorchFunctionMode):
    """Runs `first_only` on the first token alone, and all linear layers by the kernel that `torch.compile` takes.

    On AMD's cores that kernel is twice as fast.
    """

    def __init__(self, first_only: Sequence[nn.Module]) -> None:
        super().__init__()
        self._first_only = {id(layer.weight) for layer in first_only}
        self._has_onednn = torch.backends.mkldnn.is_available() and platform.machine() == "x86_64"

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is nn.functional.linear and len(args) == 3 and set(types) <= {torch.Tensor}:
            if id(args[1]) in self._first_only:
                # The residual sum broadcasts it back to all tokens.
                args = args[0][:, :1].contiguous(), *args[1:]
            if self._has_onednn and args[0].dtype == torch.float32 and args[0].dim() > 1:
                return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return function(*args, **kwargs or {})
