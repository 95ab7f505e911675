"""The layers that only the aligned network uses, each a forward and backward pair."""
