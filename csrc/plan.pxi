# The reference visits one node at a time. Nodes of one height do not depend on each other, so the
# kernel numbers them side by side, and one matrix product serves the whole level.


@cython.final
cdef class Plan:
    """A forest, or the whole trees in its nodes start:stop, renumbered for the kernel.

    Each node gets a slot. The leaves come first, then their parents, level after level. All the
    roots are in the last level, so the slots before it are exactly those with a parent.

    With `merge`, equal subtrees over equal inputs share one slot, since their states are equal.
    The backward pass is linear in dh and dc, so a shared slot simply collects the gradients of
    all its parents. In a batch of SICK this halves the slots. If the cell reads its children's
    states `summed`, their order does not matter, and `a and b` shares a slot with `b and a`.

    U is multiplied once by the summed h of each distinct group of children, and every parent of
    that group reads the result. A Child-Sum cell has one side, and a group is normally all of a
    node's children. A binary cell has two sides, with a block of U for each, and a group is one
    child on one side.
    """

    cdef readonly Index slots, edges, levels, words, groups, sides, most_children
    cdef readonly Index leaves  # slots :leaves have no child
    cdef readonly Index roots  # slots roots: have no parent
    cdef readonly Index parent_words  # words parent_words: occur only at leaves, so need no f
    cdef Index start, forest_size  # node j here is node start + j of the forest
    cdef readonly Index[::1] slot  # for each node
    cdef readonly Index[::1] node  # for each slot, a node that it represents
    cdef readonly Index[::1] child  # for each edge, the slot at its lower end
    cdef Index[::1] first_edge  # slot j has the edges first_edge[j]:first_edge[j + 1]
    cdef Index[::1] first_slot  # level n has the slots first_slot[n]:first_slot[n + 1]
    cdef Index[::1] word  # for each slot. A word is an embedding that the batch reads
    cdef Index[::1] table_row  # for each word
    cdef bint merge, summed
    cdef bint singly  # whether each child is a group by itself
    cdef Index[::1] group  # for the first edge of each group of a node's children
    cdef Index[::1] first_group  # as `first_slot`, for one side after the other
    cdef Index[::1] top_use  # for each group, the first such edge in the highest level that has one
    cdef Index[::1] members  # for each group, its size
    cdef Index[::1] first_at, next_at  # the first node at each height, and the next after each node
    cdef Index[::1] first_child, sibling  # for each node, its first child and the next to its right
    cdef Index[::1] seen  # a hash table, with -1 where it is empty
    cdef Index buckets  # the part of it that is in use, a power of two

    def __init__(
        self, forest, const Index[::1] rows, Index table_rows, bint merge, bint summed=False,
        Index start=0, stop=None,
    ):
        cdef const Index[::1] parents = forest.parents[start:stop]
        cdef const Index[::1] heights = forest.heights[start:stop]
        cdef Index j, N = parents.shape[0], n = N + 1
        self.start, self.forest_size, self.merge, self.summed = start, len(forest), merge, summed
        if rows.shape[0] != self.forest_size:
            raise ValueError(f"there are {rows.shape[0]} rows for {self.forest_size} nodes")
        for j in range(start, start + N):
            if not 0 <= rows[j] < table_rows:
                raise ValueError(f"node {j} reads row {rows[j]} of a table of {table_rows} rows")
        rows = rows[start:]
        cdef Index[::1] store = np.empty(20 * n, np.intp)
        self.slot, self.node, self.child = store[:N], store[n:2 * n], store[2 * n:3 * n]
        self.first_edge, self.first_slot = store[3 * n:4 * n], store[4 * n:5 * n]
        self.word, self.table_row = store[5 * n:6 * n], store[6 * n:7 * n]
        self.first_child, self.sibling = store[7 * n:8 * n], store[8 * n:9 * n]
        self.group, self.first_group = store[9 * n:10 * n], store[10 * n:12 * n]
        self.top_use, self.members = store[12 * n:13 * n], store[13 * n:14 * n]
        self.first_at, self.next_at = store[14 * n:15 * n], store[15 * n:16 * n]
        self.seen = store[16 * n:]
        with nogil:
            self.link_nodes(parents, heights)
            self.number_slots(parents, rows)
            self.number_words(rows)

    cdef int group_children(self, Index sides) except -1 nogil:
        self.sides = sides
        self.number_groups(singly=sides > 1)
        # U @ h_sum is also the sum of U @ h_k, which is less work if few children are distinct.
        if not self.singly and self.groups > self.roots:
            self.number_groups(singly=True)
        return 0

    cdef inline Index slot_of(self, Index node) noexcept nogil:
        """The slot of one of the forest's nodes, or -1 if it is outside start:stop."""
        return self.slot[node - self.start] if 0 <= node - self.start < self.slot.shape[0] else -1

    cdef inline Span level(self, Index n) noexcept nogil:
        """The slots of level n. There are none below the leaves or above the roots."""
        if n < 0 or n >= self.levels:
            return span(self.slots, self.slots)
        return span(self.first_slot[n], self.first_slot[n + 1])

    cdef inline Span edges_of(self, Index j) noexcept nogil:
        return span(self.first_edge[j], self.first_edge[j + 1])

    cdef inline Span uses_of(self, Index j) noexcept nogil:
        """The first edge of each group of slot j's children."""
        cdef Span edges = self.edges_of(j)
        return edges if self.singly else span(edges.start, min(edges.start + 1, edges.stop))

    cdef inline Span groups_of(self, Index side, Index start, Index stop) noexcept nogil:
        """The groups on one side whose lowest parent is in the levels start:stop."""
        cdef Index first = side * self.levels
        stop = min(stop, self.levels)
        return span(self.first_group[first + start], self.first_group[first + stop])

    cdef inline Span edges_to(self, Index g) noexcept nogil:
        """An edge to each member of group g."""
        return span(self.top_use[g], self.top_use[g] + self.members[g])

    cdef int link_nodes(self, const Index[::1] parents, const Index[::1] heights) except -1 nogil:
        """Put each node but the roots in two linked lists: its siblings', and its height's."""
        cdef Index k, j
        self.first_child[:] = -1
        self.first_at[:] = -1
        for k in reversed(range(parents.shape[0])):
            if parents[k] >= 0:
                j = parents[k] - self.start
                self.sibling[k], self.first_child[j] = self.first_child[j], k
                self.next_at[k], self.first_at[heights[k]] = self.first_at[heights[k]], k
        return 0

    cdef int number_slots(self, const Index[::1] parents, const Index[::1] rows) except -1 nogil:
        cdef Index j
        self.empty_table(parents.shape[0])
        self.first_edge[0] = 0
        while (j := self.first_at[self.levels]) >= 0:
            self.first_slot[self.levels] = self.slots
            self.levels += 1
            while j >= 0:
                self.place(j, rows)
                j = self.next_at[j]
        self.roots = self.first_slot[self.levels] = self.slots
        self.levels += 1
        for j in range(parents.shape[0]):
            if parents[j] < 0:
                self.place(j, rows)
        self.first_slot[self.levels] = self.slots
        self.leaves = self.first_slot[1]
        return 0

    cdef int place(self, Index j, const Index[::1] rows) except -1 nogil:
        """Give node j the next slot, or that of an earlier equal subtree."""
        cdef Index new = self.slots, k = self.first_child[j], e = self.edges, bucket, equal
        cdef Span edges = span(e, e)
        while k >= 0:
            self.child[edges.stop] = self.slot[k]
            edges.stop, k = edges.stop + 1, self.sibling[k]
        self.most_children = max(self.most_children, size(edges))
        if self.merge:
            if self.summed and size(edges) == 2 and self.child[e] > self.child[e + 1]:
                self.child[e], self.child[e + 1] = self.child[e + 1], self.child[e]
            bucket = self.bucket(rows[j], edges)
            while (equal := self.seen[bucket]) >= 0:
                if rows[self.node[equal]] == rows[j] and self.same(self.edges_of(equal), edges):
                    self.slot[j] = equal
                    return 0
                bucket = self.wrap(bucket + 1)
            self.seen[bucket] = new
        self.slot[j], self.node[new], self.first_edge[new + 1] = new, j, edges.stop
        self.slots, self.edges = new + 1, edges.stop
        return 0

    cdef int number_groups(self, bint singly) except -1 nogil:
        cdef Index side, n, j, e
        self.singly, self.groups = singly, 0
        for side in range(self.sides):
            self.empty_table(self.edges)
            for n in range(self.levels):
                self.first_group[side * self.levels + n] = self.groups
                for j in range(self.first_slot[n], self.first_slot[n + 1]):
                    uses = self.uses_of(j)
                    e = uses.start + side
                    while e < uses.stop:
                        self.use_group(span(e, e + 1) if singly else self.edges_of(j), n)
                        e += self.sides
        self.first_group[self.sides * self.levels] = self.groups
        return 0

    cdef int use_group(self, Span edges, Index level) except -1 nogil:
        """Find the group of the children at these edges, or make it."""
        cdef Index g, bucket = self.bucket(0, edges)
        while (g := self.seen[bucket]) >= 0 and not self.same(self.edges_to(g), edges):
            bucket = self.wrap(bucket + 1)
        if g < 0:
            g = self.seen[bucket] = self.groups
            self.groups += 1
            self.top_use[g], self.members[g] = edges.start, size(edges)
        elif self.top_use[g] < self.first_edge[self.first_slot[level]]:
            self.top_use[g] = edges.start
        self.group[edges.start] = g
        return 0

    cdef int number_words(self, const Index[::1] rows) except -1 nogil:
        """Go from the top down, so that words found only at leaves come last."""
        cdef Index j, wanted, bucket
        self.empty_table(self.slots)
        for j in reversed(range(self.slots)):
            wanted = rows[self.node[j]]
            bucket = self.bucket(wanted, span(0, 0))
            while self.seen[bucket] >= 0 and self.table_row[self.seen[bucket]] != wanted:
                bucket = self.wrap(bucket + 1)
            if self.seen[bucket] < 0:
                self.seen[bucket], self.table_row[self.words] = self.words, wanted
                self.words += 1
            self.word[j] = self.seen[bucket]
            if j == self.leaves:
                self.parent_words = self.words
        return 0

    # The hash table. A key that finds its bucket taken tries the next one.

    cdef int empty_table(self, Index keys) except -1 nogil:
        self.buckets = 2
        while self.buckets < 2 * keys:
            self.buckets *= 2
        self.seen[:self.buckets] = -1
        return 0

    cdef inline Index bucket(self, Index word, Span edges) noexcept nogil:
        cdef Index e
        cdef unsigned long long key = scramble(word)
        for e in range(edges.start, edges.stop):
            key = scramble(key + self.child[e])
        return self.wrap(key)

    cdef inline Index wrap(self, unsigned long long key) noexcept nogil:
        return key & (self.buckets - 1)

    cdef inline bint same(self, Span a, Span b) noexcept nogil:
        """Whether two runs of edges lead to the same slots."""
        cdef Index k
        if size(a) != size(b):
            return False
        for k in range(size(a)):
            if self.child[a.start + k] != self.child[b.start + k]:
                return False
        return True


cdef inline unsigned long long scramble(unsigned long long key) noexcept nogil:
    key = (key + 1) * 0x9E3779B97F4A7C15ULL  # 2^64 over the golden ratio
    return key ^ (key >> 32)
