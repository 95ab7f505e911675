"""One tree with content heads, as plain lists that the rules of the logic can walk."""

from dataclasses import dataclass, field

from treelstm_np.aligned import english
from treelstm_np.aligned.analysis import Analysis, annotation
from treelstm_np.aligned.logic.lexicon import PRONOUN_LEMMAS
from treelstm_np.aligned.repairs import INVERTED
from treelstm_np.data.lexical import Entry
from treelstm_np.settings import Settings
from treelstm_np.trees import NO_WORD, Tree

SUBJECTS = ("nsubj", "nsubj:pass", "csubj", "csubj:pass")
AUXILIARIES = ("aux", "aux:pass", "cop")
CLAUSES = ("ccomp", "xcomp", "advcl", "acl", "acl:relcl", "csubj", "csubj:pass", "parataxis")
_OF_A_CLAUSE = frozenset((*SUBJECTS, "cop"))
_WH_MARKERS = ("when", "whenever", "where", "wherever", "once", "so")


@dataclass(slots=True)
class Syntax:
    """Each list has one item for each of the n nodes.

    Attributes:
        words, lemmas: In lower case, except names such as `US` that look like function words.
        tags: Universal parts of speech, or "".
        heads: The node above, or -1 at the top of a sentence.
        arcs: UD's name for the arc to the head.
        sentences: The node at the top of the node's sentence.
        entries: What WordNet says of the word.
        ordered: False for a bag of words.
        children: The nodes below, from left to right.
        top_down: All nodes, each after its head.
        markers: The preposition or subordinator that introduces the node's phrase, or "".
    """

    words: list[str]
    lemmas: list[str]
    tags: tuple[str, ...]
    heads: list[int]
    arcs: list[str]
    sentences: list[int]
    entries: list[Entry]
    ordered: bool = True
    children: list[list[int]] = field(init=False)
    top_down: list[int] = field(init=False)
    markers: list[str] = field(init=False)
    _clauses: list[int] = field(init=False)
    _conjunctions: dict[int, str] = field(init=False)

    def __post_init__(self) -> None:
        self.children = [[] for _ in self.words]
        self.markers, self.top_down = [""] * len(self.words), []
        for j, head in enumerate(self.heads):
            (self.children[head] if head >= 0 else self.top_down).append(j)
            word, arc = self.words[j], self.arcs[j]
            if head >= 0 and self.markers[head] in ("", "as", "that", "for"):
                wh = arc == "advmod" and word in _WH_MARKERS and self.arcs[head] == "advcl"
                if arc in ("case", "mark") or wh:
                    self.markers[head] = self._marker(j)
        self._clauses, self._conjunctions = list(range(len(self.words))), {}
        for j in self.top_down:
            self.top_down += self.children[j]
            arc, below = self.arcs[j], [self.arcs[k] for k in self.children[j]]
            own = self.heads[j] < 0 or arc in CLAUSES or (arc == "conj" and self.tags[j] == "VERB")
            if not own and _OF_A_CLAUSE.isdisjoint(below):
                self._clauses[j] = self._clauses[self.heads[j]]
            word = "and"
            for k in reversed(self.find(j, "conj")) if "conj" in below else ():
                # In "a, b or c", only the last conjunct has the word.
                word = next((self.words[c] for c in self.find(k, "cc")), word)
                self._conjunctions[k] = word
            if "conj" in below:
                self._conjunctions.setdefault(j, word)

    def _marker(self, j: int) -> str:
        """The telling word of a marker of several words, as in "in case" and "as long as"."""
        if self.words[j] == "in" and self.word(j + 1) in ("case", "order"):
            return self.words[j + 1]
        if self.words[j] == "in" and self.word(j + 2) == "absence":
            return "without"
        if self.words[j] == "as" and self.word(j - 1) == "long":
            return "long"
        if self.words[j] in INVERTED:
            return "if"
        excepts = self.words[j] == "but" or (self.word(j - 1), self.words[j]) == ("other", "than")
        return "except" if excepts else self.words[j]

    def word(self, j: int) -> str:
        """The word at j, or "" beyond either end."""
        return self.words[j] if 0 <= j < len(self.words) else ""

    def find(self, j: int, *arcs: str) -> list[int]:
        """Node j's children on these arcs."""
        return [k for k in self.children[j] if self.arcs[k] in arcs]

    def subtree(self, j: int) -> list[int]:
        """Node j and all below it."""
        nodes = [j]
        for k in nodes:
            nodes += self.children[k]
        return nodes

    def is_clause(self, j: int) -> bool:
        """Is node j the predicate of a clause?"""
        return self._clauses[j] == j

    def clause_of(self, j: int) -> int:
        """The predicate of the clause that node j is in."""
        return self._clauses[j]

    def conjunction(self, j: int) -> str:
        """`and`, `or`, `nor` or `but` if node j is a conjunct, and otherwise ""."""
        return self._conjunctions.get(j, "")

    def is_whole_disjunct(self, j: int) -> bool:
        """Is clause j one side of "Ann left or Bo did", where each side has its own subject?"""
        sides = (j, *self.children[j])
        return any(
            self.arcs[k] == "conj" and self.conjunction(k) == "or" and self.find(k, *SUBJECTS)
            for k in sides
        )

    def is_plural(self, j: int) -> bool:
        """Is node j a noun in the plural?"""
        return self.tags[j] == "NOUN" and self.words[j] != self.lemmas[j]

    def is_definite(self, j: int) -> bool:
        """Is node j a name, or has it `the` or a possessor?"""
        the = any(self.words[k] == "the" for k in self.find(j, "det"))
        return the or self.tags[j] == "PROPN" or bool(self.find(j, "nmod:poss"))


def syntax_of(tree: Tree, analysis: Analysis, settings: Settings) -> Syntax:
    """The view that the logic takes of a tree.

    With no dependency arcs, each word hangs from the one before it, so that the scope of an
    operator is the rest of its sentence. In a bag of words, nothing has a scope.
    """
    words, n = analysis.words, len(tree)
    sentences = analysis.sentences.tolist()
    tags, arcs = annotation(tree, "tags", settings), annotation(tree, "relations", settings)
    if settings.structure == "tree" and settings.trees == "dependency" and any(arcs):
        heads = [up if up >= 0 and words[up] != NO_WORD else -1 for up in tree.parents]
    elif settings.structure == "bag":
        heads, arcs = [-1] * n, ("",) * n
    else:
        heads = [j - 1 if j and sentences[j] == sentences[j - 1] else -1 for j in range(n)]
        arcs = ("",) * n
    lemmas = analysis.lemmas
    if "lemmas" not in settings.annotations:
        lemmas = [min(sorted(entry.forms), key=len, default="") for entry in analysis.entries]
    lemmas = [
        PRONOUN_LEMMAS.get(word) or english.LEMMAS.get(word) or lemma
        for word, lemma in zip(words, lemmas, strict=True)
    ]
    arc_names = [arc.lower() for arc in arcs]
    ordered = settings.structure != "bag"
    return Syntax(words, lemmas, tags, heads, arc_names, sentences, analysis.entries, ordered)
