"""A tree's answers as an indented table, for a terminal."""

from collections.abc import Sequence

from treelstm_np.tables import one_line, text_table
from treelstm_np.viz.nodes.answers import NodeAnswers, shorten
from treelstm_np.viz.pages import percent

MOST_ROWS = 40
DEEPEST = 14  # levels of indentation
PHRASE = 60  # characters in the last column, with the indentation


def outline(side: NodeAnswers, origins: Sequence[int], title: str) -> list[str]:
    """A line for each node but the fragments, indented under its parent."""
    nodes = [j for j in side.top_down if not side.fragments[j]]
    shown = _choose(side, origins)
    rows = [["node", "answer", "probability", "true", "", title]]
    depth = {-1: 0}  # how many of a node and its ancestors are shown
    for j in nodes:
        above = side.enclosing[j]
        depth[j] = depth[above] + (j in shown)
        if j not in shown:
            continue
        indent = "  " * min(depth[above], DEEPEST)
        if above >= 0 and above not in shown:
            rows.append([*[""] * 5, f"{indent}..."])
        verdict = "began here" if j in origins else "wrong" * (side.right[j] is False)
        figures = [side.answers[j], percent(side.probabilities[j].max()), side.truth[j] or ""]
        phrase = indent + shorten(side.phrases[j], PHRASE - len(indent))
        rows.append([str(j), *map(one_line, figures), verdict, phrase])
    lines = text_table(rows, left=None)
    if left_out := len(nodes) - len(shown):
        lines.append(f"{left_out:,} more nodes are left out here. The page and the JSON have them.")
    return lines


def _choose(side: NodeAnswers, origins: Sequence[int]) -> set[int]:
    """The path from the first origin to the root, and then the nodes nearest to that path."""
    path = [origins[0] if origins else side.tree.root]
    while side.enclosing[path[-1]] >= 0:
        path.append(side.enclosing[path[-1]])
    end = MOST_ROWS // 4  # of a long path, only the two ends
    chosen = [*dict.fromkeys(path[:end] + path[-end:])]
    for j in chosen:  # the list grows as it is read
        chosen += [k for k in side.below[j] if k not in chosen][: MOST_ROWS - len(chosen)]
    return set(chosen)
