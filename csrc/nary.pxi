# The binary N-ary cell. Its gates are Child-Sum's, and only their input differs:
#
#   U @ [h_left, h_right] = U_left @ h_left + U_right @ h_right
#
# Each term depends on one child alone, so a word that is the right child of a thousand nodes is
# multiplied once. U has five blocks: i, o, u, and a forget gate for each child.


@cython.final
@cython.no_gc
cdef class Nary(Recursion):
    cdef void lay_out(self) noexcept:
        self.blocks = 5
        Recursion.lay_out(self)

    cdef real* Uh_f(self, Index k, Index position, Span units) noexcept nogil:
        return row(self.Uh_total[GATE_F + position], 0, units)

    cdef real* dUh_f(self, Index k, Index position, Span units) noexcept nogil:
        return row(self.da[GATE_F + position], 0, units)
