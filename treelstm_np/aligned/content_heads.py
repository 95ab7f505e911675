"""Convert dependency trees to one scheme, in which content words are the heads.

spaCy's and Stanford's schemes make `on` the head of "on the mat", and `is` the head of "is red".
Universal Dependencies (UD) makes `mat` and `red` the heads. We follow UD and its names for arcs.
"""

from bisect import bisect
from collections.abc import Sequence

from treelstm_np.aligned.arcs import Arcs
from treelstm_np.aligned.english import BE, NUMBER_WORDS, word_set
from treelstm_np.aligned.repairs import repair, share_parse
from treelstm_np.aligned.reuse import Reused
from treelstm_np.settings import Settings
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
    "advcl:relcl": "acl:relcl",
    "prt": "compound:prt",
    "preconj": "cc:preconj",
    "intj": "discourse",
    **dict.fromkeys(("vmod", "partmod", "infmod"), "acl"),
    **dict.fromkeys(("npadvmod", "tmod", "obl:tmod", "obl:npmod", "obl:unmarked"), "obl"),
    **dict.fromkeys(("neg", "quantmod"), "advmod"),
    **dict.fromkeys(("predet", "det:predet"), "det"),
    **dict.fromkeys(("num", "number"), "nummod"),
    **dict.fromkeys(("nmod:tmod", "nmod:npmod", "nmod:unmarked"), "nmod"),
    **dict.fromkeys(("nn", "nmod:desc"), "compound"),
    "nsubj:outer": "nsubj",
    "csubj:outer": "csubj",
}
# What these arcs become where no other word takes the node's place.
_LEFT_OVER = {
    **dict.fromkeys(("attr", "acomp", "oprd"), "xcomp"),
    **dict.fromkeys(("prep", "agent", "pcomp"), "advmod"),
    "dative": "iobj",
    "pobj": "obl",
}
_COMPLEX_PREPOSITIONS = {("close", "to"), ("next", "to"), ("far", "from"), ("absence", "of")}
_SUBJECTS = ("nsubj", "nsubj:pass")
_COUNTS = {"half", "third", "thirds", "quarter", "quarters", "percent", "%", *NUMBER_WORDS[1:]}
_PARTITIVES = word_set(
    """all both each every any some none neither either most many much several few
    lot lots plenty majority couple"""
)


def converted(
    trees: Sequence[tuple[Tree, Tree]], settings: Settings
) -> Sequence[tuple[Tree, Tree]]:
    """The (text, hypothesis) pairs as a network with these settings reads them."""
    if not settings.content_heads or settings.trees != "dependency":
        return trees
    distinct = {id(tree): tree for pair in trees for tree in pair}
    done = {key: content_heads(tree) for key, tree in distinct.items()}
    return [share_parse(done[id(text)], done[id(hypothesis)]) for text, hypothesis in trees]


@Reused
def content_heads(tree: Tree) -> Tree:
    """The same words in the same order, with UD's arcs. A tree with no arc labels is unchanged."""
    if tree.relations is None:
        return tree
    graph = Arcs(tree, (_UD_NAMES.get(arc, arc) for arc in map(str.lower, tree.relations)))
    bottom_up = sorted(range(len(tree)), key=tree.heights.__getitem__)
    for step in (_preposition, _copula, _phrase, _coordination, repair):
        for j in bottom_up:
            if graph.children[j]:
                step(graph, j)
    graph.arcs = [_final_name(graph, j) for j in range(len(tree))]
    return graph.tree(tree)


def _preposition(graph: Arcs, j: int) -> None:
    """The object of a preposition becomes its head. In "out of town" that happens twice."""
    arc = graph.arcs[j]
    objects = graph.find(j, "pobj") or [k for k in graph.find(j, "pcomp") if k > j]
    if not objects and arc == "prep":
        objects = [k for k in graph.find(j, "obl", "nmod") if k > j]
    if not objects:
        return
    k, head = objects[0], graph.heads[j]
    gerund = graph.tags[k] == "VERB" and graph.words[k].endswith("ing")
    clause = gerund or (graph.arcs[k] == "pcomp" and graph.tags[k] in ("VERB", "AUX", ""))
    graph.promote(k, "mark" if clause else "case")
    if arc in ("prep", "agent", "dative", "pcomp", "advmod"):
        nominal = head >= 0 and graph.tags[head] in ("NOUN", "PROPN", "PRON", "NUM")
        names = ("advcl", "acl") if clause else ("obl", "nmod")
        graph.arcs[k] = "obl:agent" if arc == "agent" else names[nominal]


def _copula(graph: Arcs, j: int) -> None:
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


def _phrase(graph: Arcs, j: int) -> None:
    """A name's head is its last word. `dogs` heads "most of the dogs" and "next to the dogs"."""
    if parts := graph.find(j, "flat", "flat:name"):
        graph.promote(parts[-1], "compound")
        for k in parts[:-1]:
            graph.arcs[k] = "compound"
    elif (graph.words[j], graph.word(j + 1)) in _COMPLEX_PREPOSITIONS:
        for k in graph.find(j, "nmod", "obl")[:1]:
            if j + 1 in graph.children[k] and (
                graph.words[j] != "absence" or graph.word(j - 2) == "in"
            ):
                graph.promote(k, "case")
                graph.arcs[k] = "obl" if graph.arcs[k] == "advmod" else graph.arcs[k]
    elif graph.words[j] in _PARTITIVES or graph.words[j] in _COUNTS:
        for k in graph.find(j, "nmod", "obl")[:1]:
            ratio = graph.word(j + 1) in ("in", "out") and graph.find(k, "nummod")  # "one in four"
            if j + 1 in graph.children[k] and (graph.words[j + 1] == "of" or ratio):
                modifiers = [m for m in graph.find(j, "det", "advmod", "amod", "nummod") if m < j]
                graph.promote(k, "nummod" if graph.words[j] in _COUNTS else "det")
                for m in (*modifiers, j + 1):
                    graph.attach(m, j, "fixed" if m > j else graph.arcs[m])


def _coordination(graph: Arcs, j: int) -> None:
    """Each conjunct hangs from the first, and `and` from the conjunct after it."""
    if graph.arcs[j] == "conj" and graph.heads[j] >= 0:
        return  # the first conjunct sees to the whole list
    members = [(j, j)]  # each conjunct, and its new head
    for k, head in members:
        conjuncts = graph.find(k, "conj")
        for c in graph.find(k, "cc"):
            if c > k and (n := bisect(conjuncts, c)) < len(conjuncts):
                graph.attach(c, conjuncts[n], "cc")
        # In "Ann left and Bo sang and danced", `danced` needs the subject of `sang`.
        lender = k if graph.find(k, *_SUBJECTS) else head
        members += [(below, j if graph.find(below, *_SUBJECTS) else lender) for below in conjuncts]
    for k, head in members[1:]:
        graph.attach(k, head, "conj")


def _final_name(graph: Arcs, j: int) -> str:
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
