"""The restricted output space: which vocabulary words a token may become."""
