"""A highway cell over the mean of the children, with einsum, a closure and an explicit stack."""

import numpy as np


def init_weights(rng, D, H):
    return {"V": rng.normal(size=(2, H, D)), "R": rng.normal(size=(2, H, H))}


def forward(forest, inputs, params):
    words = inputs.table[inputs.rows]
    out = np.zeros((len(forest), params["R"].shape[1]))
    notes = {}
    for j in forest.order:
        below = forest.children[j]
        mean = out[below].sum(axis=0) / max(len(below), 1)
        a = np.einsum("ghd,d->gh", params["V"], words[j]) + params["R"] @ mean
        t, new = 1 / (1 + np.exp(-a[0])), np.tanh(a[1])
        out[j] = t * new + (1 - t) * mean
        notes[j] = mean, t, new
    return out, (inputs, notes)


def backward(forest, params, cache, direct):
    (table, rows), notes = cache
    totals = {name: np.zeros_like(value) for name, value in params.items()}
    embed = np.zeros_like(table)

    def collect(name, signal, seen):
        totals[name] += np.einsum("gh,d->ghd", signal, seen)
        return np.einsum("gh,ghd->d", signal, params[name])

    todo = [(root, 0) for root in forest.roots]
    while todo:
        j, inherited = todo.pop()
        mean, t, new = notes[j]
        g = direct[j] + inherited
        g_t = g * (new - mean)
        g_a = np.stack([g_t * t * (1 - t), g * t * (1 - new**2)])
        embed[rows[j]] += collect("V", g_a, table[rows[j]])
        g_mean = collect("R", g_a, mean) + g * (1 - t)
        for k in forest.children[j]:
            todo.append((k, g_mean / len(forest.children[j])))
    return totals, embed
