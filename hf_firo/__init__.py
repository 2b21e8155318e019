"""Keeps NLP models working on noisy text. Importing this package registers `pipeline("text-denoising")`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_firo._registration import register_with_transformers

__version__ = "0.2.0"
TASK = "text-denoising"
DEFAULT_MODEL = str(Path(__file__).parent / "pretrained")

# Each is imported on first use, because most need torch or numba.
_MODULES = {
    "Alternative": "engine.corrections",
    "ColumnDenoiser": "pipeline.columns",
    "Correction": "engine.corrections",
    "Denoised": "engine.corrections",
    "Denoiser": "pipeline.denoiser",
    "FiroConfig": "model.configuration",
    "FiroForTextDenoising": "model.network",
    "FiroTokenizer": "model.tokenizer",
    "NoiseCollator": "hardening.augmenting",
    "Suggestion": "engine.corrections",
    "SuspiciousTextError": "guarding.gate",
    "TextDenoisingPipeline": "pipeline.denoising",
    "adapt": "adaptation.adapting",
    "add_noise": "hardening.augmenting",
    "audit": "auditing.auditing",
    "certify": "certification.certifying",
    "guard": "guarding.guards",
    "harden": "hardening.hardening",
    "load_guarded": "guarding.guards",
    "register_clusters": "engine.clusters.custom",
}

if TYPE_CHECKING:
    from hf_firo.adaptation.adapting import adapt as adapt
    from hf_firo.auditing.auditing import audit as audit
    from hf_firo.certification.certifying import certify as certify
    from hf_firo.engine.clusters.custom import register_clusters as register_clusters
    from hf_firo.engine.corrections import Alternative as Alternative
    from hf_firo.engine.corrections import Correction as Correction
    from hf_firo.engine.corrections import Denoised as Denoised
    from hf_firo.engine.corrections import Suggestion as Suggestion
    from hf_firo.guarding.gate import SuspiciousTextError as SuspiciousTextError
    from hf_firo.guarding.guards import guard as guard
    from hf_firo.guarding.guards import load_guarded as load_guarded
    from hf_firo.hardening.augmenting import NoiseCollator as NoiseCollator
    from hf_firo.hardening.augmenting import add_noise as add_noise
    from hf_firo.hardening.hardening import harden as harden
    from hf_firo.model.configuration import FiroConfig as FiroConfig
    from hf_firo.model.network import FiroForTextDenoising as FiroForTextDenoising
    from hf_firo.model.tokenizer import FiroTokenizer as FiroTokenizer
    from hf_firo.pipeline.columns import ColumnDenoiser as ColumnDenoiser
    from hf_firo.pipeline.denoiser import Denoiser as Denoiser
    from hf_firo.pipeline.denoising import TextDenoisingPipeline as TextDenoisingPipeline
else:
    # Hidden from type checkers, which would then take any misspelt name for one of ours.
    __all__ = ["DEFAULT_MODEL", *_MODULES]

    def __getattr__(name: str) -> Any:
        if Path(__file__).parent.joinpath(name, "__init__.py").is_file():
            return importlib.import_module(f"{__name__}.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_MODULES]


register_with_transformers()
