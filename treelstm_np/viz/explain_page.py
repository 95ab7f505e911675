"""Turn an `Explanation` into one HTML page. The template escapes all that it is given."""

from dataclasses import dataclass
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from treelstm_np.trees import NO_WORD
from treelstm_np.viz.explanation import LINKS, NOTES, Explanation, Side
from treelstm_np.viz.tree_rows import FONT, Row, label, node_name, tree_rows, visible

WIDTH = 1000  # of a row
WIDTH_FACING = 1200  # two trees that face each other may be shrunk a little to stay whole
COLUMN = 44
RANKED = 5  # words listed for the label, and as many against it
CONTEXT = 3  # words quoted on either side of a counterpart
FAINTEST_SCALE = 0.001  # influences that are all smaller than this are not coloured up
STYLES = {"same": "same", "none": "none"} | dict.fromkeys(("opposite", "sibling"), "clash")


@dataclass
class Item:
    """One node, as the page speaks of it."""

    key: str  # t3 is node 3 of the text, and h0 node 0 of the hypothesis
    name: str
    is_word: bool
    influence: float
    heat: float  # from 0 to 1
    gates: list[float]  # one for each layer; empty where there is no edge
    parent: str = ""
    counterpart: str = ""
    link: str = ""
    style: str = ""
    notes: str = ""

    @property
    def sign(self) -> str:
        """The CSS class of its colour."""
        return "for" if self.influence > 0 else "against"


class Line(NamedTuple):
    """A line of the alignment, between two trees that face each other."""

    item: Item
    x_text: float
    x_hypothesis: float


def render(explanation: Explanation) -> str:
    """The whole page."""
    sides = {"t": explanation.text, "h": explanation.hypothesis}
    scale = max(FAINTEST_SCALE, *(float(abs(side.influence).max()) for side in sides.values()))
    nodes = {"t": _items(sides["t"], "t", "h", scale), "h": _items(sides["h"], "h", "t", scale)}
    items = {item.key: item for side in nodes.values() for item in side}
    words = {s: [item for item in side if item.is_word] for s, side in nodes.items()}
    ranked = sorted(words["t"] + words["h"], key=lambda item: -abs(item.influence))
    places = 2 + (scale < 0.2) + (scale < 0.02)  # an unsure model's influences are all small
    ranked = [item for item in ranked if round(item.influence, places)]

    def lay_out(width: float, facing: bool) -> dict[str, list[Row]]:
        return {
            s: list(tree_rows(side.tree, width, narrowest=COLUMN, down=facing and s == "h"))
            for s, side in sides.items()
        }

    rows = lay_out(WIDTH_FACING, facing=True)
    facing = len(rows["t"]) == len(rows["h"]) == 1
    forget = explanation.text.forget
    template = _environment(places).get_template("explain.html")
    return template.render(
        e=explanation,
        font=FONT,
        scale=scale,
        nodes=nodes,
        items=items,
        words=words,
        ranked={
            sign: [item for item in ranked if item.sign == sign][:RANKED]
            for sign in ("for", "against")
        },
        rows=rows if facing else lay_out(WIDTH, facing=False),
        facing=facing,
        lines=_lines(items, rows["t"][0], rows["h"][0]) if facing else [],
        layers=0 if forget is None else len(forget),
        aligned=explanation.text.matches is not None,
        matched={item.counterpart for item in words["h"] if item.style != "none"},
        context=_contexts(words["t"], {item.counterpart for item in words["h"]}),
        data={key: vars(item) for key, item in items.items()},
    )


def _items(side: Side, own: str, other: str, scale: float) -> list[Item]:
    items = []
    for j, parent in enumerate(side.tree.parents):
        influence = float(side.influence[j])
        item = Item(
            key=f"{own}{j}",
            name=visible(node_name(side.tree, j)),
            is_word=side.tree.words[j] != NO_WORD,
            influence=float(f"{influence:.4g}"),
            heat=round(abs(influence) / scale, 3),
            gates=[],
        )
        if parent >= 0 and side.forget is not None:
            item.parent = f"{own}{parent}"
            item.gates = [round(gate, 2) for gate in side.forget[:, j].tolist()]
        if side.matches and (match := side.matches[j]):
            item.counterpart, item.link = f"{other}{match.node}", LINKS[match.link]
            item.style = STYLES.get(match.link, "related")
            item.notes = "; ".join(NOTES[note] for note in match.notes)
        items.append(item)
    return items


def _lines(items: dict[str, Item], text: Row, hypothesis: Row) -> list[Line]:
    """Each hypothesis word's line, and those of the text's matched words that add to them."""
    x = {
        f"{s}{node.j}": node.x - row.width / 2
        for s, row in (("h", hypothesis), ("t", text))
        for node in row.nodes
    }
    lines: dict[tuple[str, str], Line] = {}
    for item in map(items.__getitem__, x):
        if item.counterpart and (item.key[0] == "h" or item.style != "none"):
            h, t = sorted((item.key, item.counterpart))
            lines.setdefault((h, t), Line(item, x[t], x[h]))
    return list(lines.values())


def _contexts(words: list[Item], wanted: set[str]) -> dict[str, tuple[str, str]]:
    """For some of the words, what comes just before and just after."""
    names = [label(item.name) for item in words]
    return {
        item.key: (
            "… " * (n > CONTEXT) + " ".join(names[max(n - CONTEXT, 0) : n]),
            " ".join(names[n + 1 : n + 1 + CONTEXT]) + " …" * (n + 1 + CONTEXT < len(names)),
        )
        for n, item in enumerate(words)
        if item.key in wanted
    }


def percent(p: float) -> str:
    """A probability, never rounded to a certainty."""
    return "<0.1%" if p < 0.0005 else ">99.9%" if p >= 0.9995 else f"{p:.1%}"


def signed(number: float, places: int) -> str:
    """Such as +0.25 or −1.30; plain 0.00 for what rounds to nothing."""
    return f"{number:+.{places}f}".replace("-", "−") if round(number, places) else f"{0:.{places}f}"


def _environment(places: int) -> Environment:
    environment = Environment(
        loader=PackageLoader("treelstm_np.viz", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        label=label,
        percent=percent,
        signed=lambda number: signed(number, places),
        spoken=lambda name: name.replace("_", " "),
    )
    return environment
