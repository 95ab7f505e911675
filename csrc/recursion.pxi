# The forward and backward pass over one batch. Shapes: M slots, E edges, V words, G groups.
#
#   forward    project every word; then each level, from the leaves up
#   backward   each level, from the roots down; then dW, db, dU and dx, by products over the batch
#
# Here threads divide the hidden units: each computes its own `units` of every node in a level, and
# so reads only its own rows of W and U. They synchronise once a level. See also shards.pxi.
# Each thread's units are stored apart, as a panel. If they lay side by side in one row, each core
# would prefetch cache lines that the other is writing (false sharing).

cdef enum Stage:
    PROJECT, FORWARD_LEVEL, SEED, BACKWARD_LEVEL, WEIGHT_GRADIENTS, INPUT_GRADIENTS

cdef enum:
    GATE_I, GATE_O, GATE_U, GATE_F  # the order of the blocks in W, U and b

cdef enum:
    MANY_LEVELS = 12  # beyond this, U is transposed once a batch and not by each product


@cython.no_gc  # __dealloc__ needs its attributes, and they form no cycle
cdef class Recursion(Job):
    """A subclass says how children reach their parent's forget gates. The rest is here."""

    cdef readonly Plan plan
    cdef Index D, H
    cdef Index panels, width  # each but the last has `width` hidden units
    cdef Stage stage
    cdef Index level
    cdef object arrays  # keeps alive what the views below point to
    cdef Matrix table, W, U, b, dW, dU, db
    cdef Matrix UT  # U.T, or no rows if the forward pass reads U as it is
    cdef Matrix x, dx  # (V, D)
    cdef Matrix[4] Wx, dWx  # (V, H) for each gate: W @ x + b
    cdef Index blocks  # how many blocks of U multiply h_sum
    cdef Matrix h_sum, dh_sum  # (G, H)
    cdef Matrix[5] Uh, dUh  # (G, H) for each block: U @ h_sum
    cdef Matrix[3] iou  # (M, H) for each of the gates i, o and u
    cdef Matrix c, h, dc, dh  # (M, H)
    cdef Matrix dc_total  # (1, H) for the current node
    cdef Matrix[5] Uh_total, da  # likewise: Uh summed over the node's groups, and its gradient
    cdef Matrix f  # (E, H)
    cdef Matrix h_wanted, dh_given  # one row for each of `nodes`
    cdef bint wants_dx
    cdef const Index[::1] nodes  # those whose h the caller reads

    cdef list spare  # scratch that earlier batches have finished with
    cdef object scratch
    cdef real* free
    cdef Index used, panel_size

    def __init__(
        self, Plan plan not None, table, W, U, b, const Index[::1] nodes, list spare, int panels=1
    ):
        cdef Index n
        self.plan, self.nodes, self.spare, self.arrays = plan, nodes, spare, (table, W, U, b)
        self.D, self.H = table.shape[1], len(b) // 4
        self.table = view(table, len(table), self.D)
        self.W, self.b = view(W, 4 * self.H, self.D), view(b, 1, 4 * self.H)
        self.U = view(U, U.shape[0], U.shape[1])
        for n in range(nodes.shape[0]):
            if not 0 <= nodes[n] < plan.forest_size:
                raise ValueError(f"there is no node {nodes[n]}")
        plan.group_children(self.U.columns // self.H)
        self.width = (self.H - 1) // max(panels, 1) + 1
        if LINE < self.width < self.H:
            self.width = (self.width + LINE - 1) // LINE * LINE
        self.panels = (self.H - 1) // self.width + 1
        prepare_products(plan.slots)
        self.cut_all()  # the first call only counts the memory
        self.reserve(self.used)
        self.cut_all()

    @property
    def dtype(self):
        return dtype

    @property
    def h_shape(self):
        return self.nodes.shape[0], self.H

    def forward(self, Index threads):
        """Run the forward pass, and return h at `nodes`."""
        h = np.empty(self.h_shape, dtype)
        self.h_wanted = view(h, self.nodes.shape[0], self.H)
        self.start_workers(threads)
        with nogil:
            self.walk_up()
        return h

    def backward(self, dh, dW, dU, db, dtable, Index threads):
        """From dh at `nodes`, overwrite dW, dU and db, and add to dtable unless it is None."""
        self.take_gradients(dh, dW, dU, db, dtable is not None)
        self.start_workers(threads)
        with nogil:
            self.walk_down()
        self.add_dx(dtable)

    @cython.final
    cdef void walk_up(self) noexcept nogil:
        cdef Index n, j, p
        self.read_words()
        self.perform(PROJECT, 0, self.plan.words * self.D + self.UT.rows * 8)
        for n in range(self.plan.levels):
            self.perform(FORWARD_LEVEL, n, size(self.plan.level(n)) * self.H)
        for n in range(self.nodes.shape[0]):
            if (j := self.plan.slot_of(self.nodes[n])) >= 0:
                for p in range(self.panels):
                    copy_row(self.h_wanted, n, self.h, j, self.panel(p))

    @cython.final
    cdef int take_gradients(self, dh, dW, dU, db, bint wants_dx) except -1:
        self.dh_given, self.wants_dx = view(dh, self.nodes.shape[0], self.H), wants_dx
        self.dW, self.db = view(dW, 4 * self.H, self.D, True), view(db, 1, 4 * self.H, True)
        self.dU = view(dU, self.U.rows, self.U.columns, True)
        return 0

    @cython.final
    cdef void walk_down(self) noexcept nogil:
        cdef Index n, V = self.plan.words, M = self.plan.slots
        self.perform(SEED, 0, M * 4)
        for n in reversed(range(self.plan.levels)):
            rows = max(size(self.plan.level(n)), size(self.plan.level(n + 1)))
            self.perform(BACKWARD_LEVEL, n, rows * self.H)
        self.perform(WEIGHT_GRADIENTS, 0, V * self.D + M * self.H)
        if self.wants_dx:
            self.perform(INPUT_GRADIENTS, 0, V * self.D)

    @cython.final
    cdef int add_dx(self, dtable) except -1:
        cdef Index w
        if dtable is not None:
            out = view(dtable, self.table.rows, self.D, True)
            for w in range(self.plan.words):
                add_row(out, self.plan.table_row[w], self.dx, w, span(0, self.D))
        return 0

    @cython.final
    cdef void perform(self, Stage stage, Index level, Index work_per_unit) noexcept nogil:
        self.stage, self.level = stage, level
        self.share(work_per_unit * 4 * self.H)

    cdef void run(self, int part, int parts) noexcept nogil:
        cdef Index p = part
        if self.stage == INPUT_GRADIENTS:
            self.input_gradient(portion(self.D, part, parts))
            return
        while p < self.panels:
            self.run_stage(self.panel(p))
            p += parts

    @cython.final
    cdef void run_stage(self, Span units) noexcept nogil:
        if self.stage == PROJECT:
            self.project(units)
            self.transpose_U(units)
        elif self.stage == FORWARD_LEVEL:
            self.forward_level(self.level, units)
        elif self.stage == SEED:
            self.seed(units)
        elif self.stage == BACKWARD_LEVEL:
            self.backward_level(self.level, units)
        else:
            self.recurrent_gradient(units)
            self.project_backward(units)

    @cython.final
    cdef inline Span panel(self, Index p) noexcept nogil:
        """The hidden units of panel p."""
        return Span(p * self.width, min((p + 1) * self.width, self.H), p)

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
        cdef Index g, p
        for g in range(4):
            for p in range(self.panels):
                words, units = self.words_for(g), self.panel(p)
                dx, W = block(self.dx, words, inputs), block(self.W, self.gate(g, units), inputs)
                product(dx, A_B, block(self.dWx[g], words, units), W, add=g + p > 0)

    # One level. Where the reference multiplies U by one node's vector, this takes a whole level's.

    @cython.final
    cdef void transpose_U(self, Span units) noexcept nogil:
        cdef Index g
        for g in range(self.UT.columns // self.H if self.UT.rows else 0):
            rows = self.gate(g, units)
            transpose_into(columns_of(self.UT, rows), rows_of(self.U, rows))

    @cython.final
    cdef void times_U(
        self, Matrix Uh, Matrix h, Span rows, Index g, Index side, Span units
    ) noexcept nogil:
        """Uh = h @ U.T, for some rows of h and one block of U."""
        cdef Index p
        cdef Matrix C = block(Uh, rows, units)
        for p in range(self.panels):
            A = block(h, rows, self.panel(p))
            outputs, inputs = self.gate(g, units), self.gate(side, self.panel(p))
            if self.UT.rows:
                product(C, A_B, A, block(self.UT, inputs, outputs), add=p > 0)
            else:
                product(C, A_BT, A, block(self.U, outputs, inputs), add=p > 0)

    @cython.final
    cdef void back_through_U(
        self, Matrix dh, Matrix dUh, Index g, Index side, Span units, bint add
    ) noexcept nogil:
        """dh = dUh @ U for one block of U, or with `add` dh += that."""
        cdef Index p
        for p in range(self.panels):
            U = block(self.U, self.gate(g, self.panel(p)), self.gate(side, units))
            product(columns_of(dh, units), A_B, columns_of(dUh, self.panel(p)), U, add or p > 0)

    @cython.final
    cdef void gradient_of_U(
        self, Matrix dUh, Matrix h, Index g, Index side, Span units
    ) noexcept nogil:
        """dU = dUh.T @ h, for one block of U."""
        cdef Index p
        for p in range(self.panels):
            dU = block(self.dU, self.gate(g, units), self.gate(side, self.panel(p)))
            product(dU, AT_B, columns_of(dUh, units), columns_of(h, self.panel(p)))

    cdef void forward_level(self, Index n, Span units) noexcept nogil:
        cdef Span level = self.plan.level(n)
        cdef Index side, g, j
        for side in range(self.plan.sides):
            groups = self.plan.groups_of(side, n, n + 1)
            for g in range(self.blocks):  # (3 to 6)
                self.times_U(self.Uh[g], self.h_sum, groups, g, side, units)
        for j in range(level.start, level.stop):
            self.node_forward(j, units)  # (3 to 8)
        for side in range(self.plan.sides):
            self.sum_children(self.plan.groups_of(side, n + 1, n + 2), units)  # for the next level

    @cython.final
    cdef void sum_children(self, Span groups, Span units) noexcept nogil:
        cdef Index s, e
        for s in range(groups.start, groups.stop):
            edges = self.plan.edges_to(s)
            for e in range(edges.start, edges.stop):
                sum_row(self.h_sum, s, self.h, self.plan.child[e], units, e == edges.start)  # (2)

    cdef void backward_level(self, Index n, Span units) noexcept nogil:
        """The levels above are done, so dUh is complete for the groups of level n + 1."""
        cdef Span level = self.plan.level(n)
        cdef Index side, g, s, e, j, k
        for side in range(self.plan.sides):
            groups = self.plan.groups_of(side, n + 1, n + 2)
            dh_sum = rows_of(self.dh_sum, span(0, size(groups)))  # every level uses these rows
            for g in range(self.blocks):  # (3 to 6)
                self.back_through_U(dh_sum, rows_of(self.dUh[g], groups), g, side, units, g > 0)
            for s in range(groups.start, groups.stop):
                edges = self.plan.edges_to(s)
                for e in range(edges.start, edges.stop):
                    k = self.plan.child[e]
                    add_row(self.dh, k, self.dh_sum, s - groups.start, units)  # (2)
        for j in range(level.start, level.stop):
            self.node_backward(j, units)  # (8 to 3)

    cdef void recurrent_gradient(self, Span units) noexcept nogil:
        """dU = dUh.T @ h_sum, over all groups."""
        cdef Index side, g
        for side in range(self.plan.sides):
            groups = self.plan.groups_of(side, 0, self.plan.levels)
            h_sum = rows_of(self.h_sum, groups)
            for g in range(self.blocks):
                self.gradient_of_U(rows_of(self.dUh[g], groups), h_sum, g, side, units)

    # One node.

    @cython.final
    cdef void node_forward(self, Index j, Span units) noexcept nogil:
        cdef Index e, k, g, n = size(units), w = self.plan.word[j]
        cdef Span edges = self.plan.edges_of(j), uses = self.plan.uses_of(j)
        cdef real* c = row(self.c, j, units)
        cdef Matrix* Uh = self.Uh_total
        for g in range(self.blocks):
            if not size(uses):
                clear(columns_of(Uh[g], units))  # h_sum is zero at a leaf
            for e in range(uses.start, uses.stop):
                sum_row(Uh[g], 0, self.Uh[g], self.plan.group[e], units, e == uses.start)
        input_forward(
            n, row(self.Wx[GATE_I], w, units), row(Uh[GATE_I], 0, units),
            row(self.Wx[GATE_U], w, units), row(Uh[GATE_U], 0, units),
            row(self.iou[GATE_I], j, units), row(self.iou[GATE_U], j, units), c,
        )
        for e in range(edges.start, edges.stop):
            k = self.plan.child[e]
            forget_forward(
                n, row(self.Wx[GATE_F], w, units), self.Uh_f(k, e - edges.start, units),
                row(self.c, k, units), row(self.f, e, units), c,
            )
        output_forward(
            n, row(self.Wx[GATE_O], w, units), row(Uh[GATE_O], 0, units), c,
            row(self.iou[GATE_O], j, units), row(self.h, j, units),
        )

    @cython.final
    cdef void node_backward(self, Index j, Span units) noexcept nogil:
        cdef Index e, k, g, s, n = size(units), w = self.plan.word[j]
        cdef Span edges = self.plan.edges_of(j), uses = self.plan.uses_of(j)
        cdef real* dc_total = row(self.dc_total, 0, units)
        cdef Matrix* da = self.da
        output_backward(
            n, row(self.iou[GATE_O], j, units), row(self.c, j, units), row(self.dh, j, units),
            row(self.dc, j, units), row(da[GATE_O], 0, units), dc_total,
        )
        for g in range(GATE_F, self.blocks):
            clear(columns_of(da[g], units))
        for e in range(edges.start, edges.stop):
            k = self.plan.child[e]
            forget_backward(
                n, row(self.f, e, units), row(self.c, k, units), dc_total, row(self.dc, k, units),
                row(self.dWx[GATE_F], w, units), self.dUh_f(k, e - edges.start, units),
            )
        input_backward(
            n, row(self.iou[GATE_I], j, units), row(self.iou[GATE_U], j, units), dc_total,
            row(da[GATE_I], 0, units), row(da[GATE_U], 0, units),
        )
        for g in range(3):  # a word can occur at several nodes
            add_row(self.dWx[g], w, da[g], 0, units)
        for e in range(uses.start, uses.stop):  # and a group can have several parents
            s = self.plan.group[e]
            for g in range(self.blocks):
                sum_row(self.dUh[g], s, da[g], 0, units, e == self.plan.top_use[s])

    cdef real* Uh_f(self, Index k, Index position, Span units) noexcept nogil:
        """U_f's term in the current node's forget gate for child k. A subclass says where it is."""
        return NULL

    cdef real* dUh_f(self, Index k, Index position, Span units) noexcept nogil:
        return NULL

    cdef void seed(self, Span units) noexcept nogil:
        """Start every sum at zero, and dh at what the loss sends directly."""
        cdef Index n, j
        for n in range(4):
            self.clear_units(rows_of(self.dWx[n], self.words_for(n)), units)
        self.clear_units(self.dc, units)
        self.clear_units(self.dh, units)
        for n in range(self.nodes.shape[0]):
            if (j := self.plan.slot_of(self.nodes[n])) >= 0:
                add_row(self.dh, j, self.dh_given, n, units)

    @cython.final
    cdef void clear_units(self, Matrix A, Span units) noexcept nogil:
        """A[:, units] = 0, for whole rows of scratch."""
        memset(columns_of(A, units).data, 0, A.rows * A.stride * sizeof(real))

    # Memory. Every array is cut from one piece of scratch, which the next batch uses again.

    cdef void lay_out(self) noexcept:
        """Cut the arrays that have a column for each hidden unit."""
        cdef Index g, M = self.plan.slots, V = self.plan.words, G = self.plan.groups
        for g in range(4):
            self.Wx[g], self.dWx[g] = self.states(V), self.states(V)
        for g in range(3):
            self.iou[g] = self.states(M)
        self.h_sum, self.dh_sum = self.states(G), self.states(G)
        for g in range(self.blocks):
            self.Uh[g] = self.dUh[g] = self.states(G)  # the backward pass does not read Uh
            self.Uh_total[g] = self.da[g] = self.states(1)
        self.c, self.h, self.f = self.states(M), self.states(M), self.states(self.plan.edges)
        self.dc, self.dh, self.dc_total = self.states(M), self.states(M), self.states(1)

    @cython.final
    cdef void cut_all(self) noexcept:
        self.used = 0
        self.lay_out()
        self.panel_size = self.used
        self.used *= self.panels
        self.x, self.dx = self.cut(self.plan.words, self.D), self.cut(self.plan.words, self.D)
        self.UT = self.cut(self.U.columns if self.plan.levels > MANY_LEVELS else 0, self.U.rows)

    @cython.final
    cdef Matrix cut(self, Index rows, Index columns) noexcept:
        cdef Index lines = (columns + LINE - 1) // LINE  # each row starts a cache line
        # With a stride of 4n lines, a column would fall into a quarter of the cache's sets.
        cdef Index stride = (lines + (lines % 4 == 0)) * LINE
        cdef Matrix A = Matrix(self.free + self.used, rows, columns, stride, 0)
        self.used += rows * stride
        return A

    @cython.final
    cdef Matrix states(self, Index rows) noexcept:
        """(rows, H). Each panel has a part of the scratch to itself, `panel_size` numbers long."""
        cdef Matrix A = self.cut(rows, self.width)
        A.columns, A.gap = self.H, self.panel_size - self.width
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
        if self.panels > 1:
            raise ValueError("arrays that are stored in panels cannot be shown")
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
            self.sum_children(span(0, self.plan.groups), span(0, self.H))
