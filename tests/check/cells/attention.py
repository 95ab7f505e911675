"""Attention over the children, built from small layers that each have a backward function."""

import numpy as np


def init_weights(rng, D, H):
    shapes = {"query": (H, D), "key": (H, H), "mix": (H, D + H), "bias": (H,)}
    return {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}


def softmax(scores):
    powers = np.exp(scores - scores.max())
    return powers / powers.sum()


def softmax_backward(grad, probs):
    inner = grad @ probs
    return probs * (grad - inner)


def affine_backward(grad, matrix, vector):
    return np.outer(grad, vector), matrix.T @ grad


def node_forward(theta, word, kids):
    width = kids.shape[1]
    saved = {"word": word, "kids": kids}
    context = np.zeros(width)
    if len(kids):
        q = theta["query"] @ word
        keys = kids @ theta["key"].T
        alpha = softmax(keys @ q / np.sqrt(width))
        context = alpha @ kids
        saved.update(q=q, keys=keys, alpha=alpha)
    joined = np.concatenate([word, context])
    out = np.tanh(theta["mix"] @ joined + theta["bias"])
    saved.update(joined=joined, out=out)
    return out, saved


def node_backward(theta, saved, upstream):
    word, kids = saved["word"], saved["kids"]
    grad = {}
    delta = upstream * (1 - saved["out"] ** 2)
    grad["bias"] = delta
    grad["mix"], g_joined = affine_backward(delta, theta["mix"], saved["joined"])
    g_word = g_joined[: len(word)].copy()
    g_context = g_joined[len(word) :]
    if not len(kids):
        return grad, g_word, None
    g_kids = np.outer(saved["alpha"], g_context)
    g_alpha = kids @ g_context
    g_scores = softmax_backward(g_alpha, saved["alpha"]) / np.sqrt(kids.shape[1])
    g_keys = np.outer(g_scores, saved["q"])
    g_q = saved["keys"].T @ g_scores
    grad["key"] = g_keys.T @ kids
    g_kids += g_keys @ theta["key"]
    grad["query"], via_query = affine_backward(g_q, theta["query"], word)
    g_word += via_query
    return grad, g_word, g_kids
