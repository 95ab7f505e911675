"""A whole Child-Sum Tree-LSTM for textual entailment, from words to Adam, in NumPy alone.

    python tutorials/tiny_treelstm.py

This is Model 1 of Adebayo et al. (the `paper-1` preset) at a small size, and the numbers in
brackets are that paper's equations. `dz` is the gradient of the loss with respect to `z`.
Shapes: D embedding size, H hidden size, S head size, C labels, N nodes, K children of a node.
"""

import numpy as np

D, H, S = 16, 24, 24
LABELS = ["entailment", "contradiction", "neutral"]

# ---- Data. A sentence is (words, parents): parents[j] is the node above j, or -1 at the root.

NOUNS = [("dog", "hound"), ("cat", "kitty"), ("rabbit", "bunny"), ("child", "kid"), ("pig", "hog")]
VERBS = [("sleeps", "naps"), ("jumps", "leaps"), ("shouts", "yells")]  # pairs of synonyms
VOCABULARY = ["the", "never", *(word for synonyms in NOUNS + VERBS for word in synonyms)]


def sentence(rng, noun, verb, negated):
    """The dependency tree of "the dog [never] sleeps", with a random choice among synonyms."""
    noun, verb = NOUNS[noun][rng.integers(2)], VERBS[verb][rng.integers(2)]
    if negated:
        return ["the", noun, "never", verb], [1, 3, 3, -1]
    return ["the", noun, verb], [1, 2, -1]


def make_pairs(rng, count):
    """Distinct (text, hypothesis, label) triples, in random order."""
    pairs = {}
    while len(pairs) < count:
        y = len(pairs) % 3
        meaning = rng.integers([len(NOUNS), len(VERBS), 2])
        other = meaning.copy()
        if LABELS[y] == "contradiction":
            other[2] = 1 - meaning[2]
        while LABELS[y] == "neutral" and (other[:2] == meaning[:2]).all():
            other = rng.integers([len(NOUNS), len(VERBS), 2])
        text, hypothesis = sentence(rng, *meaning), sentence(rng, *other)
        pairs.setdefault(frozenset([tuple(text[0]), tuple(hypothesis[0])]), (text, hypothesis, y))
    return [list(pairs.values())[n] for n in rng.permutation(count)]


# ---- The cell


def sigmoid(a):
    return 0.5 + 0.5 * np.tanh(0.5 * a)  # 1 / (1 + exp(-a)), without overflow


def init_weights(rng):
    shapes = {"W_s": (S, 3 * H), "b_s": (S,), "W_p": (len(LABELS), S), "b_p": (len(LABELS),)}
    for gate in "iouf":
        shapes |= {f"W_{gate}": (H, D), f"U_{gate}": (H, H), f"b_{gate}": (H,)}
    return {name: rng.uniform(-1, 1, shape) / np.sqrt(H) for name, shape in shapes.items()}


def node_forward(w, x, h_k, c_k):
    """A node's h and c (H,), from its embedding x (D,) and its children's h_k and c_k (K, H)."""
    h_sum = h_k.sum(axis=0)  # (2)
    i = sigmoid(w["W_i"] @ x + w["U_i"] @ h_sum + w["b_i"])  # (3) input gate
    f = sigmoid(w["W_f"] @ x + h_k @ w["U_f"].T + w["b_f"])  # (4) a forget gate for each child
    o = sigmoid(w["W_o"] @ x + w["U_o"] @ h_sum + w["b_o"])  # (5) output gate
    u = np.tanh(w["W_u"] @ x + w["U_u"] @ h_sum + w["b_u"])  # (6) candidate update
    c = i * u + (f * c_k).sum(axis=0)  # (7) cell state
    h = o * np.tanh(c)  # (8) hidden state
    return h, c, (x, h_k, c_k, h_sum, i, f, o, u, c)


def node_backward(w, dw, cache, dh, dc):
    """Add this node's contribution to dw, and return its children's dh_k and dc_k (K, H)."""
    x, h_k, c_k, h_sum, i, f, o, u, c = cache
    dc_total = dc + dh * o * (1 - np.tanh(c) ** 2)  # (8) c feeds the parent and this node's h
    da_o = dh * np.tanh(c) * o * (1 - o)  # (8, 5) a_o is o before its sigmoid
    da_u = dc_total * i * (1 - u**2)  # (7, 6)
    da_i = dc_total * u * i * (1 - i)  # (7, 3)
    da_f = dc_total * c_k * f * (1 - f)  # (7, 4) (K, H)
    for gate, da in [("i", da_i), ("o", da_o), ("u", da_u)]:
        dw[f"W_{gate}"] += np.outer(da, x)
        dw[f"U_{gate}"] += np.outer(da, h_sum)
        dw[f"b_{gate}"] += da
    dw["W_f"] += np.outer(da_f.sum(axis=0), x)
    dw["U_f"] += da_f.T @ h_k  # each forget gate read its own child's h
    dw["b_f"] += da_f.sum(axis=0)
    dh_sum = da_i @ w["U_i"] + da_o @ w["U_o"] + da_u @ w["U_u"]
    return dh_sum + da_f @ w["U_f"], dc_total * f  # (2, 4) and (7)


# ---- The tree: backpropagation through structure


def tree_forward(w, embeddings, tree):
    """The root's h. Nodes are visited in topological order, children before parents."""
    words, parents = tree
    children = [[k for k, parent in enumerate(parents) if parent == j] for j in range(len(words))]
    top_down = [parents.index(-1)]
    for j in top_down:  # breadth first: the list grows as it is read
        top_down += children[j]
    h, c = np.zeros((2, len(words), H))
    caches = {}
    for j in reversed(top_down):
        h[j], c[j], caches[j] = node_forward(
            w, embeddings[words[j]], h[children[j]], c[children[j]]
        )
    return h[top_down[0]], (top_down, children, caches)


def tree_backward(w, dw, tree_cache, dh_root):
    """Parents before children. Model 1's embeddings are frozen, so they need no gradient."""
    top_down, children, caches = tree_cache
    dh, dc = np.zeros((2, len(top_down), H))
    dh[top_down[0]] = dh_root
    for j in top_down:
        dh[children[j]], dc[children[j]] = node_backward(w, dw, caches[j], dh[j], dc[j])


# ---- The model: one Tree-LSTM reads both sentences, and a head compares the two roots


def forward(w, embeddings, text, hypothesis, masks=(1, 1)):
    """The labels' log probabilities (C,). `masks` are dropout's, for r (3H,) and h_s (S,)."""
    h_txt, txt_cache = tree_forward(w, embeddings, text)
    h_hyp, hyp_cache = tree_forward(w, embeddings, hypothesis)
    r = np.concatenate([h_txt * h_hyp, h_txt + h_hyp, abs(h_txt - h_hyp)]) * masks[0]  # (9 to 11)
    h_s = sigmoid(w["W_s"] @ r + w["b_s"])  # (12)
    z = w["W_p"] @ (h_s * masks[1]) + w["b_p"]  # (13) logits
    log_p = z - np.logaddexp.reduce(z)  # (13) log softmax
    return log_p, (h_txt, txt_cache, h_hyp, hyp_cache, r, h_s)


def loss_and_gradient(w, embeddings, batch, masks):
    """The mean cross-entropy of a batch of pairs, and its gradient for every weight."""
    loss, dw = 0.0, {name: np.zeros_like(w[name]) for name in w}
    for (text, hypothesis, y), mask in zip(batch, masks, strict=True):
        log_p, cache = forward(w, embeddings, text, hypothesis, mask)
        h_txt, txt_cache, h_hyp, hyp_cache, r, h_s = cache
        loss -= log_p[y] / len(batch)

        dz = (np.exp(log_p) - np.eye(len(LABELS))[y]) / len(batch)  # (13)
        dw["W_p"] += np.outer(dz, h_s * mask[1])
        dw["b_p"] += dz
        da_s = (dz @ w["W_p"]) * mask[1] * h_s * (1 - h_s)  # (12)
        dw["W_s"] += np.outer(da_s, r)
        dw["b_s"] += da_s
        dh_times, dh_plus, dh_angle = ((da_s @ w["W_s"]) * mask[0]).reshape(3, H)
        dh_minus = dh_angle * np.sign(h_txt - h_hyp)  # (11)
        tree_backward(w, dw, txt_cache, dh_times * h_hyp + dh_plus + dh_minus)  # (9 to 11)
        tree_backward(w, dw, hyp_cache, dh_times * h_txt + dh_plus - dh_minus)
    return loss, dw


def dropout_masks(rng, count, p=0.1):
    """For each of `count` pairs: 0 with probability p, and otherwise 1 / (1 - p)."""
    return [[(rng.random(size) >= p) / (1 - p) for size in (3 * H, S)] for _ in range(count)]


# ---- Checking and training


def gradient_error(w, embeddings, batch, rng, step=1e-5):
    """The worst relative error against finite differences, in one random direction per array."""
    masks = dropout_masks(rng, len(batch))
    dw, errors = loss_and_gradient(w, embeddings, batch, masks)[1], []
    for name in w:
        v = rng.normal(size=w[name].shape)
        above = loss_and_gradient(w | {name: w[name] + step * v}, embeddings, batch, masks)[0]
        below = loss_and_gradient(w | {name: w[name] - step * v}, embeddings, batch, masks)[0]
        numerical, analytic = (above - below) / (2 * step), (dw[name] * v).sum()
        errors.append(abs(numerical - analytic) / (abs(numerical) + abs(analytic)))
    return np.max(errors)


def adam_step(w, dw, m, v, t, learning_rate=0.01, decay=1e-4, clip=5.0):
    """Step t, counted from 1. Updates w and the moment estimates m and v."""
    learning_rate /= 1 + decay * (t - 1)
    scale = clip / max(clip, np.sqrt(sum((g**2).sum() for g in dw.values())))  # gradient clipping
    for name in w:
        m[name] = 0.9 * m[name] + 0.1 * scale * dw[name]
        v[name] = 0.999 * v[name] + 0.001 * (scale * dw[name]) ** 2
        m_hat, v_hat = m[name] / (1 - 0.9**t), v[name] / (1 - 0.999**t)  # bias correction
        w[name] -= learning_rate * m_hat / (np.sqrt(v_hat) + 1e-8)


def accuracy(w, embeddings, pairs):
    return np.mean([forward(w, embeddings, *pair[:2])[0].argmax() == pair[2] for pair in pairs])


def main(seed=0, epochs=8, batch_size=25):
    rng = np.random.default_rng(seed)
    pairs = make_pairs(rng, 600)
    train, test = pairs[:500], pairs[500:]
    embeddings = {word: rng.normal(size=D) for word in VOCABULARY}
    w = init_weights(rng)

    error = gradient_error(w, embeddings, train[:3], rng)
    print(f"gradient check: relative error {error:.0e}")
    assert error < 1e-5, "the backward pass does not match the forward pass"

    print(f"before training: {accuracy(w, embeddings, test):.0%} of {len(test)} unseen pairs")
    m, v, t = dict.fromkeys(w, 0), dict.fromkeys(w, 0), 0
    for epoch in range(1, epochs + 1):
        losses = []
        for chosen in rng.permutation(len(train)).reshape(-1, batch_size):
            batch, t = [train[n] for n in chosen], t + 1
            loss, dw = loss_and_gradient(w, embeddings, batch, dropout_masks(rng, batch_size))
            adam_step(w, dw, m, v, t)
            losses.append(loss)
        print(f"epoch {epoch:2}  loss {np.mean(losses):.3f}  {'#' * round(40 * np.mean(losses))}")
    score = accuracy(w, embeddings, test)
    print(f"after training: {score:.0%} of {len(test)} unseen pairs\n")

    for text, hypothesis, y in test[:6]:
        answer = LABELS[forward(w, embeddings, text, hypothesis)[0].argmax()]
        verdict = "right" if answer == LABELS[y] else "WRONG"
        print(f"{' '.join(text[0]):26}{' '.join(hypothesis[0]):26}{answer:15}{verdict}")
    return score


if __name__ == "__main__":
    main()
