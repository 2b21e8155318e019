"""The user's columns, and the changes that an attack may make to them."""
