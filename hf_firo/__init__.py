"""Keeps NLP models working on noisy text. Importing this package registers `pipeline("text-denoising")`."""

from importlib.metadata import version

from hf_firo import registration
from hf_firo.certification.certifying import certify
from hf_firo.clusters.custom import register_clusters
from hf_firo.configuration_firo import FiroConfig
from hf_firo.guarding import guard
from hf_firo.modeling_firo import FiroForTextDenoising
from hf_firo.pipeline import TextDenoisingPipeline
from hf_firo.registration import DEFAULT_MODEL
from hf_firo.tokenization_firo import FiroTokenizer

__version__ = version("hf-firo")
__all__ = [
    "DEFAULT_MODEL",
    "FiroConfig",
    "FiroForTextDenoising",
    "FiroTokenizer",
    "TextDenoisingPipeline",
    "certify",
    "guard",
    "register_clusters",
]

registration.register()
