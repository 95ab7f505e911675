# The reference visits one node at a time. Nodes of one height do not depend on each other, so the
# kernel numbers them side by side, and one matrix product serves the whole level.


@cython.final
cdef class Plan:
    """A forest, renumbered for the kernel.

    Each node gets a slot. The leaves come first, then their parents, level after level. All the
    roots are in the last level, so the slots before it are exactly those with a parent.

    With `merge`, equal subtrees over equal inputs share one slot, since their states are equal.
    The backward pass is linear in dh and dc, so a shared slot simply collects the gradients of
    all its parents. In a batch of SICK this halves the slots.
    """

    cdef readonly Index slots, edges, levels, words
    cdef readonly Index leaves  # slots :leaves have no child
    cdef readonly Index roots  # slots roots: have no parent
    cdef readonly Index parent_words  # words parent_words: occur only at leaves, so need no f
    cdef readonly Index[::1] slot  # for each node
    cdef readonly Index[::1] node  # for each slot, a node that it represents
    cdef readonly Index[::1] child  # for each edge, the slot at its lower end
    cdef Index[::1] first_edge  # slot j has the edges first_edge[j]:first_edge[j + 1]
    cdef Index[::1] first_slot  # level n has the slots first_slot[n]:first_slot[n + 1]
    cdef Index[::1] word  # for each slot. A word is an embedding that the batch reads
    cdef Index[::1] table_row  # for each word
    cdef Index[::1] first_child, sibling  # for each node, its first child and the next to its right
    cdef Index[::1] seen  # a hash table, with -1 where it is empty

    def __init__(self, forest, const Index[::1] rows, Index table_rows, bint merge):
        cdef const Index[::1] parents = forest.parents, heights = forest.heights
        cdef const Index[::1] order = forest.order
        cdef Index j, N = parents.shape[0], buckets = 4
        if rows.shape[0] != N:
            raise ValueError(f"there are {rows.shape[0]} rows for {N} nodes")
        for j in range(N):
            if not 0 <= rows[j] < table_rows:
                raise ValueError(f"node {j} reads row {rows[j]} of a table of {table_rows} rows")
        while buckets < 2 * N:
            buckets *= 2
        cdef Index n = N + 1
        cdef Index[::1] store = np.empty(9 * n + buckets, np.intp)
        self.slot, self.node, self.child = store[:N], store[n:2 * n], store[2 * n:3 * n]
        self.first_edge, self.first_slot = store[3 * n:4 * n], store[4 * n:5 * n]
        self.word, self.table_row = store[5 * n:6 * n], store[6 * n:7 * n]
        self.first_child, self.sibling = store[7 * n:8 * n], store[8 * n:9 * n]
        self.seen = store[9 * n:]
        with nogil:
            self.link_children(parents)
            self.number_slots(parents, heights, order, rows, merge)
            self.number_words(rows)

    cdef inline Span level(self, Index n) noexcept nogil:
        """The slots of level n. There are none below the leaves or above the roots."""
        if n < 0 or n >= self.levels:
            return span(self.slots, self.slots)
        return span(self.first_slot[n], self.first_slot[n + 1])

    cdef int link_children(self, const Index[::1] parents) except -1 nogil:
        cdef Index k
        self.first_child[:] = -1
        for k in reversed(range(parents.shape[0])):
            if parents[k] >= 0:
                self.sibling[k] = self.first_child[parents[k]]
                self.first_child[parents[k]] = k
        return 0

    cdef int number_slots(
        self, const Index[::1] parents, const Index[::1] heights, const Index[::1] order,
        const Index[::1] rows, bint merge,
    ) except -1 nogil:
        cdef Index n, j, height = -1
        self.seen[:] = -1
        self.first_edge[0] = 0
        for n in range(order.shape[0]):
            j = order[n]
            if parents[j] >= 0:
                if heights[j] != height:
                    height = heights[j]
                    self.first_slot[self.levels] = self.slots
                    self.levels += 1
                self.place(j, rows, merge)
        self.roots = self.first_slot[self.levels] = self.slots
        self.levels += 1
        for j in range(parents.shape[0]):
            if parents[j] < 0:
                self.place(j, rows, merge)
        self.first_slot[self.levels] = self.slots
        self.leaves = self.first_slot[1]
        return 0

    cdef int place(self, Index j, const Index[::1] rows, bint merge) except -1 nogil:
        """Give node j the next slot, or that of an earlier equal subtree."""
        cdef Index new = self.slots, e = self.edges, k = self.first_child[j], bucket, equal
        cdef unsigned long long key = scramble(rows[j])
        while k >= 0:
            self.child[e] = self.slot[k]
            key = scramble(key + self.slot[k])
            e, k = e + 1, self.sibling[k]
        self.first_edge[new + 1] = e
        if merge:
            bucket = self.wrap(key)
            while self.seen[bucket] >= 0:
                equal = self.seen[bucket]
                if rows[self.node[equal]] == rows[j] and self.same_children(equal, new):
                    self.slot[j] = equal
                    return 0
                bucket = self.wrap(bucket + 1)
            self.seen[bucket] = new
        self.slot[j], self.node[new] = new, j
        self.slots, self.edges = new + 1, e
        return 0

    cdef bint same_children(self, Index a, Index b) except -1 nogil:
        cdef Index k, K = self.first_edge[a + 1] - self.first_edge[a]
        if K != self.first_edge[b + 1] - self.first_edge[b]:
            return False
        for k in range(K):
            if self.child[self.first_edge[a] + k] != self.child[self.first_edge[b] + k]:
                return False
        return True

    cdef int number_words(self, const Index[::1] rows) except -1 nogil:
        """Go from the top down, so that words found only at leaves come last."""
        cdef Index j, wanted, bucket
        self.seen[:] = -1
        for j in reversed(range(self.slots)):
            wanted = rows[self.node[j]]
            bucket = self.wrap(scramble(wanted))
            while self.seen[bucket] >= 0 and self.table_row[self.seen[bucket]] != wanted:
                bucket = self.wrap(bucket + 1)
            if self.seen[bucket] < 0:
                self.seen[bucket], self.table_row[self.words] = self.words, wanted
                self.words += 1
            self.word[j] = self.seen[bucket]
            if j == self.leaves:
                self.parent_words = self.words
        return 0

    cdef inline Index wrap(self, unsigned long long key) noexcept nogil:
        return key & (self.seen.shape[0] - 1)  # its size is a power of two


cdef inline unsigned long long scramble(unsigned long long key) noexcept nogil:
    key = (key + 1) * 0x9E3779B97F4A7C15ULL  # 2^64 over the golden ratio
    return key ^ (key >> 32)
