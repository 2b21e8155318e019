"""Adversarial pruning and the region-based attack (Yang et al. 2020) for scikit-learn's k-NN, trees and forests."""

from importlib.util import find_spec as _find_spec

_REQUIRED = ("cvxpy", "highspy", "joblib", "matplotlib", "pandas", "scipy", "sklearn", "tqdm")
if _missing := [name for name in _REQUIRED if _find_spec(name) is None]:
    raise ImportError(
        f"hf_firo.nonparametric needs the extra 'nonparametric' (missing: {', '.join(_missing)}). "
        'In a clone of hf-firo, run: pip install ".[nonparametric]"'
    )

from ._adversarial_training import AdversarialTrainingClassifier
from ._black_box import BlackBoxAttack
from ._confident_pruning import ConfidentPruning
from ._direct import DirectAttack
from ._measures import astuteness, astuteness_scorer, defscore, empirical_robustness
from ._plot import plot_regions
from ._pruning import AdversarialPruning, AdversarialPruningClassifier
from ._region_attack import RegionBasedAttack
from ._result import AttackResult
from ._robust_splitting import RobustForestClassifier

__all__ = [
    "AdversarialPruning",
    "AdversarialPruningClassifier",
    "AdversarialTrainingClassifier",
    "AttackResult",
    "BlackBoxAttack",
    "ConfidentPruning",
    "DirectAttack",
    "RegionBasedAttack",
    "RobustForestClassifier",
    "astuteness",
    "astuteness_scorer",
    "defscore",
    "empirical_robustness",
    "plot_regions",
]
