"""A network's weights and their gradients, each as one flat array with named views into it."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.arrays import Array, Weights


class Parameters:
    """Layers read `weights["cell0"]["W"]`; the optimiser updates the same memory as `values`.

    Attributes:
        values, gradients: (P,) all the weights, and all their gradients.
        weights, dweights: views into those, by layer and then by name.
    """

    def __init__(self, layers: dict[str, Weights], dtype: DTypeLike = np.float32) -> None:
        arrays = [array.ravel() for weights in layers.values() for array in weights.values()]
        self.values: Array = np.concatenate(arrays).astype(dtype)
        self.gradients: Array = np.zeros_like(self.values)
        self.weights = _views(self.values, layers)
        self.dweights = _views(self.gradients, layers)

    def store(self, layer: str, dweights: Weights) -> None:
        """Keep one layer's gradients for the optimiser."""
        for name, gradient in dweights.items():
            self.dweights[layer][name][...] = gradient

    def named(self) -> Weights:
        """Every array of weights, under a name such as `cell0.W`."""
        return {
            f"{layer}.{name}": array
            for layer, weights in self.weights.items()
            for name, array in weights.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Parameters, (self.weights, self.values.dtype)  # a copied view would be detached


def _views(flat: Array, layers: dict[str, Weights]) -> dict[str, Weights]:
    views: dict[str, Weights] = {layer: {} for layer in layers}
    start = 0
    for layer, weights in layers.items():
        for name, array in weights.items():
            views[layer][name] = flat[start : start + array.size].reshape(array.shape)
            start += array.size
    return views
