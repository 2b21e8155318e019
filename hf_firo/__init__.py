"""Keeps NLP models working on noisy text."""
