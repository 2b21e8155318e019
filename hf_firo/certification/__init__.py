"""Prove that no typo changes a prediction, or find one that does. `hf_firo.certify` is the way in."""
