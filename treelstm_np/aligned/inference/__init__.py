"""Natural logic for a pair: the edits from the text to the hypothesis, and what breaks a proof.

The findings become features of the nodes, and the Tree-LSTM learns what they add up to.
"""
