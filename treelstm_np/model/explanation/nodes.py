"""Explain an answer on formulas or a tree by the answer at every node.

The head is applied to each node's hidden state, as if that node were the root. That takes one
pass, however deep the tree. Shapes: N nodes in all of an example's trees, C labels.
"""

import logging
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.errors import InputError
from treelstm_np.layers.activations import softmax
from treelstm_np.training.predictions import Prediction
from treelstm_np.trees import Tree
from treelstm_np.viz.nodes.answers import NodeAnswers
from treelstm_np.viz.nodes.explanation import TreeExplanation

log = logging.getLogger(__name__)


def explain(model: Any, example: Any, answer: Prediction, description: str) -> TreeExplanation:
    """Set the model's answer at each node beside the true label, where that is known."""
    task = model.task
    (walked,) = task.trees(model.settings, [example])
    probabilities = np.split(node_probabilities(model, walked), [len(walked[0])])
    truths = task.true_labels(example)
    try:
        task.check_scorable(model.labels, [example])
    except InputError as error:
        log.warning(f"{error}. No node is judged by them.")
        truths = [[None] * len(tree) for tree in example.trees]

    sides = []
    for given, tree, p, truth in zip(example.trees, walked, probabilities, truths, strict=False):
        if model.settings.trees != "chain":  # as typed: no atom renamed, and no node added
            tree, p, fragments = given, p[: len(given)], task.fragments(given)
        elif model.settings.targets == "nodes":
            fragments = task.fragments(given)
        else:  # in a chain of the tokens, only the root is still the same node
            truth = [truth[given.root] if parent < 0 else None for parent in tree.parents]
            fragments = [False] * len(tree)
        sides.append(NodeAnswers(tree, model.labels, p, truth, fragments))
    return TreeExplanation(answer, tuple(sides), description, task.label_names)


def node_probabilities(model: Any, trees: tuple[Tree, ...]) -> Array:
    """(N, C) for one tree or two. In a pair, each node is compared with the other tree's root."""
    rows = np.arange(sum(map(len, trees)))
    if len(trees) == 2:  # the head takes N first arguments and then N second arguments
        a, b = trees
        in_a = rows < len(a)
        rows = np.concatenate([np.where(in_a, rows, a.root), np.where(in_a, len(a) + b.root, rows)])
    outputs = []
    for network, examples in zip(model.networks, model.prepare([trees]), strict=True):
        h = network.traces(examples.batch(np.zeros(1, np.intp)))[-1].h
        outputs.append(network.head_forward(h[rows])[0])
    probabilities = softmax(np.mean(outputs, axis=0) @ model.readout.W + model.readout.b)
    if not np.isfinite(probabilities).all():
        raise InputError("the model gives numbers that are not finite, so it cannot be explained")
    return probabilities
