# s = [weighted mean of h, maximum of h] over each tree's nodes, as in aligned/layers/pooling.py.
# Shapes: h (N, H) and weight (N,) for N nodes. Tree t of T owns the rows starts[t]:starts[t + 1].


def pooling_forward(h, const Index[::1] starts, weight):
    """Return s (T, 2H)."""
    cdef Index N = h.shape[0], H = h.shape[1], T = count_trees(starts, N), t, j
    cdef Span mean = span(0, H), maximum = span(H, 2 * H)
    result = np.zeros((T, 2 * H), dtype)
    cdef Matrix h_ = view(h, N, H), s = view(result, T, 2 * H)
    cdef real* weight_ = view(weight, 1, N).data
    with nogil:
        for t in range(T):
            memcpy(row(s, t, maximum), row(h_, starts[t], mean), H * sizeof(real))
            for j in range(starts[t], starts[t + 1]):
                add_scaled(H, row(s, t, mean), weight_[j], row(h_, j, mean))
                keep_larger(H, row(h_, j, mean), row(s, t, maximum))
    return result


def pooling_backward(h, const Index[::1] starts, weight, s, ds):
    """From ds (T, 2H) to dh (N, H). Nodes that tie for a maximum divide its gradient equally."""
    cdef Index N = h.shape[0], H = h.shape[1], T = count_trees(starts, N), t, j, d
    cdef Span mean = span(0, H), maximum = span(H, 2 * H)
    result, scratch = np.empty((N, H), dtype), np.empty(H, dtype)
    cdef Matrix h_ = view(h, N, H), dh = view(result, N, H)
    cdef Matrix s_ = view(s, T, 2 * H), ds_ = view(ds, T, 2 * H)
    cdef real* weight_ = view(weight, 1, N).data
    cdef real* ds_each = view(scratch, 1, H).data
    with nogil:
        for t in range(T):
            s_max, ds_max = row(s_, t, maximum), row(ds_, t, maximum)
            memset(ds_each, 0, H * sizeof(real))
            for j in range(starts[t], starts[t + 1]):
                count_ties(H, row(h_, j, mean), s_max, ds_each)
            for d in range(H):
                ds_each[d] = ds_max[d] / ds_each[d]
            for j in range(starts[t], starts[t + 1]):
                maximum_backward(H, row(h_, j, mean), s_max, ds_each, row(dh, j, mean))
                add_scaled(H, row(dh, j, mean), weight_[j], row(ds_, t, mean))
    return result


cdef Index count_trees(const Index[::1] starts, Index N) except -1:
    cdef Index t, T = starts.shape[0] - 1
    cdef bint valid = T >= 0 and starts[0] == 0 and starts[T] == N
    for t in range(T):
        valid = valid and starts[t] < starts[t + 1]
    if not valid:
        raise ValueError(f"starts must rise strictly from 0 to {N}")
    return T


cdef inline void keep_larger(Index H, In h, Out s_max) noexcept nogil:
    cdef Index d
    for d in range(H):
        s_max[d] = h[d] if h[d] > s_max[d] else s_max[d]  # a NaN still shows, in the mean


cdef inline void count_ties(Index H, In h, In s_max, Out ties) noexcept nogil:
    cdef Index d
    for d in range(H):
        ties[d] += <real>(h[d] == s_max[d])


cdef inline void maximum_backward(Index H, In h, In s_max, In ds_each, Out dh) noexcept nogil:
    cdef Index d
    for d in range(H):
        dh[d] = <real>(h[d] == s_max[d]) * ds_each[d]
