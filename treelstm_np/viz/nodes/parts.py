"""Cut a large tree into parts that each fit the page, and lay each out with `tree_rows`.

Where a subtree is cut off, a leaf with its number stands in its place. Lengths are in pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

from treelstm_np.trees import Tree
from treelstm_np.viz.nodes.answers import NodeAnswers
from treelstm_np.viz.tree_rows import MARGIN, Row, column_width, label, text_width, tree_rows

OVERSIZE = 1.15  # a part that cannot be cut may shrink by this much, before it wraps into rows
MOST_LEVELS = 20  # in one part
MOST_NODES = 4000  # drawn for one tree; more would only slow the browser down
LONGEST_LABEL = 9  # characters


class Part(NamedTuple):
    """One picture. Node n of its rows is node `nodes[n]` of the whole tree."""

    top: int
    nodes: list[int]
    words: Sequence[str]  # of those nodes; a subtree that was cut off has its part's number
    rows: list[Row]


class Drawing(NamedTuple):
    """The parts of one tree."""

    parts: list[Part]  # in pre-order
    numbers: dict[int, int]  # for the top node of each part, drawn or not, its number from 1
    cell: float  # the width of a label's box
    left_out: int  # nodes beyond `MOST_NODES`


def draw(side: NodeAnswers, origins: Sequence[int], width: float) -> Drawing:
    """Lay out the parts. In a huge tree, those with the root and with `origins` come first."""
    tree, known = side.tree, set(side.truth) - {None}
    # A label is set at four fifths of the size of a word.
    cell = 8 + max(
        round(0.8 * text_width(label(str(name), LONGEST_LABEL))) for name in {*side.answers, *known}
    )
    narrowest = max(32, cell * (1 + bool(known)) + 4)
    tops = _tops(side, width - 2 * MARGIN, narrowest)
    numbers = {j: n for n, j in enumerate((j for j in side.top_down if j in tops), 1)}
    home: dict[int, int] = {}  # the top of each node's part
    members: dict[int, list[int]] = {top: [] for top in numbers}
    for j in side.top_down:
        home[j] = j if j in tops else home[tree.parents[j]]
        members[home[j]].append(j)
        if j in tops and j != tree.root:
            members[home[tree.parents[j]]].append(j)

    parts, drawn = [], set[int]()
    for top in dict.fromkeys([tree.root, *(home[j] for j in origins), *numbers]):
        nodes = sorted(members[top])
        place = {j: n for n, j in enumerate(nodes)}
        words = [f"↓ {numbers[j]}" if j in tops and j != top else tree.words[j] for j in nodes]
        parents = [place.get(tree.parents[j], -1) for j in nodes]
        rows = []
        for row in tree_rows(Tree(words, parents), OVERSIZE * width, narrowest=narrowest):
            if len(drawn) + len(row.nodes) > MOST_NODES:
                break
            rows.append(row)
            drawn.update(nodes[node.j] for node in row.nodes)
        if not rows:
            break
        parts.append(Part(top, nodes, words, rows))
    parts.sort(key=lambda part: numbers[part.top])
    return Drawing(parts, numbers, cell, len(tree) - len(drawn))


def _tops(side: NodeAnswers, room: float, narrowest: float) -> set[int]:
    """The top node of each part. A fragment stays with the expression that it belongs to.

    From the leaves up, a node that is too wide gives up its widest children.
    """
    tree, tops, stub = side.tree, {side.tree.root}, column_width("↓ 99", narrowest)
    widths = [
        column_width(word, narrowest) if word or not height else 0
        for word, height in zip(tree.words, tree.heights, strict=True)
    ]
    levels = [1] * len(tree)
    for j in reversed(side.top_down):
        for k in sorted(side.below[j], key=widths.__getitem__, reverse=True):
            if levels[k] == MOST_LEVELS or (
                widths[j] > room and widths[k] > stub and tree.heights[k]
            ):
                tops.add(k)
                widths[j] += stub - widths[k]
            else:
                levels[j] = max(levels[j], levels[k] + 1)
        if (above := side.enclosing[j]) >= 0:
            widths[above] += widths[j]
    return tops
