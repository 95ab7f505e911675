# The Child-Sum cell. U_i, U_o and U_u multiply h_sum, as recursion.pxi does for every cell.
# U_f multiplies each child's own h, which is what this file adds.


@cython.final
@cython.no_gc
cdef class ChildSum(Recursion):
    cdef Matrix Uh_k, dUh_k  # (M, H) U_f @ h_k depends on the child alone, so it has its row

    cdef void lay_out(self) noexcept:
        self.blocks = 3
        Recursion.lay_out(self)
        self.Uh_k = self.dUh_k = self.states(self.plan.roots)

    cdef void forward_level(self, Index n, Span units) noexcept nogil:
        if n > 0:
            self.times_U(self.Uh_k, self.h, self.plan.level(n - 1), GATE_F, 0, units)  # (4)
        Recursion.forward_level(self, n, units)

    cdef void backward_level(self, Index n, Span units) noexcept nogil:
        cdef Span level = self.plan.level(n)
        if n < self.plan.levels - 1:  # the roots have no forget gate above them
            dh, dUh_k = rows_of(self.dh, level), rows_of(self.dUh_k, level)
            self.back_through_U(dh, dUh_k, GATE_F, 0, units, add=True)  # (4)
        Recursion.backward_level(self, n, units)

    cdef void recurrent_gradient(self, Span units) noexcept nogil:
        """dU_f = da_f.T @ h_k, over all children."""
        cdef Matrix h_k = rows_of(self.h, span(0, self.plan.roots))
        self.gradient_of_U(self.dUh_k, h_k, GATE_F, 0, units)
        Recursion.recurrent_gradient(self, units)

    cdef void seed(self, Span units) noexcept nogil:
        Recursion.seed(self, units)
        self.clear_units(self.dUh_k, units)

    cdef real* Uh_f(self, Index k, Index position, Span units) noexcept nogil:
        return row(self.Uh_k, k, units)

    cdef real* dUh_f(self, Index k, Index position, Span units) noexcept nogil:
        return row(self.dUh_k, k, units)
