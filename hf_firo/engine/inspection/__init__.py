"""Where a text was tampered with, and how likely it is that it was."""
