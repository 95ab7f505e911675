# Matrix products. The register tiles of tiles.h do most of them, and SciPy's BLAS the rest.

from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer

from treelstm_np.threads import load_blas

cdef extern from "tiles.h" nogil:
    const Index TILED_ROWS, LANES
    void tiled_A_B(Index m, Index n, Index k, real*, Index, Index, real*, Index, real*, Index, bint)
    void tiled_A_BT(Index m, Index n, Index k, real*, Index, real*, Index, real*, Index, bint)
    void tiled_transpose(Index n, Index k, real*, Index, real*, Index)

ctypedef void (*Gemm)(
    char*, char*, int*, int*, int*, real*, real*, int*, real*, int*, real*, real*, int*
) noexcept nogil

cdef Gemm gemm = NULL

cdef enum Form:
    A_B  # A @ B
    A_BT  # A @ B.T
    AT_B  # A.T @ B


cdef int prepare_products(Index batch) except -1:
    """Call this before `product`. Importing SciPy is slow, so it waits until a batch needs it."""
    global gemm
    if batch > TILED_ROWS and gemm == NULL:
        capsule = load_blas().__pyx_capi__["sgemm" if sizeof(real) == 4 else "dgemm"]
        signature = PyCapsule_GetName(capsule)
        if not (<bytes>signature).startswith(b"void (char *, char *, int *, int *, int *,"):
            raise ImportError("this SciPy's BLAS does not take 32-bit sizes")
        gemm = <Gemm>PyCapsule_GetPointer(capsule, signature)
    return 0


cdef void product(Matrix C, Form form, Matrix A, Matrix B, bint add=False) noexcept nogil:
    """C = A @ B, with either transposed as `form` says. With `add`, C += A @ B."""
    cdef Index m = C.rows, n = C.columns, k = A.rows if form == AT_B else A.columns
    cdef Index row_step = 1 if form == AT_B else A.stride  # A[i, p] as the product sees it is
    cdef Index column_step = A.stride if form == AT_B else 1  # at i * row_step + p * column_step
    cdef Index i, j, p
    check(m == (A.columns if form == AT_B else A.rows))
    check(n == (B.rows if form == A_BT else B.columns))
    check(k == (B.columns if form == A_BT else B.rows))
    if m == 0 or n == 0:
        return
    if A.rows > TILED_ROWS:  # in every form, A has a row for each item of the batch
        blas_product(C, form, A, B, k, add)
    elif form != A_BT and n >= LANES and k > 0:
        tiled_A_B(m, n, k, A.data, row_step, column_step, B.data, B.stride, C.data, C.stride, add)
    elif form == A_BT and k >= LANES:
        tiled_A_BT(m, n, k, A.data, A.stride, B.data, B.stride, C.data, C.stride, add)
    else:  # narrower than one vector
        if not add:
            clear(C)
        for i in range(m):
            for p in range(k):
                for j in range(n):
                    b = B.data[j * B.stride + p] if form == A_BT else B.data[p * B.stride + j]
                    C.data[i * C.stride + j] += A.data[i * row_step + p * column_step] * b


cdef void transpose_into(Matrix T, Matrix B) noexcept nogil:
    """T = B.T"""
    cdef Index j, p
    check(T.rows == B.columns and T.columns == B.rows)
    if TILED_ROWS and min(B.rows, B.columns) >= LANES:
        tiled_transpose(B.rows, B.columns, B.data, B.stride, T.data, T.stride)
    else:
        for j in range(B.rows):
            for p in range(B.columns):
                T.data[p * T.stride + j] = B.data[j * B.stride + p]


cdef void blas_product(Matrix C, Form form, Matrix A, Matrix B, int k, bint add) noexcept nogil:
    # BLAS stores matrices by columns, so it sees ours transposed. We ask it for C.T = B.T @ A.T.
    cdef char* op_A = "T" if form == AT_B else "N"
    cdef char* op_B = "T" if form == A_BT else "N"
    cdef int m = C.rows, n = C.columns, lda = A.stride, ldb = B.stride, ldc = C.stride
    cdef real alpha = 1, beta = add
    check(gemm != NULL)
    gemm(op_B, op_A, &n, &m, &k, &alpha, B.data, &ldb, A.data, &lda, &beta, C.data, &ldc)
