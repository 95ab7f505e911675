# With few hidden units and many nodes, threads do better to divide the trees than the units. Each
# walks its own shard of the batch from end to end, so they synchronise only once a pass. The cost
# is that shards share no subtrees, and that each writes a whole gradient of its own.


@cython.final
cdef class Shards(Job):
    """The `Recursion` of each shard of one forest, used as one."""

    cdef tuple shards
    cdef void* pointers[MAX_THREADS]  # the same, for threads without the GIL
    cdef int count
    cdef bint forwards
    cdef readonly object dtype, h_shape

    def __init__(self, shards):
        self.shards, self.count = tuple(shards), len(shards)
        if not 0 < self.count <= MAX_THREADS:
            raise ValueError(f"there must be from 1 to {MAX_THREADS} shards")
        for n in range(self.count):
            self.pointers[n] = <void*><Recursion?>self.shards[n]
        self.dtype, self.h_shape = dtype, shards[0].h_shape

    def forward(self, Index threads):
        cdef Recursion shard
        h = np.empty(self.h_shape, dtype)
        for shard in self.shards:  # each fills the rows of its own nodes
            shard.h_wanted = view(h, shard.nodes.shape[0], shard.H)
        self.perform(True, threads)
        return h

    def backward(self, dh, dW, dU, db, dtable, Index threads):
        cdef Recursion shard
        totals = [dW, dU, db]
        terms = [[np.empty_like(total) for total in totals] for _ in self.shards[1:]]
        for shard, (dW, dU, db) in zip(self.shards, [totals, *terms]):
            shard.take_gradients(dh, dW, dU, db, dtable is not None)
        self.perform(False, threads)
        for shard in self.shards:
            shard.add_dx(dtable)
        for gradients in terms:
            for total, term in zip(totals, gradients):
                total += term

    cdef int perform(self, bint forwards, Index threads) except -1:
        self.forwards = forwards
        self.start_workers(threads)
        with nogil:
            self.share(self.count * grain)
        return 0

    cdef void run(self, int part, int parts) noexcept nogil:
        cdef int n = part
        while n < self.count:
            if self.forwards:
                (<Recursion>self.pointers[n]).walk_up()
            else:
                (<Recursion>self.pointers[n]).walk_down()
            n += parts
