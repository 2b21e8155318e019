"""Text in, corrections out, with NumPy and numba alone. Start reading at denoiser.py."""
