"""Tell transformers about the model, the tokenizer and the task."""

from pathlib import Path

import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from hf_firo.configuration_firo import FiroConfig
from hf_firo.modeling_firo import FiroForTextDenoising
from hf_firo.pipeline import TASK, TextDenoisingPipeline
from hf_firo.tokenization_firo import FiroTokenizer

DEFAULT_MODEL = str(Path(__file__).parent / "pretrained")


def register() -> None:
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
