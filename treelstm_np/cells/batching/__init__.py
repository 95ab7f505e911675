"""Run a cell's unchanged `node_forward` and `node_backward` on many nodes at once.

Nodes with the same number of children run the same statements on arrays of the same shapes. So each
function is called once, on tracers: arrays that record what is done to them, as under JAX's `jit`
and `vmap`. The record is then replayed on arrays with a leading batch axis. Nothing is
differentiated: the gradient is the one that the learner wrote.

    graph      the record, and the few operations that it is made of
    rules      each NumPy function in terms of those operations
    tracer     the array that records
    scope      copies of the learner's functions in which `np.zeros` makes a tracer too
    program    one node's record, cut into the stages of a walk
    walk       the walk over a forest, and its check against the plain walk
"""
