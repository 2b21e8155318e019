"""The region-based attack on k nearest neighbours."""
