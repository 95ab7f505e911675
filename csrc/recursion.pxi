# The forward and backward pass over one batch. Shapes: M slots, E edges, V words.
#
#   forward    project every word; then each level, from the leaves up
#   backward   each level, from the roots down; then dW, db, dU and dx, by products over the batch
#
# Threads divide the hidden units, not the trees: each computes its own `units` of every node in
# a level, and so reads only its own rows of W and U. They synchronise once a level.

cdef enum Stage:
    PROJECT, FORWARD_LEVEL, SEED, BACKWARD_LEVEL, WEIGHT_GRADIENTS, INPUT_GRADIENTS

cdef enum:
    GATE_I, GATE_O, GATE_U, GATE_F  # the order of the blocks in W, U and b


@cython.no_gc  # __dealloc__ needs its attributes, and they form no cycle
cdef class Recursion(Job):
    """A subclass says how children reach their parent's gates. The rest is here."""

    cdef readonly Plan plan
    cdef Index D, H
    cdef Stage stage
    cdef Index level
    cdef object arrays  # keeps alive what the views below point to
    cdef Matrix table, W, U, b, dW, dU, db
    cdef Matrix x, dx  # (V, D)
    cdef Matrix[4] Wx, dWx  # (V, H) for each gate: W @ x + b
    cdef Matrix[3] iou, da  # (M, H) for each of i, o and u: the gate, and its input's gradient
    cdef Matrix c, h, dc, dh  # (M, H)
    cdef Matrix dc_total  # (1, H) for the current node
    cdef Matrix f  # (E, H)
    cdef Matrix dh_given  # one row for each of `nodes`
    cdef const Index[::1] nodes  # those whose h the caller reads

    cdef list spare  # scratch that earlier batches have finished with
    cdef object scratch
    cdef real* free
    cdef Index used

    def __init__(self, Plan plan not None, table, W, U, b, const Index[::1] nodes, list spare):
        cdef Index n
        self.plan, self.nodes, self.spare, self.arrays = plan, nodes, spare, (table, W, U, b)
        self.D, self.H = table.shape[1], len(b) // 4
        self.table = view(table, len(table), self.D)
        self.W, self.b = view(W, 4 * self.H, self.D), view(b, 1, 4 * self.H)
        self.U = view(U, U.shape[0], U.shape[1])
        for n in range(nodes.shape[0]):
            if not 0 <= nodes[n] < plan.slot.shape[0]:
                raise ValueError(f"there is no node {nodes[n]}")
        prepare_products(plan.slots)
        self.lay_out()  # the first call only counts the memory
        self.reserve(self.used)
        self.lay_out()

    @property
    def dtype(self):
        return dtype

    @property
    def h_shape(self):
        return self.nodes.shape[0], self.H

    def forward(self, Index threads):
        """Run the forward pass, and return h at `nodes`."""
        cdef Plan plan = self.plan
        cdef Index n
        result = np.empty(self.h_shape, dtype)
        cdef Matrix h = view(result, self.nodes.shape[0], self.H)
        self.start_workers(threads)
        with nogil:
            self.read_words()
            self.perform(PROJECT, 0, plan.words * self.D)
            for n in range(plan.levels):
                self.perform(FORWARD_LEVEL, n, size(plan.level(n)) * self.H)
            for n in range(h.rows):
                copy_row(h, n, self.h, plan.slot[self.nodes[n]], span(0, self.H))
        return result

    def backward(self, dh, dW, dU, db, dtable, Index threads):
        """From dh at `nodes`, overwrite dW, dU and db, and add to dtable unless it is None."""
        cdef Plan plan = self.plan
        cdef Index n
        cdef bint wants_dx = dtable is not None
        cdef Matrix dx_out = view(dtable, self.table.rows, self.D, True) if wants_dx else self.dx
        self.dh_given = view(dh, self.nodes.shape[0], self.H)
        self.dW, self.db = view(dW, 4 * self.H, self.D, True), view(db, 1, 4 * self.H, True)
        self.dU = view(dU, self.U.rows, self.U.columns, True)
        self.start_workers(threads)
        with nogil:
            self.perform(SEED, 0, plan.slots * 4)
            for n in reversed(range(plan.levels)):
                self.perform(BACKWARD_LEVEL, n, size(plan.level(n)) * self.H)
            self.perform(WEIGHT_GRADIENTS, 0, plan.words * self.D + plan.slots * self.H)
            if wants_dx:
                self.perform(INPUT_GRADIENTS, 0, plan.words * self.D)
                for n in range(plan.words):
                    add_row(dx_out, plan.table_row[n], self.dx, n, span(0, self.D))

    @cython.final
    cdef void perform(self, Stage stage, Index level, Index work_per_unit) noexcept nogil:
        self.stage, self.level = stage, level
        self.share(work_per_unit * 4 * self.H)

    cdef void run(self, int part, int parts) noexcept nogil:
        cdef Span units = portion(self.H, part, parts)
        if self.stage == PROJECT:
            self.project(units)
        elif self.stage == FORWARD_LEVEL:
            self.forward_level(self.level, units)
        elif self.stage == SEED:
            self.seed(units)
        elif self.stage == BACKWARD_LEVEL:
            self.backward_level(self.level, units)
        elif self.stage == WEIGHT_GRADIENTS:
            self.recurrent_gradient(units)
            self.project_backward(units)
        else:
            self.input_gradient(portion(self.D, part, parts))

    @cython.final
    cdef inline Span gate(self, Index block, Span units) noexcept nogil:
        """The rows of W or U, or the entries of b, for some units of one gate."""
        return span(block * self.H + units.start, block * self.H + units.stop)

    # The inputs. They do not depend on the tree, so each word is projected once, outside the walk.

    @cython.final
    cdef void read_words(self) noexcept nogil:
        cdef Index w
        for w in range(self.plan.words):
            copy_row(self.x, w, self.table, self.plan.table_row[w], span(0, self.D))

    @cython.final
    cdef inline Span words_for(self, Index g) noexcept nogil:
        """The words that gate g reads. One that occurs only at leaves needs no forget gate."""
        return span(0, self.plan.parent_words if g == GATE_F else self.plan.words)

    @cython.final
    cdef void project(self, Span units) noexcept nogil:
        """Wx = x @ W.T + b"""
        cdef Index g, w
        for g in range(4):
            words, W = self.words_for(g), rows_of(self.W, self.gate(g, units))
            product(block(self.Wx[g], words, units), A_BT, rows_of(self.x, words), W)
            b = columns_of(self.b, self.gate(g, span(0, self.H)))
            for w in range(words.stop):
                add_row(self.Wx[g], w, b, 0, units)

    @cython.final
    cdef void project_backward(self, Span units) noexcept nogil:
        """dW = dWx.T @ x: one product in place of the reference's outer product at every node."""
        cdef Index g, w
        for g in range(4):
            words, dW = self.words_for(g), rows_of(self.dW, self.gate(g, units))
            product(dW, AT_B, block(self.dWx[g], words, units), rows_of(self.x, words))
            db = columns_of(self.db, self.gate(g, span(0, self.H)))
            clear(columns_of(db, units))
            for w in range(words.stop):
                add_row(db, 0, self.dWx[g], w, units)

    @cython.final
    cdef void input_gradient(self, Span inputs) noexcept nogil:
        """dx = dWx @ W"""
        cdef Index g
        for g in range(4):
            words, W = self.words_for(g), block(self.W, self.gate(g, span(0, self.H)), inputs)
            product(block(self.dx, words, inputs), A_B, rows_of(self.dWx[g], words), W, add=g > 0)

    # One node. `Uh_f` and `dUh_f` say where a subclass keeps U_f's term for an edge.

    @cython.final
    cdef void node_forward(self, Index j, Span units) noexcept nogil:
        cdef Index e, k, n = size(units), w = self.plan.word[j]
        cdef real* c = row(self.c, j, units)
        input_forward(
            n, row(self.Wx[GATE_I], w, units), row(self.Wx[GATE_U], w, units),
            row(self.iou[GATE_I], j, units), row(self.iou[GATE_U], j, units), c,
        )
        for e in range(self.plan.first_edge[j], self.plan.first_edge[j + 1]):
            k = self.plan.child[e]
            forget_forward(
                n, row(self.Wx[GATE_F], w, units), self.Uh_f(j, e, units),
                row(self.c, k, units), row(self.f, e, units), c,
            )
        output_forward(
            n, row(self.Wx[GATE_O], w, units), c,
            row(self.iou[GATE_O], j, units), row(self.h, j, units),
        )

    @cython.final
    cdef void node_backward(self, Index j, Span units) noexcept nogil:
        cdef Index e, k, g, n = size(units), w = self.plan.word[j]
        cdef real* dc_total = row(self.dc_total, 0, units)
        output_backward(
            n, row(self.iou[GATE_O], j, units), row(self.c, j, units), row(self.dh, j, units),
            row(self.dc, j, units), row(self.da[GATE_O], j, units), dc_total,
        )
        for e in range(self.plan.first_edge[j], self.plan.first_edge[j + 1]):
            k = self.plan.child[e]
            forget_backward(
                n, row(self.f, e, units), row(self.c, k, units), dc_total, row(self.dc, k, units),
                row(self.dWx[GATE_F], w, units), self.dUh_f(j, e, units),
            )
        input_backward(
            n, row(self.iou[GATE_I], j, units), row(self.iou[GATE_U], j, units), dc_total,
            row(self.da[GATE_I], j, units), row(self.da[GATE_U], j, units),
        )
        for g in range(3):  # a word can occur at several nodes
            add_row(self.dWx[g], w, self.da[g], j, units)

    cdef void seed(self, Span units) noexcept nogil:
        """Start every sum at zero, and dh at what the loss sends directly."""
        cdef Index n
        for n in range(4):
            self.clear_units(rows_of(self.dWx[n], self.words_for(n)), units)
        self.clear_units(self.dc, units)
        self.clear_units(self.dh, units)
        for n in range(self.nodes.shape[0]):
            add_row(self.dh, self.plan.slot[self.nodes[n]], self.dh_given, n, units)

    @cython.final
    cdef void clear_units(self, Matrix A, Span units) noexcept nogil:
        """A[:, units] = 0, for whole rows of scratch. A single thread clears them in one call."""
        if size(units) == self.H:
            memset(A.data, 0, A.rows * A.stride * sizeof(real))
        else:
            clear(columns_of(A, units))

    # What each cell fills in.

    cdef void forward_level(self, Index n, Span units) noexcept nogil:
        pass

    cdef void backward_level(self, Index n, Span units) noexcept nogil:
        pass

    cdef void recurrent_gradient(self, Span units) noexcept nogil:
        pass

    cdef void read_children(self, Span slots, Span units) noexcept nogil:
        pass

    cdef real* Uh_f(self, Index j, Index e, Span units) noexcept nogil:
        return NULL

    cdef real* dUh_f(self, Index j, Index e, Span units) noexcept nogil:
        return NULL

    # Memory. Every array is cut from one piece of scratch, which the next batch uses again.

    cdef void lay_out(self) noexcept:
        cdef Index g, M = self.plan.slots, V = self.plan.words, H = self.H
        self.used = 0
        self.x, self.dx = self.cut(V, self.D), self.cut(V, self.D)
        for g in range(4):
            self.Wx[g], self.dWx[g] = self.cut(V, H), self.cut(V, H)
        for g in range(3):
            self.iou[g], self.da[g] = self.cut(M, H), self.cut(M, H)
        self.c, self.h, self.f = self.cut(M, H), self.cut(M, H), self.cut(self.plan.edges, H)
        self.dc, self.dh, self.dc_total = self.cut(M, H), self.cut(M, H), self.cut(1, H)

    @cython.final
    cdef Matrix cut(self, Index rows, Index columns) noexcept:
        cdef Index lines = (columns + LINE - 1) // LINE  # each row starts a cache line
        # With a stride of 4n lines, a column would fall into a quarter of the cache's sets.
        cdef Index stride = (lines + (lines % 4 == 0)) * LINE
        cdef Matrix A = Matrix(self.free + self.used, rows, columns, stride)
        self.used += rows * stride
        return A

    @cython.final
    cdef int reserve(self, Index numbers) except -1:
        if self.spare:
            self.scratch = self.spare.pop()
        if self.scratch is None or len(self.scratch) < numbers + LINE:
            self.scratch = None  # free the old before asking for the new
            self.scratch = np.empty(numbers + numbers // 4 + LINE, dtype)
        self.free = view(self.scratch, 1, len(self.scratch)).data
        self.free += -(<size_t>self.free // sizeof(real)) % LINE
        return 0

    def __dealloc__(self):
        if self.scratch is not None and self.spare is not None and not self.spare:
            self.spare.append(self.scratch)

    # Access to the arrays, for Trace and Grads.

    def inside(self):
        """The arrays by name, in the plan's order. They are valid while this object lives."""
        cdef Matrix[8] matrices = [
            self.iou[GATE_I], self.f, self.iou[GATE_O], self.iou[GATE_U],
            self.c, self.h, self.dh, self.dc,
        ]
        cdef real* start = view(self.scratch, 1, len(self.scratch)).data
        cdef Matrix A
        arrays = {}
        for n, name in enumerate(["i", "f", "o", "u", "c", "h", "dh", "dc"]):
            A = matrices[n]
            arrays[name] = np.ndarray(
                (A.rows, A.columns), dtype, self.scratch, (A.data - start) * sizeof(real),
                (A.stride * sizeof(real), sizeof(real)),
            )
        return arrays

    def resume(self):
        """Use in place of `forward`, once a Trace has been copied to `inside()`."""
        with nogil:
            self.read_words()
            self.read_children(span(self.plan.leaves, self.plan.slots), span(0, self.H))
