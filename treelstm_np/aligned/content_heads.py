"""Convert dependency trees to one scheme, in which content words are the heads.

spaCy's and Stanford's schemes make `on` the head of "on the mat", and `is` the head of "is red".
Universal Dependencies (UD) makes `mat` and `red` the heads. We follow UD and its names for arcs.
"""

from treelstm_np.aligned.english import BE, word_set
from treelstm_np.trees import Tree

_UD_NAMES = {
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "dobj": "obj",
    "poss": "nmod:poss",
    "possessive": "case",
    "relcl": "acl:relcl",
    "rcmod": "acl:relcl",
    "prt": "compound:prt",
    "preconj": "cc:preconj",
    "intj": "discourse",
    **dict.fromkeys(("vmod", "partmod", "infmod"), "acl"),
    **dict.fromkeys(("npadvmod", "tmod", "obl:tmod", "obl:npmod", "obl:unmarked"), "obl"),
    **dict.fromkeys(("neg", "quantmod"), "advmod"),
    **dict.fromkeys(("predet", "det:predet"), "det"),
    **dict.fromkeys(("num", "number"), "nummod"),
    "nn": "compound",
}
# What these arcs become where no other word takes the node's place.
_LEFT_OVER = {
    **dict.fromkeys(("attr", "acomp", "oprd"), "xcomp"),
    **dict.fromkeys(("prep", "agent", "pcomp"), "advmod"),
    "dative": "iobj",
    "pobj": "obl",
}
_PARTITIVES = word_set(
    """all both each every any some none neither either most many much several few
    lot lots plenty majority couple"""
)


class _Arcs:
    """A tree whose arcs can be moved."""

    def __init__(self, tree: Tree) -> None:
        self.words = [word.lower() for word in tree.words]
        self.tags = tree.tags or ("",) * len(tree)
        self.heads, self.children = list(tree.parents), tree.children()
        self.arcs = [_UD_NAMES.get(arc, arc) for arc in map(str.lower, tree.relations or ())]

    def find(self, j: int, *arcs: str) -> list[int]:
        """Node j's children on these arcs, from left to right."""
        return sorted(k for k in self.children[j] if self.arcs[k] in arcs)

    def attach(self, j: int, head: int, arc: str) -> None:
        """Move node j, with all below it."""
        if self.heads[j] >= 0:
            self.children[self.heads[j]].remove(j)
        if head >= 0:
            self.children[head].append(j)
        self.heads[j], self.arcs[j] = head, arc

    def promote(self, k: int, arc: str) -> None:
        """Child k takes its head's place and other children. The head hangs from k by `arc`."""
        j = self.heads[k]
        self.attach(k, self.heads[j], self.arcs[j])
        for sibling in self.children[j].copy():
            self.attach(sibling, k, self.arcs[sibling])
        self.attach(j, k, arc)


def content_heads(tree: Tree) -> Tree:
    """The same words in the same order, with UD's arcs. A tree with no arc labels is unchanged."""
    if tree.relations is None:
        return tree
    graph = _Arcs(tree)
    bottom_up = sorted(range(len(tree)), key=tree.heights.__getitem__)
    for step in (_preposition, _copula, _phrase, _coordination, _subjects, _agent):
        for j in bottom_up:
            if graph.children[j]:
                step(graph, j)
    arcs = [_final_name(graph, j) for j in range(len(tree))]
    return Tree(tree.words, graph.heads, tree.lemmas, tree.tags, arcs, tree.entities)


def _preposition(graph: _Arcs, j: int) -> None:
    """The object of a preposition becomes its head. In "out of town" that happens twice."""
    arc = graph.arcs[j]
    objects = graph.find(j, "pobj") or [k for k in graph.find(j, "pcomp") if k > j]
    if not objects and arc == "prep":
        objects = [k for k in graph.find(j, "obl", "nmod") if k > j]
    if not objects:
        return
    k, head = objects[0], graph.heads[j]
    clause = graph.arcs[k] == "pcomp" and graph.tags[k] in ("VERB", "AUX", "")
    graph.promote(k, "mark" if clause else "case")
    if arc in ("prep", "agent", "dative", "pcomp", "advmod"):
        nominal = head >= 0 and graph.tags[head] in ("NOUN", "PROPN", "PRON", "NUM")
        names = ("advcl", "acl") if clause else ("obl", "nmod")
        graph.arcs[k] = "obl:agent" if arc == "agent" else names[nominal]


def _copula(graph: _Arcs, j: int) -> None:
    """The predicate after `be` becomes its head. After "there is", `be` stays the head."""
    if graph.words[j] not in BE or graph.arcs[j] in ("aux", "aux:pass", "cop"):
        return
    predicates = graph.find(j, "attr", "acomp")
    if graph.find(j, "expl") and "there" in (graph.words[k] for k in graph.children[j]):
        for k in predicates:
            graph.arcs[k] = "nsubj"
        return
    places = [k for k in graph.find(j, "obl") if k > j] or [
        k for k in graph.find(j, "advmod", "prep") if k > j and graph.words[k] not in ("not", "n't")
    ][-1:]
    if predicates or places:
        graph.promote([*predicates, *places][0], "cop")


def _phrase(graph: _Arcs, j: int) -> None:
    """A name's head is its last word, and the head of "most of the dogs" is `dogs`."""
    if parts := graph.find(j, "flat", "flat:name"):
        graph.promote(parts[-1], "compound")
        for k in parts[:-1]:
            graph.arcs[k] = "compound"
    elif graph.words[j] in _PARTITIVES:
        for k in graph.find(j, "nmod", "obl")[:1]:
            if j + 1 in graph.children[k] and graph.words[j + 1] == "of":
                modifiers = [m for m in graph.find(j, "det", "advmod", "amod") if m < j]
                graph.promote(k, "det")
                for m in (*modifiers, j + 1):
                    graph.attach(m, j, "fixed" if m > j else graph.arcs[m])


def _coordination(graph: _Arcs, j: int) -> None:
    """Each conjunct hangs from the first, and `and` from the conjunct after it."""
    conjuncts = graph.find(j, "conj")
    for c in graph.find(j, "cc"):
        if c > j and (later := [k for k in conjuncts if k > c]):
            graph.attach(c, later[0], "cc")
    for k in conjuncts:
        for below in graph.find(k, "conj"):
            # In "Ann left and Bo sang and danced", `danced` needs the subject of `sang`.
            if graph.find(below, "nsubj", "nsubj:pass") or not graph.find(k, "nsubj", "nsubj:pass"):
                graph.attach(below, j, "conj")


def _subjects(graph: _Arcs, j: int) -> None:
    """Mend two common slips of parsers: a clause with two subjects, and one with none."""
    subjects = graph.find(j, "nsubj", "nsubj:pass", "csubj", "expl")
    if len(subjects) == 2 and graph.words[subjects[0]] in ("who", "whom", "which", "that"):
        graph.arcs[subjects[0]] = "obj"  # "the judge who the artist thanked"
    elif not subjects and graph.arcs[j] == "root" and graph.words[j].endswith(("ed", "s")):
        # In "while she read the baby cried", the baby is not what she read.
        for clause in graph.find(j, "advcl", "ccomp"):
            for k in graph.find(clause, "obj") if clause < j else ():
                if "," not in graph.words[k:j]:
                    graph.attach(k, j, "nsubj")


def _agent(graph: _Arcs, j: int) -> None:
    """In "was asked for help by Ann", Ann is the agent, wherever the parser attached her."""
    if graph.find(j, "aux:pass") and not graph.find(j, "obl:agent"):
        for k in (
            k for noun in graph.find(j, "obl", "obj") for k in graph.find(noun, "nmod", "obl:agent")
        ):
            if any(graph.words[case] == "by" for case in graph.find(k, "case")):
                graph.attach(k, j, "obl:agent")
                return


def _final_name(graph: _Arcs, j: int) -> str:
    arc, word, head = graph.arcs[j], graph.words[j], graph.heads[j]
    if arc == "aux" and word == "to":
        return "mark"
    if arc == "advmod" and word == "no" and head > j and graph.tags[head] in ("NOUN", ""):
        return "det"
    by = arc == "obl" and any(graph.words[k] == "by" for k in graph.find(j, "case"))
    if by and (graph.find(head, "aux:pass") or graph.arcs[head] == "acl"):
        return "obl:agent"
    if arc == "nmod" and j < head and not graph.find(j, "case"):
        return "compound"
    return _LEFT_OVER.get(arc, arc)
