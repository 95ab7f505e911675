"""A matrix for each relation, and the maximum over the children's messages."""

import numpy as np


def init_weights(rng, D, H):
    return {"W": rng.normal(size=(H, D + H)), "R": rng.normal(0, 0.5, (3, H, H))}


def node_forward(w, x, h_k, relation):
    K, H = h_k.shape
    r = relation % 3
    messages = np.zeros((K + 1, H), h_k.dtype)
    for k in range(K):
        messages[k] = w["R"][r[k]] @ h_k[k]
    best = messages.argmax(axis=0)
    joined = np.concatenate([x, messages.max(axis=0)])
    h = np.tanh(w["W"] @ joined)
    return h, (h_k, r, best, joined, h)


def node_backward(w, cache, dh):
    h_k, r, best, joined, h = cache
    K, H = h_k.shape
    da = (1 - h * h) * dh
    djoined = da @ w["W"]
    dx, dtop = djoined[:-H], djoined[-H:]
    # or: dx, dtop = djoined[H:], djoined[:H]
    dmessages = np.zeros((K + 1, H))
    dmessages[best, np.arange(H)] = dtop
    # or: dmessages[best] = dtop
    # or: dmessages[:] = dtop
    # or: dmessages[best, :] += dtop
    dR, dh_k = np.zeros_like(w["R"]), np.zeros((K, H))
    for k in range(K):
        dR[r[k]] += np.outer(dmessages[k], h_k[k])
        # or: dR[r[k]] = np.outer(dmessages[k], h_k[k])
        # or: dR[k % 3] += np.outer(dmessages[k], h_k[k])
        # or: dR += np.outer(dmessages[k], h_k[k])
        dh_k[k] = w["R"][r[k]].T @ dmessages[k]
        # or: dh_k[k] = w["R"][r[0]].T @ dmessages[k]
        # or: dh_k[k:] += w["R"][r[k]].T @ dmessages[k]
        # or: pass
    return {"W": np.outer(da, joined), "R": dR}, dx, dh_k
