"""Networks over one tree or two, and what any network must offer the training loop."""
