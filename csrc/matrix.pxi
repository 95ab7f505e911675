# All arithmetic reaches memory through `block` and `row`, so they are where bounds are checked.

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer,
)


cdef struct Matrix:  # a view of numbers that something else owns, row after row
    real* data
    Index rows, columns
    Index stride  # from one row to the next
    Index gap  # if its columns are stored in panels, how far each panel is moved from the last


cdef struct Span:  # the slice start:stop
    Index start, stop
    Index panel  # for hidden units, the panel that holds them. See recursion.pxi


cdef inline Span span(Index start, Index stop) noexcept nogil:
    cdef Span result
    result.start, result.stop, result.panel = start, stop, 0
    return result


cdef inline Index size(Span s) noexcept nogil:
    return s.stop - s.start


cdef Matrix view(array, Index rows, Index columns, bint writable=False) except *:
    """See a C-contiguous array as (rows, columns). The caller keeps the array alive."""
    cdef Py_buffer buffer
    cdef int flags = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (PyBUF_WRITABLE if writable else 0)
    PyObject_GetBuffer(array, &buffer, flags)
    cdef Matrix A = Matrix(<real*>buffer.buf, rows, columns, columns, 0)
    cdef bint fits = (
        buffer.format[0] == (c"f" if sizeof(real) == 4 else c"d")
        and buffer.len == rows * columns * <Index>sizeof(real)
    )
    PyBuffer_Release(&buffer)
    if not fits:
        raise ValueError(f"expected {rows} by {columns} numbers of type {dtype}")
    return A


cdef inline Matrix block(Matrix A, Span rows, Span columns) noexcept nogil:
    """A[rows, columns]"""
    check(0 <= rows.start <= rows.stop <= A.rows)
    check(0 <= columns.start <= columns.stop <= A.columns)
    A.data += rows.start * A.stride + columns.start + columns.panel * A.gap
    A.rows, A.columns = size(rows), size(columns)
    return A


cdef inline Matrix rows_of(Matrix A, Span rows) noexcept nogil:
    """A[rows]"""
    return block(A, rows, span(0, A.columns))


cdef inline Matrix columns_of(Matrix A, Span columns) noexcept nogil:
    """A[:, columns]"""
    return block(A, span(0, A.rows), columns)


cdef inline real* row(Matrix A, Index j, Span columns) noexcept nogil:
    """A[j, columns]"""
    return block(A, span(j, j + 1), columns).data


cdef inline void clear(Matrix A) noexcept nogil:
    """A[:] = 0"""
    cdef Index j
    for j in range(A.rows):
        memset(row(A, j, span(0, A.columns)), 0, A.columns * sizeof(real))


cdef inline void copy_row(Matrix A, Index j, Matrix B, Index k, Span columns) noexcept nogil:
    """A[j, columns] = B[k, columns]"""
    memcpy(row(A, j, columns), row(B, k, columns), size(columns) * sizeof(real))


cdef inline void add_row(Matrix A, Index j, Matrix B, Index k, Span columns) noexcept nogil:
    """A[j, columns] += B[k, columns]"""
    add_scaled(size(columns), row(A, j, columns), ONE, row(B, k, columns))


cdef inline void sum_row(
    Matrix A, Index j, Matrix B, Index k, Span columns, bint first
) noexcept nogil:
    """One term of a sum. The first is copied, so A[j] need not be cleared."""
    if first:
        copy_row(A, j, B, k, columns)
    else:
        add_row(A, j, B, k, columns)


cdef inline void add_scaled(Index n, Out a, real factor, In b) noexcept nogil:
    """a += factor * b"""
    cdef Index d
    for d in range(n):
        a[d] += factor * b[d]
