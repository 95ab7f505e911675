"""Entailment between propositional formulas, with the seven relations of Bowman et al. 2015."""

import zlib
from collections.abc import Sequence
from itertools import permutations
from typing import Any

from treelstm_np.data import formulas
from treelstm_np.data.examples import FormulaPair
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.networks.interface import Trees
from treelstm_np.settings import Settings
from treelstm_np.tasks.base import Examples, Task
from treelstm_np.training.predictions import Predictions
from treelstm_np.trees import Tree

OPERATORS = {word: word for word in formulas.OPERATORS}
ORDERS = list(permutations(["x1", "x2", "x3", "x4"]))
LONGEST = 12  # longer formulas are reported with these, as in the published figures


class Logic(Task):
    """The network reads each formula by itself, and its head compares the two roots."""

    noun = "pairs"
    sides = ("text", "hypothesis")
    networks = ("sentence",)
    label_names = formulas.RELATIONS

    def example(self, first: Any, second: Any, reading: ReadOptions) -> FormulaPair:
        if second is None:
            raise InputError("this model compares two formulas, and one was given")
        a, b = (
            side if isinstance(side, Tree) else formulas.parse(str(side), f"the {which} formula")
            for which, side in (("first", first), ("second", second))
        )
        texts = formulas.show(a), formulas.show(b)
        return FormulaPair(*texts, place="the pair", text_tree=a, hypothesis_tree=b)

    def trees(self, settings: Settings, examples: Examples) -> Trees:
        """The formulas, with their atoms renamed."""
        made: dict[tuple[Any, ...], Tree] = {}  # so that equal formulas share one tree
        renamed = []
        for example in examples:
            a, b = example.trees
            names, pair = _new_names(a, b), []
            for tree in (a, b):
                key = tuple(map(names.__getitem__, tree.words)), tree.parents
                if key not in made:
                    made[key] = Tree.unchecked(*key, tree.heights)
                pair.append(made[key])
            renamed.append(tuple(pair))
        return self.reshaped(settings, renamed)

    def tokens(self, tree: Tree) -> Sequence[str]:
        """A chain gets the brackets too, so it is told as much as the tree is."""
        return formulas.show(tree).replace("(", "( ").replace(")", " )").split()

    def note_on_words(self, model: Any, examples: Examples) -> str:
        return "Atoms are renamed in each pair, so any names will do."

    def answer(self, model: Any, examples: Examples) -> Predictions:
        most = sum(word.startswith("x") for word in model.lexicon.words)
        for example in examples:
            a, b = example.trees
            if (count := len({*a.words, *b.words} - OPERATORS.keys())) > most:
                raise InputError(
                    f"{example.place}: the two formulas have {count} different atoms between "
                    f"them, and this model learnt from pairs with at most {most}"
                )
        return super().answer(model, examples)

    def size(self, example: FormulaPair) -> tuple[int, str]:
        """The number of operators in the larger formula."""
        size = min(max(map(formulas.size, example.trees)), LONGEST)
        return size, f"{size}{'+' * (size == LONGEST)} operator{'s' * (size != 1)}"

    def true_labels(self, example: FormulaPair) -> list[Sequence[str | None]]:
        """The relation that would hold if a node's subformula stood for its whole formula."""
        return [*formulas.node_relations(*example.trees)]


def _new_names(a: Tree, b: Tree) -> dict[str, str]:
    """Each word's name for the network: an operator keeps its own, and the atoms get x1, x2, ...

    A relation does not depend on the atoms' names, so a model can read any. The pair's shape
    decides which atom gets which name. If the first always got x1, training would seldom show x4.
    """
    atoms = [word for word in dict.fromkeys(a.words + b.words) if word not in OPERATORS]
    order = ORDERS[zlib.crc32(str((a.parents, b.parents)).encode()) % len(ORDERS)]
    later = (f"x{n + 1}" for n in range(len(order), len(atoms)))
    return OPERATORS | dict(zip(atoms, [*order, *later], strict=False))
