# The Child-Sum cell, a level at a time. Where the reference multiplies U by one node's vector,
# this multiplies it by a whole level's.


@cython.final
@cython.no_gc
cdef class ChildSum(Recursion):
    cdef Matrix h_sum, dh_sum  # (M, H)
    cdef Matrix Uh, dUh  # (M, H) U_f @ h_k depends on the child alone, so it has the child's row

    cdef void lay_out(self) noexcept:
        cdef Index M = self.plan.slots, H = self.H
        Recursion.lay_out(self)
        self.h_sum, self.dh_sum = self.cut(M, H), self.cut(M, H)
        self.Uh, self.dUh = self.cut(M, H), self.cut(M, H)

    cdef void forward_level(self, Index n, Span units) noexcept nogil:
        cdef Span level = self.plan.level(n), below = self.plan.level(n - 1)
        cdef Matrix h_sum = rows_of(self.h_sum, level), h_k = rows_of(self.h, below)
        cdef Matrix U_f = rows_of(self.U, self.gate(GATE_F, units))
        cdef Index g, j
        for g in range(3):  # (3, 5, 6)
            Uh_g, U_g = rows_of(self.iou[g], level), rows_of(self.U, self.gate(g, units))
            if n == 0:
                self.clear_units(Uh_g, units)  # h_sum is zero at a leaf
            else:
                product(columns_of(Uh_g, units), A_BT, h_sum, U_g)
        product(block(self.Uh, below, units), A_BT, h_k, U_f)  # (4)
        for j in range(level.start, level.stop):
            self.node_forward(j, units)  # (3 to 8)
        self.read_children(self.plan.level(n + 1), units)  # (2) for the next level

    cdef void read_children(self, Span slots, Span units) noexcept nogil:
        cdef Index j, e
        self.clear_units(rows_of(self.h_sum, slots), units)
        for j in range(slots.start, slots.stop):
            for e in range(self.plan.first_edge[j], self.plan.first_edge[j + 1]):
                add_row(self.h_sum, j, self.h, self.plan.child[e], units)  # (2)

    cdef void backward_level(self, Index n, Span units) noexcept nogil:
        cdef Span level = self.plan.level(n), above = self.plan.level(n + 1)
        cdef Span every = span(0, self.H)
        cdef Matrix dh_sum = block(self.dh_sum, above, units), dh = block(self.dh, level, units)
        cdef Matrix U_f = block(self.U, self.gate(GATE_F, every), units)
        cdef Index g, j, e
        if size(above):  # then this level has parents, and their da is complete
            for g in range(3):  # (3, 5, 6)
                U_g = block(self.U, self.gate(g, every), units)
                product(dh_sum, A_B, rows_of(self.da[g], above), U_g, add=g > 0)
            for j in range(above.start, above.stop):
                for e in range(self.plan.first_edge[j], self.plan.first_edge[j + 1]):
                    add_row(self.dh, self.plan.child[e], self.dh_sum, j, units)  # (2)
            product(dh, A_B, rows_of(self.dUh, level), U_f, add=True)  # (4) via its forget gate
        for j in range(level.start, level.stop):
            self.node_backward(j, units)  # (8 to 3)

    cdef void recurrent_gradient(self, Span units) noexcept nogil:
        """dU_iou = da.T @ h_sum over all parents, and dU_f = da_f.T @ h_k over all children."""
        cdef Span parents = span(self.plan.leaves, self.plan.slots)
        cdef Span children = span(0, self.plan.roots)
        cdef Matrix dU_f = rows_of(self.dU, self.gate(GATE_F, units))
        cdef Index g
        for g in range(3):
            dU_g = rows_of(self.dU, self.gate(g, units))
            product(dU_g, AT_B, block(self.da[g], parents, units), rows_of(self.h_sum, parents))
        product(dU_f, AT_B, block(self.dUh, children, units), rows_of(self.h, children))

    cdef void seed(self, Span units) noexcept nogil:
        Recursion.seed(self, units)
        self.clear_units(self.dUh, units)

    cdef real* Uh_f(self, Index j, Index e, Span units) noexcept nogil:
        return row(self.Uh, self.plan.child[e], units)

    cdef real* dUh_f(self, Index j, Index e, Span units) noexcept nogil:
        return row(self.dUh, self.plan.child[e], units)
