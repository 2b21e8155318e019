"""From text to the tensors that the model scores."""
