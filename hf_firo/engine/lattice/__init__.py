"""The edges of a text with their chances, and the best path through them."""
