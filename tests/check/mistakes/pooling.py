"""A convolution over neighbouring children, a softplus, and a state that is scaled to length 1."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Memo:
    joined: np.ndarray
    windows: np.ndarray
    hidden: np.ndarray
    pre: np.ndarray
    length: float
    h: np.ndarray


def init_weights(rng, D, H):
    return {"F": rng.normal(0, 0.5, (2 * H, H)), "W": rng.normal(0, 0.5, (H + D, H))}


def node_forward(w, x, kids):
    K, H = kids.shape
    padded = np.vstack([kids, np.zeros(H)])
    windows = np.hstack([padded[:-1], padded[1:]])
    hidden = np.tanh(windows @ w["F"])
    joined = np.r_[hidden.sum(axis=0) / (K + 1), x]
    pre = joined @ w["W"]
    soft = np.log1p(np.exp(pre))
    length = np.sqrt(soft @ soft)
    h = soft / length
    return h, Memo(joined, windows, hidden, pre, length, h)


def node_backward(w, m, grad):
    K, H = m.hidden.shape
    g_soft = (grad - m.h * (m.h @ grad)) / m.length
    # or: g_soft = grad / m.length
    # or: g_soft = (grad - m.h * (m.h * grad)) / m.length
    g_pre = g_soft / (1 + np.exp(-m.pre))
    # or: g_pre = g_soft / (1 + np.exp(m.pre))
    # or: g_pre = g_soft * (m.pre > 0)
    g_joined = w["W"] @ g_pre
    g_hidden = g_joined[:H] / (K + 1)
    # or: g_hidden = g_joined[:H] / K
    # or: g_hidden = g_joined[-H:] / (K + 1)
    g_conv = g_hidden * (1 - m.hidden**2)
    g_windows = g_conv @ w["F"].T
    g_padded = np.zeros((K + 1, H))
    g_padded[:-1] += g_windows[:, :H]
    # or: g_padded[1:] += g_windows[:, :H]
    g_padded[1:] += g_windows[:, H:]
    # or: g_padded[1:] = g_windows[:, H:]
    # or: g_padded[:-1] += g_windows[:, H:]
    # or: g_padded[1:] += g_windows[:, :H]
    # or: pass
    g_w = {"F": m.windows.T @ g_conv, "W": np.outer(m.joined, g_pre)}
    # or: g_w = {"F": m.windows.T @ g_conv, "W": np.outer(m.joined, g_soft)}
    return g_w, g_joined[H:], g_padded[:K]
    # or: return g_w, g_joined[:-H], g_padded[:K]
