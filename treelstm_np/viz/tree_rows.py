"""Lay a tree out over its words, in rows that wrap like lines of text.

The words stand on a line in reading order. Each node is above its own word, or, if it has none,
midway between its children. An edge rises from the child and turns towards the parent, so no
two edges share a vertical segment. Lengths are in pixels, and y is 0 at the leaves.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from treelstm_np.trees import NO_WORD, Tree

FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
FONT_SIZE = 14
LONGEST_WORD = 24  # characters; a longer one is cut short in a picture
NARROWEST = 36  # a column must hold a node's badge
STEP = 28  # from one level to the next
TALLEST = 7 * STEP  # levels close up to keep a row this low, if each node has its own column
MARGIN = 14  # where an edge leaves for another row
JOINERS = "\u200c\u200d\u200e\u200f"  # the zero-width non-joiner and joiner, and direction marks


class Node(NamedTuple):
    """Where node j stands. `width` is that of its word's column, or 0 if it has none."""

    j: int
    x: float
    y: float
    width: float
    edge: str  # an SVG path to the parent; empty at the root


class Exit(NamedTuple):
    """Where edges leave the row for their parent j, which stands in a later or an earlier row."""

    j: int
    x: float
    y: float
    later: bool


class Row(NamedTuple):
    """One line of words, and the part of the tree that stands over it."""

    nodes: list[Node]
    exits: list[Exit]
    width: float
    height: float
    mirrored: bool  # its words run from right to left


def visible(text: str, *, prose: bool = False) -> str:
    """Spell out what XML forbids or what would not show, such as `\\x00`.

    Joiners stay, since Persian words and emoji need them. `prose` also keeps white space and the
    other format characters.
    """

    def shows(char: str) -> bool:
        in_prose = char.isspace() or unicodedata.category(char) == "Cf"
        return char.isprintable() or char in JOINERS or (prose and in_prose)

    return "".join(char if shows(char) else ascii(char)[1:-1] for char in text)


def is_right_to_left(text: str) -> bool:
    """Are most of its letters in a script such as Hebrew or Arabic?"""
    directions = Counter(map(unicodedata.bidirectional, text))
    return directions["R"] + directions["AL"] > directions["L"]


def label(word: str, longest: int = LONGEST_WORD) -> str:
    """A word as a picture shows it."""
    word = visible(word[: longest + 1])
    return word if len(word) <= longest else word[: longest - 1] + "…"


def text_width(text: str) -> float:
    """A slight overestimate of the width in `FONT`, which only the viewer can measure."""

    def ems(char: str) -> float:
        if char in "mwMW@%…" or unicodedata.east_asian_width(char) in "WF":
            return 1.0
        if char in "fijlrt.,:;'!|()[]-/ ":
            return 0.34
        return 0.58 if char.isascii() and not char.isupper() and char != "&" else 0.76

    return FONT_SIZE * sum(map(ems, text))


def column_width(word: str, narrowest: float) -> int:
    """The room that a word takes in a row."""
    return round(max(narrowest, text_width(label(word)) + 12))


def tree_rows(
    tree: Tree, width: float, *, narrowest: float = NARROWEST, down: bool = False
) -> Iterator[Row]:
    """Rows no wider than `width`. With `down`, the tree hangs below its words."""
    children, mirrored = tree.children(), is_right_to_left(tree.text)
    order = sorted(range(len(tree)), key=tree.heights.__getitem__)  # children before parents
    widths = {
        j: column_width(word, narrowest)
        for j, word in enumerate(tree.words)
        if word != NO_WORD or not children[j]
    }
    lines = _wrap(widths, _cuts(tree, order, list(widths)), width - 2 * MARGIN)
    home = {j: r for r, line in enumerate(lines) for j in line}
    members: list[list[int]] = [[] for _ in lines]
    for j in order:
        if j not in home:
            home[j] = max(home[k] for k in children[j])
        members[home[j]].append(j)

    for r, in_order in enumerate(lines):
        line = _reverse_foreign_runs(in_order, tree.words, mirrored)
        edges = list(accumulate((widths[j] for j in line), initial=MARGIN))
        x = {j: left + widths[j] / 2 for j, left in zip(line, edges, strict=False)}
        level: dict[int, int] = {}
        for j in members[r]:
            below = [k for k in children[j] if home[k] == r]
            level[j] = 1 + max((level[k] for k in below), default=-1)
            if j not in x:
                x[j] = (min(x[k] for k in below) + max(x[k] for k in below)) / 2

        # A parent in another row stands in the margin, above all that its edges must pass.
        away = [(tree.parents[k], x[k]) for k in members[r] if home.get(tree.parents[k], r) != r]
        row_width = edges[-1] + MARGIN
        leaving = [(j, at, row_width if home[j] > r else 0) for j, at in away]
        for j, start, margin in sorted(leaving, key=lambda edge: abs(edge[1] - edge[2])):
            low, high = sorted((start, margin))
            passed = [level[k] for k in level if k != j and low <= x[k] <= high]
            x[j], level[j] = margin, max(level.get(j, 0), 1 + max(passed))

        if mirrored:
            x = {j: row_width - at for j, at in x.items()}
        top = max(level.values())
        stacked = len(members[r]) > len(line) + 1
        step = STEP if stacked else min(STEP, TALLEST / max(top, 1))
        y = {j: round(n * step * (1 if down else -1), 1) for j, n in level.items()}
        nodes = []
        for k in sorted(members[r]):
            j = tree.parents[k]
            edge = "" if j < 0 else _elbow(x[k], y[k], x[j], y[j])
            nodes.append(Node(k, x[k], y[k], widths.get(k, 0), edge))
        exits = [Exit(j, x[j], y[j], home[j] > r) for j in dict(away)]
        yield Row(nodes, exits, row_width, round(top * step, 1), mirrored)


def _reverse_foreign_runs(line: list[int], words: Sequence[str], mirrored: bool) -> list[int]:
    """Turn round each run of words that are written against the row's direction.

    As in Unicode's bidirectional algorithm, a number takes the direction of the word before it, and
    punctuation joins a run only from inside.
    """
    against: dict[int, bool] = {}
    in_run, marks = False, list[int]()  # the punctuation since the last word
    for j in line:
        if not any(map(str.isalnum, words[j])):
            marks.append(j)
            continue
        has_letters = any(map(str.isalpha, words[j]))
        against[j] = is_right_to_left(words[j]) != mirrored if has_letters else in_run
        against |= dict.fromkeys(marks, in_run and against[j])
        in_run, marks = against[j], []
    runs = groupby(line, lambda j: against.get(j, False))
    return [j for foreign, run in runs for j in list(run)[:: -1 if foreign else 1]]


def _cuts(tree: Tree, order: list[int], columns: list[int]) -> list[int]:
    """For each column, how many subtrees a line break after it would cut."""
    first, last = [len(columns)] * len(tree), [-1] * len(tree)
    for c, j in enumerate(columns):
        first[j] = last[j] = c
    change = [0] * len(columns)
    for k in order:
        change[first[k]] += 1
        change[last[k]] -= 1
        if (j := tree.parents[k]) >= 0:
            first[j], last[j] = min(first[j], first[k]), max(last[j], last[k])
    return list(accumulate(change))


def _wrap(widths: dict[int, int], cuts: list[int], room: float) -> list[list[int]]:
    """Fill lines, and break each where it cuts the fewest subtrees, such as at a sentence's end."""
    columns, lines, start = list(widths), [], 0
    while start < len(columns):
        end, used = start + 1, widths[columns[start]]
        while end < len(columns) and (used := used + widths[columns[end]]) <= room:
            end += 1
        # Each subtree that is cut costs more, the more of the line is left empty.
        fit = end - start
        cost = {end - n: cuts[end - n - 1] * (1 + 1.5 * n / fit) for n in range(fit - fit // 3)}
        end = min(cost, key=cost.__getitem__)
        lines.append(columns[start:end])
        start = end
    return lines


def _elbow(x0: float, y0: float, x1: float, y1: float) -> str:
    """Up or down from (x0, y0), round a corner, and along to (x1, y1)."""
    radius = min(12, abs(x1 - x0), abs(y1 - y0))
    turn_y = y1 + (radius if y0 > y1 else -radius)
    turn_x = x0 + (radius if x1 > x0 else -radius)
    return f"M{x0:g} {y0:g}V{turn_y:g}Q{x0:g} {y1:g} {turn_x:g} {y1:g}H{x1:g}"


def node_name(tree: Tree, j: int) -> str:
    """What to call node j: its word, or failing that its phrase's label."""
    if tree.words[j] != NO_WORD:
        return tree.words[j]
    if tree.parents[j] < 0:
        return "(root)"
    return f"({tree.relations[j] if tree.relations and tree.relations[j] else 'phrase'})"
