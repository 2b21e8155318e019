"""Words and their offsets, protected spans, disguises, letter case, and cutting long text."""
