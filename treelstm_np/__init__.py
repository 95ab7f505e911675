"""Tree-LSTMs for entailment, logic and labelled trees, with every gradient written by hand.

>>> import treelstm_np
>>> model = treelstm_np.train(epochs=3, members=1)  # the built-in synthetic corpus
>>> model.predict("A dog runs", "A dog does not run").label
'contradiction'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treelstm_np.data.examples import LabelledTree as LabelledTree
    from treelstm_np.data.vectors.word2vec import train_vectors as train_vectors
    from treelstm_np.errors import InputError as InputError
    from treelstm_np.errors import MissingResourceError as MissingResourceError
    from treelstm_np.errors import TreeLSTMError as TreeLSTMError
    from treelstm_np.estimator import TreeLSTMClassifier as TreeLSTMClassifier
    from treelstm_np.experiments.comparison import compare as compare
    from treelstm_np.experiments.reproduction import reproduce as reproduce
    from treelstm_np.experiments.search import tune as tune
    from treelstm_np.experiments.space import Range as Range
    from treelstm_np.model.model import Model as Model
    from treelstm_np.model.model import load as load
    from treelstm_np.model.run import train as train
    from treelstm_np.pairs import Pair as Pair
    from treelstm_np.trees import Forest as Forest
    from treelstm_np.trees import Tree as Tree

# Each name is imported on first use, so that importing the package is fast.
_HOMES = {
    "Forest": "trees",
    "InputError": "errors",
    "LabelledTree": "data.examples",
    "MissingResourceError": "errors",
    "Model": "model.model",
    "Pair": "pairs",
    "Range": "experiments.space",
    "Tree": "trees",
    "TreeLSTMClassifier": "estimator",
    "TreeLSTMError": "errors",
    "compare": "experiments.comparison",
    "load": "model.model",
    "reproduce": "experiments.reproduction",
    "train": "model.run",
    "train_vectors": "data.vectors.word2vec",
    "tune": "experiments.search",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
