"""The network, its tokenizer and the rescorer, and the folder that holds them."""
