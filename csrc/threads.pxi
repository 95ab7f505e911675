# A job is cut into parts that write to different memory. The caller runs part 0 and offers part p
# to worker p. A part that nobody has taken by the time it is done, it takes back. The result
# depends on how the job was cut, never on which thread ran which part.

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock,
    PyThread_start_new_thread, PyThread_type_lock,
)

import os

cdef enum:
    MAX_THREADS = 64
    # A waiting thread spins this many times, which outlasts the Python between two calls. Then a
    # worker sleeps, and the caller yields its core to the worker that it waits for.
    SPINS = 30_000
    LINE = 16  # float32 numbers in a cache line

cdef enum:
    IDLE, OFFERED, TAKEN


cdef struct Worker:
    long state
    long asleep
    PyThread_type_lock alarm
    char padding[128]  # keeps two workers' flags out of one cache line


cdef struct Pool:
    long in_use
    long started  # workers 1 to `started` exist
    void* job
    int parts
    Worker workers[MAX_THREADS]


cdef Pool pool
cdef Index grain = 100_000  # the fewest multiplications that are worth a thread


cdef class Job:
    cdef int threads

    cdef void run(self, int part, int parts) noexcept nogil:
        """Do one part of the work."""

    cdef int start_workers(self, Index threads) except -1:
        """Start the workers that are missing. The GIL lets one caller in at a time."""
        cdef Worker* worker
        self.threads = max(1, min(threads, <Index>MAX_THREADS))
        while pool.started < self.threads - 1:
            worker = &pool.workers[pool.started + 1]
            worker.alarm = PyThread_allocate_lock()
            if worker.alarm == NULL:
                raise MemoryError
            PyThread_acquire_lock(worker.alarm, WAIT_LOCK)
            if <long>PyThread_start_new_thread(serve, worker) == -1:
                raise RuntimeError(f"cannot start {threads} threads")
            pool.started += 1
        return 0

    @cython.final
    cdef void share(self, Index multiplications) noexcept nogil:
        """Run the whole job, on as many threads as its size is worth."""
        cdef int part, spins = 0, parts = max(1, min(<Index>self.threads, multiplications // grain))
        cdef Worker* worker
        if parts == 1 or not flag_swap(&pool.in_use, False, True):
            for part in range(parts):
                run_part(<void*>self, part, parts)
            return
        pool.job, pool.parts = <void*>self, parts
        for part in range(1, parts):
            worker = &pool.workers[part]
            flag_set(&worker.state, OFFERED)
            if flag_swap(&worker.asleep, True, False):
                PyThread_release_lock(worker.alarm)
        run_part(<void*>self, 0, parts)
        for part in range(1, parts):
            take(&pool.workers[part])
        for part in range(1, parts):
            while flag_get(&pool.workers[part].state) != IDLE:
                if spins < SPINS:
                    spins += 1
                    relax()
                else:
                    yield_core()
        flag_set(&pool.in_use, False)


cdef inline Span portion(Index n, int part, int parts) noexcept nogil:
    """One part of range(n), cut between cache lines where there are enough of them."""
    cdef Index step = LINE if n >= LINE * parts else 1
    cdef Index start = (n * part // parts + step // 2) // step * step
    cdef Index stop = (n * (part + 1) // parts + step // 2) // step * step
    return span(start, n if part == parts - 1 else stop)


cdef void run_part(void* job, int part, int parts) noexcept nogil:
    cdef unsigned mode = flush_denormals()
    (<Job>job).run(part, parts)
    restore_denormals(mode)


cdef bint take(Worker* worker) noexcept nogil:
    """Run the part on offer to this worker, unless another thread has taken it."""
    if flag_get(&worker.state) != OFFERED or not flag_swap(&worker.state, OFFERED, TAKEN):
        return False
    run_part(pool.job, worker - &pool.workers[0], pool.parts)
    flag_set(&worker.state, IDLE)
    return True


cdef void serve(void* address) noexcept nogil:
    """A worker thread's loop. It never touches Python."""
    cdef Worker* worker = <Worker*>address
    cdef int spins = 0
    while True:
        if take(worker):
            spins = 0
        elif spins < SPINS:
            spins += 1
            relax()
        else:
            # An offer made just now may be missed. No harm: the caller takes it back.
            flag_set(&worker.asleep, True)
            PyThread_acquire_lock(worker.alarm, WAIT_LOCK)
            spins = 0


def set_grain(Index multiplications):
    """Set the least work that is worth a thread, and return the old value. Tests lower it."""
    global grain
    old, grain = grain, max(1, multiplications)
    return old


def _forget_workers():
    memset(&pool, 0, sizeof(pool))


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_forget_workers)
