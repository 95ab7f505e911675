"""Look inside a model as it answers one pair.

Shapes: N nodes, the text's and then the hypothesis's; C labels; L layers.
"""

from typing import Any

import numpy as np

from treelstm_np.aligned.features import NAMES
from treelstm_np.aligned.matching import Link
from treelstm_np.arrays import Array
from treelstm_np.errors import InputError
from treelstm_np.layers.activations import softmax
from treelstm_np.pairs import Pair
from treelstm_np.training.fit import Fitted
from treelstm_np.training.predictions import Prediction
from treelstm_np.trees import NO_WORD, Tree
from treelstm_np.viz.explanation import NOTES, Explanation, Match, Shortcut, Side


def explain(model: Fitted, pair: Pair, answer: Prediction, label: str | None = None) -> Explanation:
    """Explain a parsed pair: what speaks for `label`, which by default is the model's answer."""
    settings, networks, readout = model.settings, model.networks, model.readout
    explained = answer.label if label is None else label.lower()
    if explained not in model.labels:
        raise InputError(f"the model has no label {label!r}; choose from {', '.join(model.labels)}")

    batch: Any = networks[0].prepare([pair.trees], model.lexicon.embed).batch(np.zeros(1, np.intp))
    outputs = np.mean([network.forward(batch)[0] for network in networks], axis=0)
    dlogits = log_odds_gradient((outputs @ readout.W + readout.b)[0], model.labels.index(explained))
    doutputs = (readout.W @ dlogits / len(networks)).astype(outputs.dtype)[None]
    influence = np.sum([network.influence(batch, doutputs) for network in networks], axis=0)  # (N,)
    gates = [[trace.f.mean(axis=1) for trace in network.traces(batch)] for network in networks]
    forget = np.mean(gates, axis=0)  # (L, N)
    if not (np.isfinite(influence).all() and np.isfinite(forget).all()):
        raise InputError("the model gives numbers that are not finite, so it cannot be explained")

    aligned = settings.network == "aligned"
    structure = settings.structure if aligned else "tree"
    words = pair.trees[0].words + pair.trees[1].words
    starts, sides = (0, len(pair.trees[0])), []
    for tree, start, other_start in zip(pair.trees, starts, starts[::-1], strict=True):
        nodes = slice(start, start + len(tree))
        matches = None
        if aligned and settings.alignment:
            matches = [
                _match(words[j], words[k], k - other_start, batch.features[j])
                for j, k in enumerate(batch.counterparts[nodes].tolist(), start)
            ]
        walked = Tree.chain(tree.words) if structure == "chain" else tree
        sides.append(
            Side(
                walked, influence[nodes], None if structure == "bag" else forget[:, nodes], matches
            )
        )
    text, hypothesis = sides
    return Explanation(
        answer.label,
        answer.probabilities,
        answer.relatedness,
        explained,
        text,
        hypothesis,
        _describe(model, structure),
        _shortcut(model, pair, outputs),
    )


def log_odds_gradient(logits: Array, k: int) -> Array:
    """(C,) the gradient of log(p_k / (1 - p_k)), which is logit k less the others' log-sum-exp.

    That of p_k itself would fade to nothing just when the model is sure.
    """
    return np.insert(-softmax(np.delete(logits, k)[None])[0], k, 1)


def _shortcut(model: Fitted, pair: Pair, outputs: Array) -> Shortcut | None:
    if model.cascade is None:
        return None
    first = model.cascade.first_scores([pair.trees], model.lexicon.embed, model.settings)
    if model.cascade.band.borderline(first)[0]:
        return None
    (answer,) = model.readout.answer(model.settings, model.labels, outputs)
    return Shortcut(float(first[0]), answer.probabilities)


def _match(word: str, other: str, counterpart: int, features: Array) -> Match | None:
    """Read a word's link off the very features that the network was given."""
    if word == NO_WORD:
        return None
    holds = {name for name, value in zip(NAMES, features, strict=True) if value}
    # Only content words have a link. A function word or a comma has its twin, or has not.
    twin = "unmatched_function_word" not in holds if "word" in holds else word == other
    plain = "same" if twin else "none"
    link = next((name for name in map(str.lower, Link.__members__) if name in holds), plain)
    return Match(counterpart, link, tuple(note for note in NOTES if note in holds))


def _describe(model: Fitted, structure: str) -> str:
    settings, members = model.settings, len(model.networks)
    cell = "binary" if settings.cell == "nary" else "Child-Sum"
    shape = settings.trees if structure == "tree" else structure
    over = {"chain": "chains of words", "bag": "a bag of words"}.get(shape, f"{shape} trees")
    description = (
        f"Preset {settings.preset}: a {cell} Tree-LSTM of "
        f"{' + '.join(map(str, settings.hidden))} units over {over}."
    )
    return description + f" All figures average its {members} networks." * (members > 1)
