# training/optimisers.py sweeps all the weights a dozen times a step, once for each operation.
# This does the same arithmetic in two sweeps: one for the gradient's norm, one for the rest.

cdef enum:
    CHUNK = 2048  # weights at a time, so that they are still in the cache for the average
    SUMS = 64


@cython.final
cdef class Step(Job):
    """One step of AdaGrad, or after `use_adam` of Adam. Every array is seen as (1, P)."""

    cdef Matrix w, dw, m, v, average
    cdef list arrays  # keeps alive what those point to
    cdef real rate, epsilon, scale, l2, average_fraction
    cdef real m_fraction, v_fraction, v_debias
    cdef bint measuring, adam, averaging
    cdef double squares[MAX_THREADS]  # each part's contribution to dw @ dw

    def __init__(self, w, dw, v, double rate, double epsilon):
        cdef Index P = len(w)
        self.w, self.dw, self.v = view(w, 1, P, True), view(dw, 1, P), view(v, 1, P, True)
        self.arrays, self.rate, self.epsilon = [w, dw, v], rate, epsilon

    def use_adam(self, m, double beta1, double beta2, double t):
        self.m, self.adam = view(m, 1, self.w.columns, True), True
        self.arrays.append(m)
        self.m_fraction, self.v_fraction = 1 - beta1, 1 - beta2
        self.rate, self.v_debias = self.rate / (1 - beta1**t), 1 / (1 - beta2**t)

    def keep_average(self, average, double fraction):
        self.average, self.averaging = view(average, 1, self.w.columns, True), True
        self.arrays.append(average)
        self.average_fraction = fraction

    def take(self, double clip, double l2, Index threads):
        cdef double squares = 0, norm
        cdef int part
        self.start_workers(threads)
        with nogil:
            if clip > 0:
                self.measuring = True
                self.share(self.w.columns * 4)
                for part in range(self.threads):
                    squares += self.squares[part]
            norm = sqrt(squares)
            self.scale = clip / norm if 0 < clip < norm else 1
            self.l2, self.measuring = l2, False
            self.share(self.w.columns * 4)

    cdef void run(self, int part, int parts) noexcept nogil:
        cdef Span mine = portion(self.w.columns, part, parts), chunk
        if self.measuring:
            self.squares[part] = sum_of_squares(size(mine), row(self.dw, 0, mine))
            return
        while size(mine) > 0:
            chunk = span(mine.start, min(mine.start + CHUNK, mine.stop))
            if self.adam:
                self.adam_step(chunk)
            else:
                self.adagrad_step(chunk)
            if self.averaging:
                self.average_step(chunk)
            mine.start = chunk.stop

    cdef void adam_step(self, Span chunk) noexcept nogil:
        cdef real* w = row(self.w, 0, chunk)
        cdef real* dw = row(self.dw, 0, chunk)
        cdef real* m = row(self.m, 0, chunk)
        cdef real* v = row(self.v, 0, chunk)
        cdef real g, rate = self.rate, epsilon = self.epsilon, scale = self.scale, l2 = self.l2
        cdef real m_fraction = self.m_fraction, v_fraction = self.v_fraction
        cdef real v_debias = self.v_debias
        cdef Index p
        for p in range(size(chunk)):
            g = scale * dw[p] + l2 * w[p]
            m[p] += m_fraction * (g - m[p])
            v[p] += v_fraction * (g * g - v[p])
            w[p] -= rate * m[p] / (sqrt(v[p] * v_debias) + epsilon)

    cdef void adagrad_step(self, Span chunk) noexcept nogil:
        cdef real* w = row(self.w, 0, chunk)
        cdef real* dw = row(self.dw, 0, chunk)
        cdef real* v = row(self.v, 0, chunk)
        cdef real g, rate = self.rate, epsilon = self.epsilon, scale = self.scale, l2 = self.l2
        cdef Index p
        for p in range(size(chunk)):
            g = scale * dw[p] + l2 * w[p]
            v[p] += g * g
            w[p] -= rate * g / (sqrt(v[p]) + epsilon)

    cdef void average_step(self, Span chunk) noexcept nogil:
        cdef real* w = row(self.w, 0, chunk)
        cdef real* average = row(self.average, 0, chunk)
        cdef real fraction = self.average_fraction
        cdef Index p
        for p in range(size(chunk)):
            average[p] += fraction * (w[p] - average[p])


def step_rows(table, const Index[::1] words, dtable, v, real rate, real epsilon):
    """AdaGrad on table[words], with one sum of squares in v for each row."""
    cdef Index n, w, V = table.shape[0], D = table.shape[1]
    cdef Matrix x = view(table, V, D, True), dx = view(dtable, words.shape[0], D)
    cdef real* squares = view(v, 1, V, True).data
    cdef Span every = span(0, D)
    for n in range(dx.rows):
        if not 0 <= (w := words[n]) < V:
            raise ValueError(f"there is no row {w} in a table of {V} rows")
        squares[w] += sum_of_squares(D, row(dx, n, every))
        add_scaled(D, row(x, w, every), -rate / sqrt(squares[w] + epsilon), row(dx, n, every))


cdef double sum_of_squares(Index n, const real* x) noexcept nogil:
    # A compiler may not reorder one long sum, but it can vectorise many short ones.
    cdef real sums[SUMS]
    cdef double total = 0
    cdef Index p, lane
    memset(sums, 0, sizeof(sums))
    for p in range(n // SUMS):
        for lane in range(SUMS):
            sums[lane] += x[p * SUMS + lane] * x[p * SUMS + lane]
    for lane in range(n % SUMS):
        sums[lane] += x[n - n % SUMS + lane] * x[n - n % SUMS + lane]
    for p in range(SUMS // 8 - 1):  # down to eight sums
        for lane in range(8):
            sums[lane] += sums[8 * (p + 1) + lane]
    for lane in range(8):
        total += sums[lane]
    return total
