"""Adapt a recursive model over node objects to the whole-tree `forward` and `backward`.

The model gives `tree_forward(weights, table, root)`, which returns the root's h and a cache, and
`tree_backward(weights, cache, dh)`, which takes the upstream gradient of that h.
"""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.trees import Forest


class Node(SimpleNamespace):
    """The node that a model gets if its file has no `make_node`. Any attribute may be set."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, word: int, x: Array, children: list[Any]) -> None:
        super().__init__(word=word, x=x, children=children)


def whole_tree_functions(
    names: Mapping[str, Any], every_node: bool
) -> dict[str, Callable[..., Any]]:
    """Build `forward` and `backward` from `tree_forward` and `tree_backward`.

    Args:
        names: The model's functions by name.
        every_node: Whether to encode the subtree under every node. If not, h is zero except at
            the roots.

    Returns:
        The two functions by name.
    """
    make_node = names.get("make_node") or Node

    def forward(
        forest: Forest, inputs: tuple[Array, Indices], weights: Weights
    ) -> tuple[Array, Any]:
        table, rows = inputs

        def build(j: int, nodes: dict[int, Any]) -> Any:
            children = [build(k, nodes) for k in forest.children[j]]
            nodes[j] = make_node(int(rows[j]), table[rows[j]], children)
            return nodes[j]

        states, trees = {}, {}
        for j in range(len(forest)) if every_node else forest.roots.tolist():
            nodes: dict[int, Any] = {}
            result = names["tree_forward"](weights, table, build(j, nodes))
            if not (isinstance(result, tuple) and len(result) == 2):
                raise TypeError("tree_forward must return the root's h and a cache")
            states[j], trees[j] = np.array(result[0]), (result[1], nodes)
        zeros = np.zeros_like(next(iter(states.values())))
        return np.array([states.get(j, zeros) for j in range(len(forest))]), (inputs, trees)

    def backward(forest: Forest, weights: Weights, cache: Any, dh: Array) -> tuple[Weights, Array]:
        (table, rows), trees = cache
        dweights: Weights = {}
        dtable = np.zeros_like(table)
        for j, (tree_cache, nodes) in trees.items():
            if not dh[j].any():
                continue
            result = names["tree_backward"](weights, tree_cache, dh[j])
            gradients, dwords = result if isinstance(result, tuple) else (result, None)
            if not isinstance(gradients, Mapping):
                raise TypeError("tree_backward must return dweights, or dweights and dtable")
            for name, gradient in gradients.items():
                if gradient is not None:
                    dweights[name] = dweights.get(name, 0) + gradient
            if dwords is not None:
                dtable += dwords
                continue
            for k, node in nodes.items():
                if (dx := getattr(node, "dx", None)) is not None:
                    dtable[rows[k]] += dx
        return dweights, dtable

    return {"forward": forward, "backward": backward}
