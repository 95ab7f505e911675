# The binary N-ary cell, a level at a time. Its gates are Child-Sum's. Only their input differs:
# h_cat = [h_left, h_right] takes the place of h_sum, and feeds the two forget gates as well.


@cython.final
@cython.no_gc
cdef class Nary(Recursion):
    cdef Matrix h_cat, dh_cat  # (M, 2H)
    cdef Matrix Uh, dUh  # (M, 2H) U_f @ h_cat: the left gate's term, then the right's

    cdef void lay_out(self) noexcept:
        cdef Index M = self.plan.slots, H = self.H
        Recursion.lay_out(self)
        self.h_cat, self.dh_cat = self.cut(M, 2 * H), self.cut(M, 2 * H)
        self.Uh, self.dUh = self.cut(M, 2 * H), self.cut(M, 2 * H)

    cdef void forward_level(self, Index n, Span units) noexcept nogil:
        cdef Span level = self.plan.level(n)
        cdef Matrix h_cat = rows_of(self.h_cat, level), U_f
        cdef Index g, j, side
        for g in range(3):  # (3, 5, 6)
            Uh_g, U_g = block(self.iou[g], level, units), rows_of(self.U, self.gate(g, units))
            if n == 0:
                clear(Uh_g)  # h_cat is zero at a leaf
            else:
                product(Uh_g, A_BT, h_cat, U_g)
        if n > 0:
            for side in range(2):
                U_f = rows_of(self.U, self.gate(GATE_F + side, units))
                product(block(self.Uh, level, self.gate(side, units)), A_BT, h_cat, U_f)  # (4)
        for j in range(level.start, level.stop):
            self.node_forward(j, units)  # (3 to 8)
        self.read_children(self.plan.level(n + 1), units)

    cdef void read_children(self, Span slots, Span units) noexcept nogil:
        cdef Index j, e, side
        cdef Matrix half
        for side in range(2):
            half = self.half(self.h_cat, side)
            clear(block(half, slots, units))  # a missing child counts as zeros
            for j in range(slots.start, slots.stop):
                e = self.plan.first_edge[j] + side
                if e < self.plan.first_edge[j + 1]:
                    copy_row(half, j, self.h, self.plan.child[e], units)  # (2)

    cdef void backward_level(self, Index n, Span units) noexcept nogil:
        cdef Span level = self.plan.level(n), above = self.plan.level(n + 1)
        cdef Index g, j, e, side
        for side in range(2):  # dh_cat = da_sides @ U, and each child gets its own half
            half = self.half(self.dh_cat, side)
            for g in range(5):  # (3 to 6)
                U_g = block(self.U, self.gate(g, span(0, self.H)), self.gate(side, units))
                da_g = rows_of(self.da_sides(g), above)
                product(block(half, above, units), A_B, da_g, U_g, add=g > 0)
            for j in range(above.start, above.stop):
                e = self.plan.first_edge[j] + side
                if e < self.plan.first_edge[j + 1]:
                    add_row(self.dh, self.plan.child[e], half, j, units)  # (2)
        for j in range(level.start, level.stop):
            self.node_backward(j, units)  # (8 to 3)

    cdef void recurrent_gradient(self, Span units) noexcept nogil:
        """dU = da_sides.T @ h_cat, over all parents."""
        cdef Span parents = span(self.plan.leaves, self.plan.slots)
        cdef Matrix h_cat = rows_of(self.h_cat, parents)
        cdef Index g
        for g in range(5):
            dU_g = rows_of(self.dU, self.gate(g, units))
            product(dU_g, AT_B, block(self.da_sides(g), parents, units), h_cat)

    cdef inline Matrix da_sides(self, Index g) noexcept nogil:
        """(M, H) block g of five: da_i, da_o, da_u, and da_f for the left and the right child."""
        return self.da[g] if g < 3 else self.half(self.dUh, g - 3)

    cdef void seed(self, Span units) noexcept nogil:
        cdef Span parents = span(self.plan.leaves, self.plan.slots)
        cdef Index side
        Recursion.seed(self, units)
        for side in range(2):
            clear(block(self.dUh, parents, self.gate(side, units)))

    cdef real* Uh_f(self, Index j, Index e, Span units) noexcept nogil:
        return row(self.Uh, j, self.gate(e - self.plan.first_edge[j], units))

    cdef real* dUh_f(self, Index j, Index e, Span units) noexcept nogil:
        return row(self.dUh, j, self.gate(e - self.plan.first_edge[j], units))

    cdef inline Matrix half(self, Matrix both, Index side) noexcept nogil:
        return columns_of(both, self.gate(side, span(0, self.H)))
