"""From text to a saved model."""
