"""Adversarial pruning and the region-based attack (Yang et al. 2020) for k-NN, forests and boosted trees."""

try:
    from ._adversarial_training import AdversarialTrainingClassifier
    from ._audit.auditing import audit
    from ._audit.report import AuditReport
    from ._black_box import BlackBoxAttack
    from ._confident_pruning import ConfidentPruning
    from ._direct import DirectAttack
    from ._measures import astuteness, astuteness_scorer, defscore, empirical_robustness
    from ._plot import plot_regions
    from ._pruning import AdversarialPruning, AdversarialPruningClassifier
    from ._region_attack import RegionBasedAttack
    from ._result import AttackResult, CheckResult
    from ._robust_splitting import RobustForestClassifier
except ModuleNotFoundError as error:
    raise ImportError(
        f"hf_firo.nonparametric needs the extra 'nonparametric', and {error.name} is missing. "
        'In a clone of hf-firo, run: pip install ".[nonparametric]"'
    ) from error

__all__ = [
    "AdversarialPruning",
    "AdversarialPruningClassifier",
    "AdversarialTrainingClassifier",
    "AttackResult",
    "AuditReport",
    "BlackBoxAttack",
    "CheckResult",
    "ConfidentPruning",
    "DirectAttack",
    "RegionBasedAttack",
    "RobustForestClassifier",
    "astuteness",
    "astuteness_scorer",
    "audit",
    "defscore",
    "empirical_robustness",
    "plot_regions",
]
