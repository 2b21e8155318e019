"""The plain form: a text with everything undone that moves the bounds of its words."""
