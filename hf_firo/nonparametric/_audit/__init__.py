"""The audit of a whole table, and its report."""
