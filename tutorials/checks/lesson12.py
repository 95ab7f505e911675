"""The checks and hints for lesson 12."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect
from toolbox.stories import story
from treelstm_np.data import formulas


def stories():
    """Short sentences first, so that a failure is easy to read."""
    rng = np.random.default_rng(0)
    return sorted((story(rng, 2 + n % 3) for n in range(150)), key=lambda s: len(s.tree))


@exercise(
    "First climb from j for as long as the relation is xcomp.",
    'Then find the "nsubj" among tree.children()[j]. If it is "that", return tree.parents[j].',
)
def subject_of(answer):
    for tree, _, chaser, _ in stories():
        yours = answer(tree, tree.lemmas.index("chase"))
        assert yours == chaser, (
            f'In "{tree.text}", the subject of "chase" is node {chaser}, '
            f'"{tree.words[chaser]}". You gave {yours}.'
        )


@exercise(
    "A node needs its parent's polarity, so visit parents first, as a backward pass does.",
    "Your children_first takes a list: list(tree.parents). Both flips can happen at one node.",
)
def polarity(answer):
    for tree, right, _, _ in stories():
        yours = answer(tree)
        assert yours is not None and len(yours) == len(tree), "Return a value for each node."
        for j, word in enumerate(tree.words):
            assert yours[j] == right[j], (
                f'In "{tree.text}", node {j}, "{word}", has polarity {right[j]}. '
                f"You gave {yours[j]}."
            )


@exercise(
    'A subtree needs to report little: that it is the word "never", that it holds no chase, or '
    "whether its chase happened and whether a word further up can still change that.",
    '"chase" starts at True. While that is still open, "fail" flips it and a child "never" flips '
    'it. Once a "relcl" verb has applied its own flips, the answer is settled.',
)
def compose(answer):
    rng = np.random.default_rng(0)

    def state(tree, j):
        below = [state(tree, k) for k in rng.permutation(tree.children()[j])]
        return answer(tree.lemmas[j], tree.relations[j], below)

    for tree, _, _, happened in stories():
        yours = state(tree, tree.root)
        assert isinstance(yours, bool | np.bool_), f"The root gave {yours!r}, not True or False."
        assert yours == happened, f'For "{tree.text}" the answer is {happened}. You gave {yours}.'


@exercise(
    "A letter has no children, so its table comes from the row numbers. An operator works row by "
    "row, on its children's tables.",
    "For a, the table is [bool(r & 1) for r in range(8)]. For an operator, zip(*below) gives one "
    "row of every child at a time.",
)
def truth_table(answer):
    def table(tree, j):
        return answer(tree.words[j], [table(tree, k) for k in tree.children()[j]])

    small = ["a", "b", "c", "not b", "a and c", "b or c", "a or a", "a and not a"]
    for text in [*small, "not (a and (b or not c)) or (c and not not a)"]:
        tree = formulas.parse(text)
        expect(f'The table of "{text}"', table(tree, tree.root), formulas.truth_table(tree, "abc"))
