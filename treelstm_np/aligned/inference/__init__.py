"""Natural logic for a pair: the edits from the text to the hypothesis, and what breaks a proof.

Nothing here gives a verdict. Each step marks nodes, and the Tree-LSTM learns what the marks mean.
"""
