"""The siamese network of the papers, and what any network must offer the training loop."""
