"""Stretches of text that may be other words than they seem, and the ways to read them."""
