"""Turn an explanation into one HTML page. The template escapes all that it is given."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treelstm_np.trees import NO_WORD
from treelstm_np.viz.pages import LAYOUTS, fill
from treelstm_np.viz.sides import LINKS, NOTES, PLACES, Logic, Side, Step
from treelstm_np.viz.tree_rows import Row, node_name, tree_rows, visible
from treelstm_np.viz.typed_text import locate

FACING = 1.2  # two trees that face each other may be shrunk by this much to stay whole
COLUMN = 64
RANKED = 5  # words listed for the label, and as many against it; also sentences
CONTEXT = 3  # words quoted on either side of a counterpart
FAINTEST_SCALE = 0.001  # the colour scale is never stretched beyond this influence
UNDERLINED = 0.1  # the fraction of the strongest influence from which a match is underlined
DECISIVE = 0.1  # the change in log-odds from which the answer is said to rest on a sentence
STYLES = {"same": "same", "none": "none"} | dict.fromkeys(("opposite", "sibling"), "clash")
ARROWS = {"up": "↑", "down": "↓", "neither": "="}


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
    steps: list[Step] = field(default_factory=list)  # of the proof, that concern this word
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


class Picture(NamedTuple):
    """Both trees, laid out for one width of page."""

    rows: dict[str, list[Row]]
    facing: bool  # each tree has one row, and the hypothesis's hangs below its words
    lines: list[Line]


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
    ranked = sorted(words["t"] + words["h"], key=lambda item: -abs(item.influence or 0))
    ranked = [item for item in ranked if round(item.influence or 0, places)]
    passages = {s: _passage(side, nodes[s]) for s, side in sides.items()}

    for step in answer["proof"].steps if answer["proof"] else ():
        for item in [nodes["t"][j] for j in step.text] + [nodes["h"][j] for j in step.hypothesis]:
            item.steps.append(step)
    pictures = {name: _picture(sides, items, width) for name, width in LAYOUTS.items()}
    deciding = _deciding_sentence(text)
    top = text.ranked_sentences()[:RANKED]
    strongest = abs(text.sentences[top[0]].influence or 0) if top else 0
    return fill(
        "explain.html",
        {"quote": quote, "signed": lambda x: "" if x is None else signed(x, places)},
        e=answer,
        arrows=ARROWS,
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
        evidence=top[0] if deciding is None and strongest >= DECISIVE else deciding,
        decides=deciding is not None,
        homes=_homes(text),
        pictures=pictures,
        facing=pictures["wide"].facing,
        edges=text.forget is not None,
        layers=0 if text.forget is None else len(text.forget),
        aligned=text.matches is not None,
        context=_contexts(passages["t"], {item.counterpart for item in words["h"]}),
        data={
            key: vars(item) | {"logic": _describe(item), "steps": None}
            for key, item in items.items()
        },
    )


def _deciding_sentence(text: Side) -> int | None:
    """The sentence that is both most missed when deleted, and most nearly enough by itself.

    Deletion alone can mislead: taking out a rule leaves its proviso attached to the rule before.
    """
    support = {
        n: min(s.influence, math.log(max(s.alone, 1e-9) / max(1 - s.alone, 1e-9)))  # in log-odds
        for n, s in enumerate(text.sentences)
        if s.influence is not None and s.alone is not None
    }
    return max(
        (n for n in support if support[n] >= DECISIVE), key=support.__getitem__, default=None
    )


def _homes(side: Side) -> dict[int, int]:
    """The position of each node's sentence."""
    return {j: n for n, s in enumerate(side.sentences) for j in range(s.start, s.stop)}


def _picture(sides: dict[str, Side], items: dict[str, Item], width: float) -> Picture:
    def lay_out(width: float, facing: bool) -> dict[str, list[Row]]:
        return {
            s: list(tree_rows(side.tree, width, narrowest=COLUMN, down=facing and s == "h"))
            for s, side in sides.items()
        }

    rows = lay_out(FACING * width, facing=True)
    if len(rows["t"]) == len(rows["h"]) == 1:
        return Picture(rows, True, _lines(items, rows["t"][0], rows["h"][0]))
    return Picture(lay_out(width, facing=False), False, [])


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


def _describe(item: Item) -> str:
    if item.logic is None:
        return ""
    said = f"It stands in {PLACES[item.logic.polarity]}, and its clause is {item.logic.assertion}"
    verdicts = (f"{'Valid' if step.valid else 'Not valid'}: {step.reason}" for step in item.steps)
    return ". ".join([said, *verdicts])


def _passage(side: Side, items: list[Item]) -> Passage:
    sentences: list[list[Piece]] = [[] for _ in side.sentences] or [[]]
    homes, end = _homes(side), 0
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
