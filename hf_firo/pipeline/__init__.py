"""The Hugging Face adapter: inputs, options, the `text-denoising` pipeline and its registration."""
