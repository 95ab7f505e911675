"""Optimisers, the training loop, checkpoints, evaluation and baselines."""
