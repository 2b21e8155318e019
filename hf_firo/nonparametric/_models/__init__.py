"""Reads fitted estimators: their transformers, and the trees of each library."""
