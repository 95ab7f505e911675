"""What an explanation records about one side of a pair: the text or the hypothesis.

Shapes: N nodes on this side, L Tree-LSTM layers.
"""

from dataclasses import asdict, dataclass
from typing import Any

from treelstm_np.arrays import Array
from treelstm_np.trees import Tree

# A word's relation to its counterpart, as in "dog <is a kind of> animal".
LINKS = {
    "same": "is the same word as",
    "synonym": "means the same as",
    "narrower": "is a kind of",
    "broader": "is more general than",
    "family": "has the same stem as",
    "opposite": "is the opposite of",
    "sibling": "is an alternative to",
    "cousin": "is distantly related to",
    "none": "has no match; nearest is",
}
# Match features that point to a difference between two words.
NOTES = {
    "unmatched_negation": "the other side has no negation",
    "other_polarity": "only one is negated",
    "other_hedging": "only one is hedged",
    "other_number": "another number",
    "swapped_role": "subject and object are swapped",
    "broken_arc": "attached elsewhere",
}
# What, besides an invalid edit, keeps the text from proving a word of the hypothesis.
MISMATCHES = {
    "wrong_argument": "the text gives it another role, or gives its role to another",
    "missing_argument": "the text does not give it this role",
    "opposite_preposition": "the text has the opposite preposition",
    "other_preposition": "the text has another preposition",
    "other_sign": "one side states this and the other denies it",
    "unasserted": "the text leaves this open",
    "only_reported": "the text only reports this",
    "other_modality": "its modality, such as may or must, does not follow from the text's",
    "other_time": "one side puts this in the future, or says that it is over",
    "stronger_quantifier": "its quantifier or conjunction is stronger than the text's",
    "other_degree": "the two sides compare differently",
    "dropped_condition": "the text says this only under a condition",
}
# What is likely enough, but is no proof.
DOUBTS = {
    "loose_edit": "its link to the text is too loose for a proof",
    "near_argument": "the text only suggests that it has this role",
    "assumed": "the text speaks of all such things, and does not say that there are any",
}
PLACES = {
    "up": "an upward monotone place (↑)",
    "down": "a downward monotone place (↓)",
    "neither": "a non-monotone place (=)",
}
VALID_AT = {"wider": "up", "narrower": "down"}  # the polarity at which an edit preserves truth
# Why an edit of each kind and relation can be valid at another polarity.
EXCEPTIONS = {
    ("replacement", "opposite"): "the two are converses, or one of them is negated",
    ("deletion", "wider"): "the text says elsewhere that this holds",
    ("deletion", "narrower"): "the text rules this alternative out",
    ("insertion", "wider"): "the word is too general to add anything",
}


@dataclass(frozen=True)
class Match:
    """What a word was aligned with."""

    node: int  # in the other side's tree
    link: str  # a key of LINKS
    notes: tuple[str, ...] = ()  # keys of NOTES


@dataclass(frozen=True)
class Edit:
    """One change on the way from the text to the hypothesis."""

    kind: str  # replacement, insertion or deletion
    relation: str  # it makes the phrase wider, narrower, opposite or unrelated
    valid: bool  # does it preserve truth, given the polarity of its place?


@dataclass(frozen=True)
class Logic:
    """The natural logic features of one word."""

    polarity: str  # up, down or neither
    assertion: str  # stated, denied or open
    edit: Edit | None = None
    obstacles: tuple[str, ...] = ()  # its mismatches: keys of MISMATCHES


@dataclass(frozen=True)
class Step:
    """One difference between the text and the hypothesis, and the logic's verdict on it."""

    kind: str  # that of an `Edit`; or operator, for a change of logical words; or mismatch
    text: tuple[int, ...]  # the nodes that it concerns, on each side
    hypothesis: tuple[int, ...]
    valid: bool
    relation: str = ""  # as in an `Edit`
    place: str = ""  # the polarity at which an edit was judged
    mismatch: str = ""  # a key of MISMATCHES or DOUBTS

    @property
    def reason(self) -> str:
        """Why it is valid or not, in words."""
        if self.mismatch:
            return (MISMATCHES | DOUBTS)[self.mismatch]
        if self.kind == "operator":
            return "the new words claim no more than the old"
        if self.valid and VALID_AT.get(self.relation) != self.place:
            return f"an exception: {EXCEPTIONS.get((self.kind, self.relation), 'a rule allows it')}"
        if self.relation not in VALID_AT:
            return f"{self.relation}, and so neither wider nor narrower"
        return f"{self.relation}, in {PLACES[self.place]}"


@dataclass(frozen=True)
class Proof:
    """What natural logic makes of the pair."""

    outcome: str  # proved, refuted or open
    steps: list[Step]


@dataclass(frozen=True)
class Finding:
    """What a statute's rule says of the hypothesis, and the nodes on each side that show it."""

    name: str
    meaning: str
    text: list[int]
    hypothesis: list[int]


@dataclass(frozen=True)
class Sentence:
    """One sentence of the text. Its figures are `None` if it was not measured."""

    start: int  # its words are among the nodes start:stop
    stop: int
    influence: float | None = None  # the fall in the label's log-odds when it is deleted
    without: float | None = None  # the label's probability when it is deleted
    alone: float | None = None  # the label's probability when it is the whole text


@dataclass(frozen=True)
class Side:
    """The text or the hypothesis, as the network read it.

    Attributes:
        typed: The string that was parsed.
        tree: The tree that the network walked.
        influence: (N,) the fall in the label's log-odds when a word is deleted.
        measured: (N,) whether that was tried. If not, the influence is 0.
        gradient: (N,) gradient times input, of the same log-odds.
        forget: (L, N) the mean forget gate on the edge up from each node. `None` if the model has
            no edges. L is 0 if its cell reports no forget gate.
        matches: Each word's alignment, or `None` if the model aligns nothing.
        logic: Each word's natural logic features, or `None` if the model reads none.
        sentences: The text's sentences, if it has several.
    """

    typed: str
    tree: Tree
    influence: Array
    measured: Array
    gradient: Array
    forget: Array | None = None
    matches: list[Match | None] | None = None
    logic: list[Logic | None] | None = None
    sentences: tuple[Sentence, ...] = ()

    def ranked_sentences(self) -> list[int]:
        """The positions of the measured sentences, from the largest influence of either sign."""
        sizes = {
            n: abs(s.influence) for n, s in enumerate(self.sentences) if s.influence is not None
        }
        return sorted(sizes, key=lambda n: -sizes[n])

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON. The root has no forget gate."""
        forget = None if self.forget is None else self.forget.T.tolist()
        if forget:
            forget[self.tree.root] = None
        return {
            "typed": self.typed,
            "words": self.tree.words,
            "parents": self.tree.parents,
            "influence": self.influence.tolist(),
            "measured": self.measured.tolist(),
            "gradient": self.gradient.tolist(),
            "forget": forget,
            "matches": self.matches and [match and asdict(match) for match in self.matches],
            "logic": self.logic and [logic and asdict(logic) for logic in self.logic],
            "sentences": [asdict(sentence) for sentence in self.sentences],
        }
