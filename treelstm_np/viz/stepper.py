"""The stepper: one offline page that walks a tree forward and backward, a line at a time."""

import html
from collections.abc import Sequence
from importlib import resources

import jinja2

from treelstm_np.errors import InputError
from treelstm_np.trees import Tree
from treelstm_np.viz.layout import layout
from treelstm_np.viz.stepper_steps import record
from treelstm_np.viz.tree_rows import label

SAMPLE = Tree(["the", "old", "dog", "chased", "cats"], [2, 2, 3, -1, 3])
MAX_NODES = 200


def page(tree: Tree | Sequence[int] | None = None, seed: int = 0) -> str:
    """The page's HTML, for a `Tree`, a list of parents or the sample. `seed` picks the numbers."""
    tree = SAMPLE if tree is None else tree
    if len(tree) > MAX_NODES:
        raise InputError(f"the tree has {len(tree):,} nodes, and the stepper takes {MAX_NODES}")
    if not isinstance(tree, Tree):
        tree = Tree([f"node {j}" for j in range(len(tree))], tree)
    x, y = layout(tree.parents)
    names = [word or (tree.relations or [""] * len(tree))[j] for j, word in enumerate(tree.words)]
    nodes = [
        {"word": label(names[j] or f"node {j}", 14), "parent": int(parent), "x": x[j], "y": y[j]}
        for j, parent in enumerate(tree.parents)
    ]

    def read(name: str) -> str:
        return (resources.files(__package__) / "templates" / name).read_text("utf-8")

    templates = jinja2.Environment(loader=jinja2.FunctionLoader(read), autoescape=True)
    return templates.get_template("stepper.html").render(run=record(tree, seed) | {"nodes": nodes})


class Frame(str):
    """HTML that a notebook displays."""

    def _repr_html_(self) -> str:
        return str(self)


def show(tree: Tree | Sequence[int] | None = None, seed: int = 0, height: int = 860) -> Frame:
    """The page in a frame, for the last line of a notebook's cell."""
    style = f"width: 100%; height: {height}px; border: 0"
    content = html.escape(page(tree, seed))
    return Frame(f'<iframe title="The stepper" style="{style}" srcdoc="{content}"></iframe>')
