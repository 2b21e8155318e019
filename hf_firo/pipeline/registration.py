"""Importing this tells transformers about the model, the tokenizer and the task."""

import logging

import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from hf_firo import DEFAULT_MODEL, TASK
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.pipeline.denoising import TextDenoisingPipeline

_DEFAULT = (DEFAULT_MODEL, "main")

AutoConfig.register(FiroConfig.model_type, FiroConfig)
AutoModel.register(FiroConfig, FiroForTextDenoising)
AutoTokenizer.register(FiroConfig, FiroTokenizer)
PIPELINE_REGISTRY.register_pipeline(
    TASK,
    pipeline_class=TextDenoisingPipeline,
    pt_model=FiroForTextDenoising,
    # transformers 4 wants a default for each framework.
    default={"model": {"pt": _DEFAULT} if transformers.__version__.startswith("4.") else _DEFAULT},
    type="text",
)
# The notice warns that a default model may change under the user. Ours changes only with the package.
logging.getLogger("transformers.pipelines").addFilter(
    lambda record: not str(record.msg).startswith(f"No model was supplied, defaulted to {DEFAULT_MODEL}")
)
