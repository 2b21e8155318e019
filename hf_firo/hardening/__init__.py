"""Fine-tune a classifier on what gets past the denoiser."""
