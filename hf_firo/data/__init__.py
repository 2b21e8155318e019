"""Users' files and tables."""
