"""Ways to misspell a word."""
