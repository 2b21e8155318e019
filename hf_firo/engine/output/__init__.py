"""From the logits of candidates to corrections."""
