"""Natural logic for one text: its polarity, what it asserts, and who does what.

`meaning.py` runs the steps in order. `lexicon.py` has the words that they look for.
"""
