"""Explain an answer on two texts by the influence of their words and sentences.

Shapes: N nodes, the text's and then the hypothesis's; C labels; L layers.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.errors import InputError
from treelstm_np.layers.activations import softmax
from treelstm_np.model.explanation import alignment_view, deletion
from treelstm_np.pairs import Pair
from treelstm_np.training.predictions import Prediction
from treelstm_np.viz.explanation import Explanation, Shortcut
from treelstm_np.viz.sides import Side


def explain(
    model: Any, pair: Pair, answer: Prediction, description: str, label: str | None
) -> Explanation:
    """Explain a parsed pair: what supports `label`, which by default is the model's answer."""
    settings, readout = model.settings, model.readout
    explained = answer.label if label is None else _find_label(label, model.labels)
    k = model.labels.index(explained)

    batches = [examples.batch(np.zeros(1, np.intp)) for examples in model.prepare([pair.trees])]
    members = list(zip(model.networks, batches, strict=True))
    outputs = model.outputs([pair.trees])
    dlogits = log_odds_gradient((outputs @ readout.W + readout.b)[0], k)
    doutputs = (readout.W @ dlogits / len(members)).astype(
        model.networks[0].parameters.values.dtype
    )[None]
    gradient = np.sum([network.influence(batch, doutputs) for network, batch in members], axis=0)
    gates = [
        [trace.f.mean(axis=1) for trace in network.traces(batch) if trace.f.size]
        for network, batch in members
    ]
    forget = np.mean(gates, axis=0).reshape(-1, len(gradient))  # (L, N)
    if not (np.isfinite(gradient).all() and np.isfinite(forget).all()):
        raise InputError("the model gives numbers that are not finite, so it cannot be explained")
    influences = deletion.measure(
        lambda trees: model.predictions(trees).probabilities, *pair.trees, k
    )

    aligned = settings.network == "aligned"
    structure = settings.structure if aligned else "tree"
    matches = logic = proof = findings = None
    if aligned and settings.alignment:
        matches, logic, proof, findings = alignment_view.view(model, pair.trees)

    def side(s: int, typed: str, nodes: slice) -> Side:
        return Side(
            typed,
            model.task.walked(settings, pair.trees)[s],
            influence=np.nan_to_num(influences.words[s]),
            measured=~np.isnan(influences.words[s]),
            gradient=gradient[nodes],
            forget=None if structure == "bag" or not settings.recurrence else forget[:, nodes],
            matches=matches and matches[nodes],
            logic=logic[nodes] if logic and proof else None,
            sentences=() if s else influences.sentences,
        )

    return Explanation(
        answer.label,
        answer.probabilities,
        answer.relatedness,
        explained,
        side(0, pair.text, slice(len(pair.trees[0]))),
        side(1, pair.hypothesis, slice(len(pair.trees[0]), None)),
        description,
        _shortcut(model, pair, outputs),
        asked=label is not None,
        proof=proof,
        findings=tuple(findings or ()),
    )


def _find_label(typed: str, labels: Sequence[str]) -> str:
    """Accept `Not entailment`, as the page spells it, for `not_entailment`."""
    name = re.sub(r"[\s_-]+", "_", typed.strip().lower())
    if name not in labels:
        raise InputError(f"the model has no label {typed!r}; choose from {', '.join(labels)}")
    return name


def log_odds_gradient(logits: Array, k: int) -> Array:
    """(C,) the gradient of log(p_k / (1 - p_k)), which is logit k less the others' log-sum-exp.

    The gradient of p_k itself vanishes when the model is confident.
    """
    return np.insert(-softmax(np.delete(logits, k)[None])[0], k, 1)


def _shortcut(model: Any, pair: Pair, outputs: Array) -> Shortcut | None:
    if model.cascade is None:
        return None
    first = model.cascade.first_scores([pair.trees], model.lexicon.embed, model.settings)
    if model.cascade.band.borderline(first)[0]:
        return None
    (answer,) = model.readout.answer(model.settings, model.labels, outputs)
    return Shortcut(float(first[0]), answer.probabilities)
