"""TextAttack recipes, model wrappers and an augmenter. They need the extra `attacks`; see docs/attacks.md."""

from hf_firo._extras import import_extra

try:
    import_extra("textattack", "attacks")
except LookupError as error:
    raise ImportError(
        "TextAttack cannot be imported without NLTK's stop words, and its download of them failed. "
        "Run: python -m nltk.downloader stopwords. Offline, point NLTK_DATA at a folder with corpora/stopwords."
    ) from error

from hf_firo.attacks.augmenter import NoiseAugmenter
from hf_firo.attacks.entities import EntityF1
from hf_firo.attacks.examples import read_examples
from hf_firo.attacks.recipes import FiroBlackBox, FiroDisguise, FiroExhaustive, FiroNER, FiroWhiteBox
from hf_firo.attacks.wrappers import DefendedModelWrapper, EntityModelWrapper

__all__ = [
    "DefendedModelWrapper",
    "EntityF1",
    "EntityModelWrapper",
    "FiroBlackBox",
    "FiroDisguise",
    "FiroExhaustive",
    "FiroNER",
    "FiroWhiteBox",
    "NoiseAugmenter",
    "read_examples",
]
