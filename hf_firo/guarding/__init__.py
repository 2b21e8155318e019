"""The denoiser in front of other models, and offsets back into the original text."""
