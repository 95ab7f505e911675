# The comparison head, equations 9 to 13, with the names of layers/comparison.py and linear.py.
# Shapes: B pairs, H hidden size, F features. `view` checks the size and type of every argument.

cdef enum Feature:
    TIMES, PLUS, ANGLE, LITERAL, MINUS

FEATURES = {"times": TIMES, "plus": PLUS, "angle": ANGLE, "literal": LITERAL, "minus": MINUS}


def comparison_forward(h_txt, h_hyp, features):
    """From two (B, H) arrays to r (B, F * H)."""
    cdef Index B = h_txt.shape[0], H = h_txt.shape[1], F = len(features), n, pair
    cdef Span units = span(0, H)
    cdef Feature feature
    result = np.empty((B, F * H), dtype)
    cdef Matrix txt = view(h_txt, B, H), hyp = view(h_hyp, B, H), r = view(result, B, F * H)
    for n in range(F):
        feature = FEATURES[features[n]]
        for pair in range(B):
            feature_forward(
                H, feature, row(txt, pair, units), row(hyp, pair, units),
                row(r, pair, span(n * H, n * H + H)),
            )
    return result


def comparison_backward(h_txt, h_hyp, features, dr):
    """From dr (B, F * H) to dh_txt and dh_hyp (B, H)."""
    cdef Index B = h_txt.shape[0], H = h_txt.shape[1], F = len(features), n, pair
    cdef Span units = span(0, H)
    cdef Feature feature
    dh_txt, dh_hyp = np.zeros((B, H), dtype), np.zeros((B, H), dtype)
    cdef Matrix txt = view(h_txt, B, H), hyp = view(h_hyp, B, H), dr_ = view(dr, B, F * H)
    cdef Matrix dtxt = view(dh_txt, B, H), dhyp = view(dh_hyp, B, H)
    for n in range(F):
        feature = FEATURES[features[n]]
        for pair in range(B):
            feature_backward(
                H, feature, row(txt, pair, units), row(hyp, pair, units),
                row(dr_, pair, span(n * H, n * H + H)),
                row(dtxt, pair, units), row(dhyp, pair, units),
            )
    return dh_txt, dh_hyp


cdef inline void feature_forward(Index H, Feature feature, In h_txt, In h_hyp, Out r) noexcept:
    cdef Index d
    if feature == TIMES or feature == LITERAL:
        for d in range(H):
            r[d] = h_txt[d] * h_hyp[d]  # (9)
    else:
        for d in range(H):
            r[d] = h_txt[d] + h_hyp[d] if feature == PLUS else h_txt[d] - h_hyp[d]  # (10)
    if feature == ANGLE or feature == LITERAL:
        for d in range(H):
            r[d] *= sign(r[d])  # (11)


cdef inline void feature_backward(
    Index H, Feature feature, In h_txt, In h_hyp, In dr, Out dh_txt, Out dh_hyp
) noexcept:
    cdef Index d
    cdef real dz  # the gradient inside the absolute value, if there is one
    if feature == TIMES or feature == LITERAL:
        for d in range(H):
            dz = dr[d] * sign(h_txt[d] * h_hyp[d]) if feature == LITERAL else dr[d]  # (11)
            dh_txt[d] += dz * h_hyp[d]  # (9)
            dh_hyp[d] += dz * h_txt[d]  # (9)
    else:
        for d in range(H):
            dz = dr[d] * sign(h_txt[d] - h_hyp[d]) if feature == ANGLE else dr[d]  # (11)
            dh_txt[d] += dz  # (10)
            dh_hyp[d] += dz if feature == PLUS else -dz  # (10)


cdef inline real sign(real z) noexcept nogil:
    return <real>((z > 0) - (z < 0))


def linear_forward(W, b, x, bint with_sigmoid):
    """y = x @ W.T + b (B, n_out), or its sigmoid."""
    cdef Index B = x.shape[0], n_out = W.shape[0], n_in = W.shape[1], pair, d
    result = np.empty((B, n_out), dtype)
    cdef Matrix y = view(result, B, n_out), x_ = view(x, B, n_in), W_ = view(W, n_out, n_in)
    cdef Matrix b_ = view(b, 1, n_out)
    prepare_products(B)
    with nogil:
        mode = flush_denormals()
        product(y, A_BT, x_, W_)
        for pair in range(B):
            add_row(y, pair, b_, 0, span(0, n_out))
        if with_sigmoid:
            for d in range(B * n_out):
                y.data[d] = sigmoid(y.data[d])  # (12)
        restore_denormals(mode)
    return result


def linear_backward(W, x, dy):
    """Return dW, db and dx."""
    cdef Index B = x.shape[0], n_out = W.shape[0], n_in = W.shape[1], pair
    dW, db, dx = np.empty(W.shape, dtype), np.zeros(n_out, dtype), np.empty(x.shape, dtype)
    cdef Matrix W_ = view(W, n_out, n_in), x_ = view(x, B, n_in), dy_ = view(dy, B, n_out)
    cdef Matrix dW_ = view(dW, n_out, n_in), db_ = view(db, 1, n_out), dx_ = view(dx, B, n_in)
    prepare_products(B)
    with nogil:
        mode = flush_denormals()
        product(dW_, AT_B, dy_, x_)
        for pair in range(B):
            add_row(db_, 0, dy_, pair, span(0, n_out))
        product(dx_, A_B, dy_, W_)
        restore_denormals(mode)
    return dW, db, dx
