# Equations 3 to 8 for n units of one node, with the names of cells/child_sum.py. The matrix
# products are already done: `Wx_i` is W_i @ x + b_i, and `Uh_i` is U_i @ h_sum.
# An `In` or an `Out` is a row that overlaps no other, so the compiler can take many units at once.


cdef inline void input_forward(
    Index n, In Wx_i, In Uh_i, In Wx_u, In Uh_u, Out i, Out u, Out c
) noexcept nogil:
    cdef Index d
    for d in range(n):
        i[d] = sigmoid(Wx_i[d] + Uh_i[d])  # (3)
        u[d] = tanh(Wx_u[d] + Uh_u[d])  # (6)
        c[d] = i[d] * u[d]  # (7)


cdef inline void forget_forward(Index n, In Wx_f, In Uh_f, In c_k, Out f, Out c) noexcept nogil:
    """Once for each child k."""
    cdef Index d
    for d in range(n):
        f[d] = sigmoid(Wx_f[d] + Uh_f[d])  # (4)
        c[d] += f[d] * c_k[d]  # (7)


cdef inline void output_forward(Index n, In Wx_o, In Uh_o, In c, Out o, Out h) noexcept nogil:
    cdef Index d
    for d in range(n):
        o[d] = sigmoid(Wx_o[d] + Uh_o[d])  # (5)
        h[d] = o[d] * tanh(c[d])  # (8)


cdef inline void output_backward(
    Index n, In o, In c, In dh, In dc, Out da_o, Out dc_total
) noexcept nogil:
    cdef Index d
    cdef real tanh_c
    for d in range(n):
        tanh_c = tanh(c[d])
        da_o[d] = dh[d] * tanh_c * o[d] * (ONE - o[d])  # (8, 5)
        dc_total[d] = dc[d] + dh[d] * o[d] * (ONE - tanh_c * tanh_c)  # (8)


cdef inline void forget_backward(
    Index n, In f, In c_k, In dc_total, Out dc_k, Out dWx_f, Out dUh_f
) noexcept nogil:
    """Once for each child k. All three results add up, since other edges may share them."""
    cdef Index d
    cdef real da_f
    for d in range(n):
        dc_k[d] += dc_total[d] * f[d]  # (7)
        da_f = dc_total[d] * c_k[d] * f[d] * (ONE - f[d])  # (7, 4)
        dWx_f[d] += da_f
        dUh_f[d] += da_f


cdef inline void input_backward(
    Index n, In i, In u, In dc_total, Out da_i, Out da_u
) noexcept nogil:
    cdef Index d
    for d in range(n):
        da_u[d] = dc_total[d] * i[d] * (ONE - u[d] * u[d])  # (7, 6)
        da_i[d] = dc_total[d] * u[d] * i[d] * (ONE - i[d])  # (7, 3)
