cimport cython
from libc.string cimport memcpy, memset

import numpy as np

ctypedef Py_ssize_t Index  # np.intp on every platform

cdef extern from "machine.h" nogil:
    ctypedef double real  # float or double: machine.h decides
    ctypedef const real* In "const real* __restrict"
    ctypedef real* Out "real* __restrict"
    const real ONE "((real)1)"  # Cython writes a plain 1 as a double, which halves the speed
    const bint BOUNDS_CHECK

    long flag_get(long* flag)
    void flag_set(long* flag, long value)
    bint flag_swap(long* flag, long expected, long value)
    void relax()
    void yield_core()
    unsigned flush_denormals()
    void restore_denormals(unsigned mode)
    bint has_avx2()
    bint has_avx512()

cdef extern from "activations.h" nogil:
    real sigmoid "real_sigmoid"(real a)
    real tanh "real_tanh"(real a)
    real sqrt "real_sqrt"(real a)

cdef extern from "Python.h" nogil:
    void Py_FatalError(const char* message)

dtype = np.dtype(np.float32 if sizeof(real) == 4 else np.float64)
bounds_checked = BOUNDS_CHECK


def instruction_sets():
    """Those that this processor can run, the fastest first."""
    return ["avx512"] * has_avx512() + ["avx2"] * has_avx2() + ["portable"]


cdef inline void check(bint inside) noexcept nogil:
    """In a build with TREELSTM_BOUNDS_CHECK=1, stop before touching memory outside an array."""
    if BOUNDS_CHECK and not inside:
        Py_FatalError("the Tree-LSTM kernel indexed out of bounds")
