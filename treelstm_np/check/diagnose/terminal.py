"""Draw trees as lines of text."""

from collections.abc import Sequence

BOXES = ("├── ", "└── ", "│   ", "    ")
PLAIN = ("|-- ", "`-- ", "|   ", "    ")


def draw(
    parents: Sequence[int], labels: Sequence[str] | None = None, encoding: str | None = "utf-8"
) -> str:
    """One line for each node, under its parent. Several roots give several trees.

    Pass the console's `encoding`: where it is not Unicode, the branches are plain ASCII.
    """
    tee, corner, trunk, blank = BOXES if (encoding or "").lower().startswith("utf") else PLAIN
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for k, parent in enumerate(parents):
        children[parent].append(k)  # the roots land in the spare list at -1
    lines = []
    stack = [(root, "", "") for root in reversed(children[-1])]
    while stack:
        j, branch, indent = stack.pop()
        lines.append(branch + (str(j) if labels is None else labels[j]))
        for k in reversed(children[j]):
            last = k == children[j][-1]
            stack.append(
                (k, indent + (corner if last else tee), indent + (blank if last else trunk))
            )
    return "\n".join(lines)
