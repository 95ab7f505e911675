"""Give a tree the shape that a binary cell needs."""

from treelstm_np.trees import NO_WORD, Tree


def as_binary(tree: Tree, only_children: bool = True) -> Tree:
    """Binarise to the right: `max(a, b, c)` becomes `max(a, @max(b, c))`.

    The tree's own nodes keep their numbers, and the new ones follow them. Unless `only_children`
    are allowed, each gets a sibling with no word.
    """
    words, parents = list(tree.words), list(tree.parents)
    for j, children in enumerate(tree.children()):
        above = j
        for k in children[1:-1]:
            words.append(f"@{tree.words[j]}")
            parents.append(above)
            above = parents[k] = parents[children[-1]] = len(words) - 1
        if len(children) == 1 and not only_children:
            words.append(NO_WORD)
            parents.append(j)
    if not (added := len(words) - len(tree)):
        return tree
    return Tree(words, parents, relations=tree.relations and [*tree.relations, *[""] * added])
