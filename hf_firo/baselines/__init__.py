"""The defences that the paper compares FiRo with. See docs/baselines.md."""

from hf_firo.baselines.roben import RobEn
from hf_firo.baselines.scrnn import ScRNN

__all__ = ["RobEn", "ScRNN"]
