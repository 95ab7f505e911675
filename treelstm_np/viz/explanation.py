"""Why a model answered as it did: a record that can draw itself as a page."""

from dataclasses import asdict, dataclass
from typing import Any

from treelstm_np.viz.explain_page import render
from treelstm_np.viz.pages import Page
from treelstm_np.viz.sides import Finding, Proof, Side


@dataclass(frozen=True)
class Shortcut:
    """A cascade answered from its first score alone, and did not ask its Tree-LSTM."""

    first_score: float
    probabilities: dict[str, float]  # what the Tree-LSTM would have given


@dataclass(frozen=True, repr=False)
class Explanation(Page):
    """One answer and what lay behind it, from `Model.explain`. In a notebook it shows as the page.

    Attributes:
        label: The model's answer.
        probabilities: Each label's probability.
        relatedness: The score from 1 to 5, if the model learnt one.
        explained: The label that the influences are for.
        text: The text's tree, with figures for each node and each sentence.
        hypothesis: The same for the hypothesis.
        model: A description of the model.
        shortcut: Set if a cascade answered without its Tree-LSTM.
        asked: Whether the caller chose `explained`.
        proof: The steps of natural logic from the text to the hypothesis, if the model reads them.
        findings: What the text's rules say of the hypothesis, if the text is a statute.
    """

    label: str
    probabilities: dict[str, float]
    relatedness: float | None
    explained: str
    text: Side
    hypothesis: Side
    model: str
    shortcut: Shortcut | None = None
    asked: bool = False
    proof: Proof | None = None
    findings: tuple[Finding, ...] = ()

    def __repr__(self) -> str:
        return f"<Explanation of {self.explained}: {self.probabilities[self.explained]:.1%}>"

    def as_dict(self) -> dict[str, Any]:
        """Convert to plain values.

        Returns:
            What `treelstm explain --json` prints.
        """
        return vars(self) | {
            "text": self.text.as_dict(),
            "hypothesis": self.hypothesis.as_dict(),
            "shortcut": self.shortcut and vars(self.shortcut),
            "proof": self.proof and asdict(self.proof),
            "findings": [asdict(finding) for finding in self.findings],
        }

    def html(self) -> str:
        """Draw the page.

        Returns:
            HTML that needs no other file and no network.
        """
        return render(self.text, self.hypothesis, answer=vars(self))
