"""Read a statute as rules, and test a hypothesis against them.

`layout` finds the articles and sentences, `statements` their effects and conditions, and `rules`
ties provisos and references to them. `facts` reads the hypothesis, and `findings` compares the two.
"""
