"""The paper's experiments, which `firo benchmark` runs. Nothing here is public."""
