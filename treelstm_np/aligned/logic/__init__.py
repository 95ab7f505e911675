"""Natural logic on dependency trees: what each text asserts, and which edits preserve that.

Nothing here gives a verdict. Each step marks nodes, and the Tree-LSTM learns what the marks mean.
"""
