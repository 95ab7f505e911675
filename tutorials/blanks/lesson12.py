"""Lesson 12: what a tree gives. Check with `python tutorials/check.py 12`.

A `tree` has `parents`, `lemmas` and `relations`, with an entry for each word, and
`tree.children()` lists each node's children.
"""

from lesson05 import children_first


def subject_of(tree, j):
    """12.1  Who does it? Return the node of the noun that is the subject of verb j.

    Usually it is the verb's "nsubj" child. But an "xcomp" verb, as in "failed to chase", has its
    parent's subject. And in "the dog that chased", the "nsubj" child is only the word "that",
    which stands for the verb's parent.
    """
    raise NotImplementedError


def polarity(tree):
    """12.2  Pass polarity DOWN the tree, using your 5.1. Return a list of 1 or -1 for each node.

    The root and each "relcl" verb start from 1, and any other node from its parent's polarity.
    That flips if the node is the "xcomp" of "fail", and flips if it has a child "never".
    """
    raise NotImplementedError


def compose(lemma, relation, below):
    """12.3  Did the chase happen? Do one node's job, and pass the evidence UP the tree.

    Like a Child-Sum node, you see only your own word and `below`, a list of what your children
    returned, in no fixed order. Return any state that you like, but at the "root" return True
    or False.
    """
    raise NotImplementedError


def truth_table(word, below):
    """12.4  Like 12.3, but for formulas. Return the truth table of your node's subformula.

    `word` is "a", "b", "c", "not", "and" or "or", and `below` is a list of your children's tables.
    A table is a list of 8 values, True or False. In row r, the letter a is true if r & 1, b is
    true if r & 2, and c is true if r & 4.
    """
    raise NotImplementedError
