"""How brittle a classifier is, and what a defence gains. `hf_firo.audit` is the way in."""
