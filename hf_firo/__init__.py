"""Keeps NLP models working on noisy text. Importing this package registers `pipeline("text-denoising")`."""

from importlib.metadata import version

from hf_firo.adaptation.adapting import adapt
from hf_firo.certification.certifying import certify
from hf_firo.engine.clusters.custom import register_clusters
from hf_firo.guarding.guards import guard, load_guarded
from hf_firo.hub.models import push_model
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.pipeline import registration
from hf_firo.pipeline.columns import ColumnDenoiser
from hf_firo.pipeline.denoising import TextDenoisingPipeline
from hf_firo.pipeline.registration import DEFAULT_MODEL

__version__ = version("hf-firo")
__all__ = [
    "DEFAULT_MODEL",
    "ColumnDenoiser",
    "FiroConfig",
    "FiroForTextDenoising",
    "FiroTokenizer",
    "TextDenoisingPipeline",
    "adapt",
    "certify",
    "guard",
    "load_guarded",
    "register_clusters",
]

registration.register(push_model)
