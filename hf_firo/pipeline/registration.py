"""Tell transformers about the model, the tokenizer and the task."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from hf_firo.model.configuration import FiroConfig
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.pipeline.denoising import TASK, TextDenoisingPipeline

DEFAULT_MODEL = str(Path(__file__).parents[1] / "pretrained")


def register(uploader: Callable[..., Any]) -> None:
    TextDenoisingPipeline.uploader = uploader
    AutoConfig.register(FiroConfig.model_type, FiroConfig)
    AutoModel.register(FiroConfig, FiroForTextDenoising)
    AutoTokenizer.register(FiroConfig, FiroTokenizer)
    default = (DEFAULT_MODEL, "main")
    PIPELINE_REGISTRY.register_pipeline(
        TASK,
        pipeline_class=TextDenoisingPipeline,
        pt_model=FiroForTextDenoising,
        # transformers 4 wants a default for each framework.
        default={"model": {"pt": default} if transformers.__version__.startswith("4.") else default},
        type="text",
    )
