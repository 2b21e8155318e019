"""A file of distinct changes for a person to mark, and the verdicts that come back in it."""
