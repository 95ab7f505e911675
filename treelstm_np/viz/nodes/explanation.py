"""The explanation of an answer on formulas or on a tree."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from treelstm_np.training.predictions import Prediction
from treelstm_np.viz.nodes.answers import NodeAnswers, shorten
from treelstm_np.viz.nodes.outline import outline
from treelstm_np.viz.nodes.parts import LONGEST_LABEL, draw
from treelstm_np.viz.pages import LAYOUTS, Page, fill, percent

LISTED = 5  # origins that the page quotes


@dataclass(frozen=True, repr=False)
class TreeExplanation(Page):
    """The answer at every node, from `Model.explain`.

    `print` shows it as a table, and a notebook as the page.

    Attributes:
        prediction: What `Model.predict` gives.
        trees: The `NodeAnswers` of the one tree, or of each of two formulas.
        model: A description of the model.
        label_names: What the labels mean, if they are symbols.
    """

    prediction: Prediction
    trees: tuple[NodeAnswers, ...]
    model: str
    label_names: Mapping[str, str]

    @property
    def label(self) -> str:
        """The model's answer."""
        return self.prediction.label

    @property
    def probabilities(self) -> dict[str, float]:
        """Each label's probability."""
        return self.prediction.probabilities

    @property
    def true_label(self) -> str | None:
        """The true answer, if it is known."""
        return self.trees[0].truth[self.trees[0].tree.root]

    @cached_property
    def origins(self) -> tuple[list[int], ...]:
        """For each tree, the nodes at which a wrong answer began.

        A formula that was misread makes the answers wrong in the other formula too, down to its
        atoms. So in a pair an operator is blamed before an atom. The two roots share one answer,
        so a root is blamed only if no lower operator is, and only once.
        """
        if len(self.trees) == 1:
            return (self.trees[0].origins,)
        found = [(s, j) for s, side in enumerate(self.trees) for j in side.origins]
        operators = [(s, j) for s, j in found if self.trees[s].tree.heights[j]]
        lower = [(s, j) for s, j in operators if self.trees[s].tree.parents[j] >= 0]
        blamed = lower or (operators or found)[:1]
        return tuple([j for side, j in blamed if side == s] for s in (0, 1))

    def named(self, label: str) -> str:
        """A label, with its meaning if it is a symbol, as in `< (forward entailment)`."""
        return f"{label} ({self.label_names[label]})" if label in self.label_names else label

    def summary(self) -> str:
        """The answer, whether it is right, and how many nodes are wrong."""
        said = f"The model answers {self.named(self.label)}, with "
        said += percent(self.probabilities[self.label])
        if self.true_label == self.label:
            said += ", and is right"
        elif self.true_label is not None:
            said += f", and the true answer is {self.named(self.true_label)}"
        judged = [right for side in self.trees for right in side.right if right is not None]
        if len(judged) <= (self.true_label is not None) * len(self.trees):
            return f"{said}. No true label is known{' below the root' * bool(judged)}."
        return f"{said}. It is wrong at {judged.count(False):,} of {len(judged):,} judged nodes."

    def __repr__(self) -> str:
        return f"<TreeExplanation of {self.label}: {self.probabilities[self.label]:.1%}>"

    def __str__(self) -> str:
        lines = [self.summary()]
        for title, side, origins in zip(self._titles, self.trees, self.origins, strict=True):
            lines += ["", *outline(side, origins, title)]
        return "\n".join(lines)

    @property
    def _titles(self) -> list[str]:
        return ["the tree"] if len(self.trees) == 1 else ["the first formula", "the second formula"]

    def as_dict(self) -> dict[str, Any]:
        """Convert to plain values.

        Returns:
            What `treelstm explain --json` prints.
        """
        sides = zip(("text", "hypothesis"), self.trees, self.origins, strict=False)
        return (
            asdict(self.prediction)
            | {"true_label": self.true_label, "model": self.model}
            | {name: side.as_dict() | {"origins": origins} for name, side, origins in sides}
        )

    def html(self) -> str:
        """Draw the page.

        Returns:
            HTML that needs no other file and no network.
        """
        origins = [(s, j) for s, nodes in enumerate(self.origins) for j in nodes]
        drawings = {
            layout: [
                draw(side, nodes[:LISTED], width)
                for side, nodes in zip(self.trees, self.origins, strict=True)
            ]
            for layout, width in LAYOUTS.items()
        }
        values = {"origins": origins, "listed": LISTED, "longest": LONGEST_LABEL}
        return fill(
            "nodes.html",
            {"shorten": shorten},
            e=self,
            titles=self._titles,
            drawings=drawings,
            **values,
        )
