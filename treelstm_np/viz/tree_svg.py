"""A tree as an SVG picture, which is how a `Tree` shows itself in a notebook."""

from xml.etree.ElementTree import Element, SubElement, tostring

from treelstm_np.trees import Tree
from treelstm_np.viz.tree_rows import FONT, FONT_SIZE, Row, label, node_name, tree_rows

WIDTH = 860
MOST_NODES = 1500  # beyond this a picture only slows the notebook down
ABOVE, BELOW = 26, 54  # room over a row's top node, and under its leaves
# Notebooks show SVG as an image, which cannot see their theme. So it has its own background.
PAPER, INK, FAINT, LINE, ROOT = "#fcfcfa", "#1d2430", "#5d6675", "#8b96a8", "#2458b3"


def tree_svg(tree: Tree, most_nodes: int | None = MOST_NODES) -> str:
    """Draw each node as its number, over its word and relation. The root is filled in.

    Args:
        tree: The tree to draw. A long one wraps into rows.
        most_nodes: The picture stops, and says so, before the row that would pass this many
            nodes. `None` draws them all.

    Returns:
        The picture, as SVG.

    Example:
        >>> tree_svg(Tree(["birds", "sing"], [1, -1]))[:4]
        '<svg'
    """
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"})
    SubElement(svg, "title").text = f"A tree of {len(tree):,} nodes: {label(tree.text, 200)}"
    _add(svg, "rect", width="100%", height="100%", rx=8, fill=PAPER, stroke="#d9dde3")
    page = _add(svg, "g", font_family=FONT, text_anchor="middle", fill=INK)
    width = height = 0.0
    drawn = 0
    for row in tree_rows(tree, WIDTH, narrowest=48 if tree.relations else 36):
        if most_nodes is not None and drawn + len(row.nodes) > most_nodes:
            note = f"… and {len(tree) - drawn:,} more nodes, of {len(tree):,}"
            _add(page, "text", note, x=16, y=height + 22, font_size=13, text_anchor="start")
            width, height = max(width, 320), height + 36
            break
        height += ABOVE + row.height
        _draw_row(_add(page, "g", transform=f"translate(0 {height:g})"), tree, row)
        width, height = max(width, row.width), height + BELOW - (0 if tree.relations else 12)
        drawn += len(row.nodes)
    svg.attrib |= {"width": f"{width:g}", "height": f"{height:g}"}
    svg.set("viewBox", f"0 0 {width:g} {height:g}")
    return tostring(svg, encoding="unicode")


def _draw_row(group: Element, tree: Tree, row: Row) -> None:
    lines = _add(group, "g", fill="none", stroke=LINE)
    for j, x, y, width, edge in row.nodes:
        if edge:
            _add(lines, "path", d=edge, stroke_width=1.5)
        if width and y:
            _add(lines, "path", d=f"M{x:g} {y:g}V12", stroke_dasharray="1 3")
        is_root, half = not edge, max(9, 4 + 3 * len(str(j)))
        colours = {"fill": ROOT if is_root else PAPER, "stroke": ROOT if is_root else LINE}
        _add(group, "rect", "", x=x - half, y=y - 9, width=2 * half, height=18, rx=9, **colours)
        _add(group, "text", str(j), x=x, y=y + 3.5, font_size=10, fill=PAPER if is_root else FAINT)
        relation = label(tree.relations[j], 9) if tree.relations else ""
        if width:
            _add(group, "text", label(tree.words[j]), x=x, y=27, font_size=FONT_SIZE)
        if relation and width:
            _add(group, "text", relation, x=x, y=42, font_size=10, fill=FAINT)
        elif relation:
            beside = _add(group, "text", relation, x=x + half, y=y - 7, font_size=10, fill=FAINT)
            beside.set("text-anchor", "start")
    for j, x, y, _ in row.exits:
        name = f"to {j} {label(node_name(tree, j), 12)}"
        at, anchor = (x - 4, "end") if x else (x + 4, "start")
        _add(group, "text", name, x=at, y=y - 5, font_size=10, fill=FAINT, text_anchor=anchor)


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = text
    return element
