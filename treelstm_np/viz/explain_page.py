"""Turn an explanation into one HTML page. The template escapes all that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treelstm_np.trees import NO_WORD
from treelstm_np.viz.pages import fill
from treelstm_np.viz.sides import LINKS, NOTES, OBSTACLES, Logic, Side
from treelstm_np.viz.tree_rows import Row, node_name, tree_rows, visible
from treelstm_np.viz.typed_text import locate

WIDTH = 1000  # of a row
WIDTH_FACING = 1200  # two trees that face each other may be shrunk a little to stay whole
COLUMN = 64
RANKED = 5  # words listed for the label, and as many against it; also sentences
CONTEXT = 3  # words quoted on either side of a counterpart
FAINTEST_SCALE = 0.001  # the colour scale is never stretched beyond this influence
UNDERLINED = 0.1  # the fraction of the strongest influence from which a match is underlined
DECISIVE = 0.1  # the change in log-odds from which the answer is said to rest on a sentence
STYLES = {"same": "same", "none": "none"} | dict.fromkeys(("opposite", "sibling"), "clash")
ARROWS = {"up": "↑", "down": "↓", "neither": "="}
PLACES = {"up": "upward monotone", "down": "downward monotone", "neither": "non-monotone"}


@dataclass
class Item:
    """One node, as the page shows it."""

    key: str  # t3 is node 3 of the text, and h0 node 0 of the hypothesis
    name: str
    is_word: bool
    influence: float | None  # None if it was not measured
    gradient: float
    heat: float  # from 0 to 1
    gates: list[float] = field(default_factory=list)  # one for each layer
    parent: str = ""  # empty where there is no edge
    counterpart: str = ""
    link: str = ""
    style: str = ""
    notes: str = ""
    logic: Logic | None = None
    matched: bool = False  # it matches a hypothesis word, and has influence enough to underline

    @property
    def sign(self) -> str:
        """The CSS class of its colour."""
        return "for" if (self.influence or 0) > 0 else "against"


class Piece(NamedTuple):
    """A word as it was typed, with the characters between it and the word before."""

    gap: str
    typed: str
    item: Item


class Passage(NamedTuple):
    """One side as it was typed: its words, sentence by sentence, and what follows the last."""

    sentences: list[list[Piece]]
    tail: str


class Line(NamedTuple):
    """A line of the alignment, between two trees that face each other."""

    item: Item
    x_text: float
    x_hypothesis: float


def render(text: Side, hypothesis: Side, answer: Mapping[str, Any]) -> str:
    """The whole page. `answer` holds the fields of an `Explanation`."""
    sides = {"t": text, "h": hypothesis}
    scale = max(FAINTEST_SCALE, *(float(abs(side.influence).max()) for side in sides.values()))
    nodes = {"t": _items(text, "t", "h", scale), "h": _items(hypothesis, "h", "t", scale)}
    items = {item.key: item for side in nodes.values() for item in side}
    words = {s: [item for item in side if item.is_word] for s, side in nodes.items()}
    for item in words["h"]:
        if item.counterpart and item.style != "none":
            partner = items[item.counterpart]
            partner.matched = partner.heat >= UNDERLINED
    places = 2 + (scale < 0.2) + (scale < 0.02)  # an unsure model's influences are all small
    ranked = sorted(words["t"] + words["h"], key=lambda item: -item.heat)
    ranked = [item for item in ranked if round(item.influence or 0, places)]
    passages = {s: _passage(side, nodes[s]) for s, side in sides.items()}

    def lay_out(width: float, facing: bool) -> dict[str, list[Row]]:
        return {
            s: list(tree_rows(side.tree, width, narrowest=COLUMN, down=facing and s == "h"))
            for s, side in sides.items()
        }

    rows = lay_out(WIDTH_FACING, facing=True)
    facing = len(rows["t"]) == len(rows["h"]) == 1
    top = text.ranked_sentences()[:RANKED]
    strongest = abs(text.sentences[top[0]].influence or 0) if top else 0
    return fill(
        "explain.html",
        {"quote": quote, "signed": lambda x: "" if x is None else signed(x, places)},
        e=answer,
        arrows=ARROWS,
        places=PLACES,
        scale=scale,
        nodes=nodes,
        items=items,
        words=words,
        passages=passages,
        ranked={
            sign: [item for item in ranked if item.sign == sign][:RANKED]
            for sign in ("for", "against")
        },
        top_sentences=top,
        sentence_scale=max(strongest, DECISIVE),
        evidence=top[0] if strongest >= DECISIVE else None,
        obstacles=OBSTACLES,
        changed=[item for item in words["h"] + words["t"] if _is_listed(item)],
        rows=rows if facing else lay_out(WIDTH, facing=False),
        facing=facing,
        lines=_lines(items, rows["t"][0], rows["h"][0]) if facing else [],
        edges=text.forget is not None,
        layers=0 if text.forget is None else len(text.forget),
        aligned=text.matches is not None,
        context=_contexts(passages["t"], {item.counterpart for item in words["h"]}),
        data={key: vars(item) | {"logic": _describe(item.logic)} for key, item in items.items()},
    )


def _items(side: Side, own: str, other: str, scale: float) -> list[Item]:
    items = []
    for j, parent in enumerate(side.tree.parents):
        influence = float(side.influence[j])
        item = Item(
            key=f"{own}{j}",
            name=visible(node_name(side.tree, j)),
            is_word=side.tree.words[j] != NO_WORD,
            influence=float(f"{influence:.4g}") if side.measured[j] else None,
            gradient=float(f"{side.gradient[j]:.2g}"),
            heat=round(abs(influence) / scale, 3),
            logic=side.logic[j] if side.logic else None,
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


def _describe(logic: Logic | None) -> str:
    if logic is None:
        return ""
    said = f"Its place is {PLACES[logic.polarity]}, and its clause is {logic.assertion}"
    if edit := logic.edit:
        said += (
            f". The {edit.kind} is {edit.relation}, which is {'' if edit.valid else 'not '}valid"
        )
    return ". ".join([said, *(OBSTACLES[name].capitalize() for name in logic.obstacles)])


def _is_listed(item: Item) -> bool:
    """Has it an edit or an obstacle? A replacement is listed once, at the hypothesis's word."""
    if item.logic is None:
        return False
    edit = item.logic.edit
    if item.key[0] == "t":
        return edit is not None and edit.kind == "deletion"
    return bool(edit or item.logic.obstacles)


def _passage(side: Side, items: list[Item]) -> Passage:
    sentences: list[list[Piece]] = [[] for _ in side.sentences] or [[]]
    homes = {j: n for n, s in enumerate(side.sentences) for j in range(s.start, s.stop)}
    end = 0
    for j, (start, stop) in locate(side.typed, side.tree.words).items():
        gap, typed = (
            visible(side.typed[a:b], prose=True) for a, b in ((end, start), (start, stop))
        )
        sentences[homes.get(j, 0)].append(Piece(gap, typed, items[j]))
        end = stop
    return Passage(sentences, visible(side.typed[end:], prose=True))


def _lines(items: dict[str, Item], text: Row, hypothesis: Row) -> list[Line]:
    """A line for each hypothesis word, and for each matched word of the text that has none yet."""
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


def _contexts(passage: Passage, wanted: set[str]) -> dict[str, tuple[str, str]]:
    """For each wanted word, the text just before and just after it in its sentence."""
    contexts = {}
    for pieces in passage.sentences:
        for n, piece in enumerate(pieces):
            if piece.item.key in wanted:
                before, after = pieces[max(n - CONTEXT, 0) : n], pieces[n + 1 : n + 1 + CONTEXT]
                contexts[piece.item.key] = (
                    "… " * (n > CONTEXT) + (quote(before) + piece.gap).lstrip(),
                    quote(after) + " …" * (n + 1 + CONTEXT < len(pieces)),
                )
    return contexts


def quote(pieces: list[Piece]) -> str:
    """Consecutive words as they were typed."""
    return "".join(piece.gap + piece.typed for piece in pieces)


def signed(number: float, places: int) -> str:
    """Such as +0.25 or −1.30; plain 0.00 for what rounds to nothing."""
    return f"{number:+.{places}f}".replace("-", "−") if round(number, places) else f"{0:.{places}f}"
