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


@cython.final
cdef class Linear(Job):
    """y = x @ W.T + b, forward or backward. Shapes: x (B, n_in), W (n_out, n_in), y (B, n_out)."""

    cdef Matrix W, b, x, y, dW, db, dx, dy
    cdef bint forwards

    def __init__(self, W, x):
        self.W, self.x = view(W, W.shape[0], W.shape[1]), view(x, x.shape[0], W.shape[1])
        prepare_products(self.x.rows)

    cdef int perform(self, bint forwards, Index threads) except -1:
        self.forwards = forwards
        self.start_workers(threads)
        with nogil:  # x and y must move between the cores, so a thread needs more work than usual
            self.share(self.x.rows * self.W.rows * self.W.columns // 8)
        return 0

    cdef void run(self, int part, int parts) noexcept nogil:
        cdef Span rows = span(0, self.x.rows), outputs = span(0, self.W.rows)
        if not self.forwards:
            self.backward(portion(self.W.columns, part, parts), portion(size(outputs), part, parts))
        elif size(rows) > size(outputs):
            self.forward(portion(size(rows), part, parts), outputs)
        else:
            self.forward(rows, portion(size(outputs), part, parts))

    cdef void forward(self, Span rows, Span outputs) noexcept nogil:
        cdef Index n
        product(block(self.y, rows, outputs), A_BT, rows_of(self.x, rows), rows_of(self.W, outputs))
        for n in range(rows.start, rows.stop):
            add_row(self.y, n, self.b, 0, outputs)

    cdef void backward(self, Span inputs, Span outputs) noexcept nogil:
        cdef Index n
        product(columns_of(self.dW, inputs), AT_B, self.dy, columns_of(self.x, inputs))
        product(columns_of(self.dx, inputs), A_B, self.dy, columns_of(self.W, inputs))
        for n in range(self.dy.rows):
            add_row(self.db, 0, self.dy, n, outputs)


def linear_forward(W, b, x, Index threads):
    """Return y."""
    cdef Linear layer = Linear(W, x)
    y = np.empty((len(x), len(W)), dtype)
    layer.b, layer.y = view(b, 1, len(W)), view(y, len(x), len(W))
    layer.perform(True, threads)
    return y


def linear_backward(W, x, dy, Index threads=1):
    """Return dW, db and dx."""
    cdef Linear layer = Linear(W, x)
    cdef Index B = layer.x.rows, n_out = layer.W.rows, n_in = layer.W.columns
    dW, db, dx = np.empty(W.shape, dtype), np.zeros(n_out, dtype), np.empty(x.shape, dtype)
    layer.dW, layer.db = view(dW, n_out, n_in), view(db, 1, n_out)
    layer.dx, layer.dy = view(dx, B, n_in), view(dy, B, n_out)
    layer.perform(False, threads)
    return dW, db, dx
