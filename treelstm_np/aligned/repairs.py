"""Mend the commonest parse errors that would change a proof. The arcs have UD's names."""

from treelstm_np.aligned.arcs import Arcs
from treelstm_np.aligned.english import is_content, word_set
from treelstm_np.trees import NO_WORD, Tree

_SUBJECTS = ("nsubj", "nsubj:pass", "csubj", "expl")
_RELATIVE = ("who", "whom", "which", "that")
INVERTED = ("should", "had", "were")  # before its subject, each of these means `if`
_UNIVERSAL = word_set("all every everyone everybody everything no none nobody nothing")
_NOT_IN_CAPTIONS = ("the", "no", "every", "each", "all", "most", "neither")


def repair(graph: Arcs, j: int) -> None:
    """Mend the clause or phrase that node j heads."""
    subjects = graph.find(j, *_SUBJECTS)
    if graph.arcs[j] in ("advcl", "ccomp"):
        _inverted_condition(graph, j)
    if len(subjects) == 2 and graph.words[subjects[0]] in _RELATIVE:
        graph.arcs[subjects[0]] = "obj"  # "the judge who the artist thanked"
    elif subjects and graph.arcs[j] == "ccomp" and graph.words[subjects[0]] in _RELATIVE:
        if graph.find(graph.heads[j], "cop") and graph.tags[graph.heads[j]] in ("NOUN", "PROPN"):
            graph.arcs[j] = "acl:relcl"  # "it was Ann who called"
    elif graph.arcs[j] == "root":
        if subjects:
            _reduced_relative(graph, j, subjects[0])
        else:
            _missing_subject(graph, j)
    elif graph.arcs[j] == "conj" and graph.heads[j] >= 0:
        _conjunct(graph, j)
    elif graph.arcs[j] == "cc" and graph.find(j, "case"):
        graph.arcs[j] = "conj"  # the coffee of "tea instead of coffee"
    elif graph.arcs[j] in ("aux", "aux:pass") and graph.heads[j] >= 0:
        for k in subjects:
            graph.attach(k, graph.heads[j], graph.arcs[k])
    _agent(graph, j)


def _inverted_condition(graph: Arcs, j: int) -> None:
    """ "Should it rain" and "had it rained" are conditions, and their first word is the marker."""
    first = min(j, *graph.children[j])
    if graph.words[first] not in INVERTED:
        return
    if first == j and (clauses := graph.find(j, "ccomp", "xcomp")) and j < graph.heads[j]:
        graph.arcs[j] = "advcl"
        graph.promote(clauses[0], "mark")
    elif first < j and graph.tags[first + 1] in ("DET", "PRON", "PROPN", "NOUN", "ADJ", "NUM"):
        graph.arcs[j], graph.arcs[first] = "advcl", "mark"


def _conjunct(graph: Arcs, j: int) -> None:
    """A verb is conjoined with a verb of its own form, and the `but` of "all but" is `except`."""
    first = graph.heads[j]
    above, arc = graph.heads[first], graph.arcs[first]
    if graph.tags[j] != "VERB":
        quantifiers = (graph.words[k] for k in (first, *graph.find(first, "det")))
        if not graph.find(j, "cop", *_SUBJECTS) and not _UNIVERSAL.isdisjoint(quantifiers):
            for k in (k for k in graph.find(j, "cc") if graph.words[k] == "but"):
                graph.arcs[j], graph.arcs[k] = "nmod", "case"
        return
    if above < 0:
        return
    if (
        arc in ("compound", "nmod") and above > j and graph.arcs[above] == "obj"
    ):  # "sign it or return keys"
        graph.attach(first, graph.heads[above], "obj")
        for k in [k for k in graph.children[above] if k < first]:
            graph.attach(k, first, graph.arcs[k])
        graph.attach(j, graph.heads[above], "conj")
        graph.attach(above, j, "obj")
    elif arc in ("obj", "obl") and graph.tags[first] != "VERB" == graph.tags[above]:
        graph.attach(j, above, "conj")  # "did not eat lunch or drink tea"
    elif arc == "xcomp" and graph.word(first - 1) == "to" and _is_finite(graph, j):
        graph.attach(
            j, first if graph.words[first] == "be" else above, "conj"
        )  # "tried to and left"


def _is_finite(graph: Arcs, j: int) -> bool:
    """Could node j be a main verb with no auxiliary?"""
    word = graph.words[j]
    inflected = word.endswith(("ed", "s")) or (word != graph.lemmas[j] and word[-3:] != "ing")
    return inflected and graph.tags[j] in ("VERB", "")


def _missing_subject(graph: Arcs, j: int) -> None:
    if graph.tags[j] == "NOUN":  # "The cook paid in cash." is a sentence, and no noun phrase
        definite = any(graph.words[k] in _NOT_IN_CAPTIONS for k in graph.find(j, "det"))
        for k in graph.find(j, "acl")[:1] if definite and not graph.find(j, "cop") else ():
            if _is_finite(graph, k) and not graph.find(k, "obl:agent", "mark", *_SUBJECTS):
                graph.attach(k, graph.heads[j], "root")
                graph.attach(j, k, "nsubj")
        return
    if graph.tags[j] == "VERB" and j - 1 in graph.find(j, "compound"):  # "no dog runs"
        _make_main_verb(graph, j, j)
        return
    for k in graph.find(j, "obl"):  # the `at` of "at most four guests" is no preposition
        bounds = (graph.word(case + 1) for case in graph.find(k, "case"))
        if k < j and any(word in ("most", "least") for word in bounds):
            graph.arcs[k] = "nsubj"
            return
    # In "while she read the baby cried", the baby is not what she read.
    for clause in graph.find(j, "advcl", "ccomp") if _is_finite(graph, j) else ():
        for k in graph.find(clause, "obj") if clause < j else ():
            if "," not in graph.words[k:j]:
                graph.attach(k, j, "nsubj")


def _reduced_relative(graph: Arcs, j: int, subject: int) -> None:
    """In "the cook paid in cash left", the main verb is `left`, and the cook was paid."""
    if graph.find(j, "obj", "aux", "aux:pass") or not _is_finite(graph, j):
        return
    for k in graph.find(j, "advcl", "dep", "conj") if graph.words[j][-1] != "s" else ():
        bare = not graph.find(k, "mark", "cc", "aux", "obl:agent", *_SUBJECTS)
        if k > j + 1 and bare and _is_finite(graph, k) and "," not in graph.words[j:k]:
            graph.attach(k, graph.heads[j], "root")
            graph.attach(subject, k, "nsubj")
            graph.attach(j, subject, "acl")
            return


def _agent(graph: Arcs, j: int) -> None:
    """In "was asked for help by Ann", Ann is the agent, wherever the parser attached her."""
    if graph.find(j, "aux:pass") and not graph.find(j, "obl:agent"):
        for k in (
            k for noun in graph.find(j, "obl", "obj") for k in graph.find(noun, "nmod", "obl:agent")
        ):
            if any(graph.words[case] == "by" for case in graph.find(k, "case")):
                graph.attach(k, j, "obl:agent")
                return


def share_parse(text: Tree, hypothesis: Tree) -> tuple[Tree, Tree]:
    """Give one parse to two texts that differ in one content word, or by whole phrases.

    A parser often reads a rare word or a long modifier wrongly, and then the arcs around it too.
    The two trees would differ where the two texts do not.
    """
    a, b = text, hypothesis
    if a.relations is None or b.relations is None:
        return a, b
    if len(a) != len(b) or not _nodes_in_donor(a, b):
        a, b = _share_verbs(a, b), _share_verbs(b, a)
    swapped = (len(b), _has_subject(b)) > (len(a), _has_subject(a))
    donor, other = (b, a) if swapped else (a, b)
    nodes = _nodes_in_donor(donor, other) if _has_subject(donor) else []
    position = {old: new for new, old in enumerate(nodes)} | {-1: -1}
    if not nodes or any(donor.parents[j] not in position for j in nodes):
        return a, b
    links = (j for j, arc in enumerate(donor.relations or ()) if arc in ("case", "mark"))
    if any(j not in position and donor.parents[j] in position for j in links):
        return a, b  # without its preposition, the `friends` of "ate with friends" has another role
    tags, arcs = (row and [row[j] for j in nodes] for row in (donor.tags, donor.relations))
    parents = [position[donor.parents[j]] for j in nodes]
    other = Tree(other.words, parents, other.lemmas, tags or other.tags, arcs, other.entities)
    return (other, donor) if swapped else (donor, other)


def _share_verbs(tree: Tree, other: Tree) -> Tree:
    """Make a verb of a noun that the other text has as a verb, in two places where parsers err.

    They are after `or`, as in "open the door or answer calls", and in a sentence that has no verb
    at all, as "owls hunt mice" may seem to.
    """
    if not (tree.tags and tree.lemmas and tree.relations and other.tags and other.lemmas):
        return tree
    verbs = {lemma for lemma, tag in zip(other.lemmas, other.tags, strict=True) if tag == "VERB"}
    arcs, heads = tree.relations, tree.parents
    for j in (j for j in range(1, len(tree)) if tree.tags[j] == "NOUN" and tree.lemmas[j] in verbs):
        noun = heads[j] if arcs[j] == "compound" and heads[j] > j else j
        conjoined = (arcs[j - 1], arcs[noun]) == ("cc", "conj") and heads[noun] >= 0
        if conjoined and arcs[heads[noun]] in ("obj", "obl"):
            graph = Arcs(tree, arcs)
            if noun != j:
                graph.promote(j, "obj")
        elif arcs[j - 1] == "compound" and heads[j - 1] in (j, noun) and not _has_subject(tree):
            graph = Arcs(tree, arcs)
            if tree.words[j].endswith("ing") or arcs.count("root") != 1:
                continue
            _make_main_verb(graph, j, noun)
        else:
            continue
        graph.tags[j] = "VERB"
        if conjoined:
            _conjunct(graph, j)
        return graph.tree(tree)
    return tree


def _make_main_verb(graph: Arcs, j: int, noun: int) -> None:
    """Node j is, or modifies, the last noun of a compound. Cut the compound in two before j."""
    for k in [k for k in {*graph.children[noun], *graph.children[j]} if k < j - 1]:
        graph.attach(k, j - 1, graph.arcs[k])
    graph.attach(j - 1, graph.heads[noun], graph.arcs[noun])
    graph.attach(j, j - 1, "dep")
    if noun != j:
        graph.attach(noun, j, "obj")
    subject = next(k for k, arc in enumerate(graph.arcs) if arc == "root")
    graph.attach(j, graph.heads[subject], "root")
    graph.attach(subject, j, "nsubj")


def _has_subject(tree: Tree) -> bool:
    """Has a main clause a subject? If not, the parse is probably wrong."""
    arcs = tree.relations or ()
    return any(
        arc in _SUBJECTS and arcs[up] == "root" for arc, up in zip(arcs, tree.parents, strict=True)
    )


def _nodes_in_donor(donor: Tree, other: Tree) -> list[int]:
    """The donor's node for each of the other's, if the words differ in one place only."""
    old, new = (
        [w.lower().replace("an", "a") if len(w) < 3 else w.lower() for w in t.words]
        for t in (donor, other)
    )
    n, extra = len(new), len(old) - len(new)
    start = next((j for j in range(n) if old[j] != new[j]), n)
    replaced = not extra and start < n and is_content(old[start]) and is_content(new[start])
    if (
        old[start + extra + replaced :] != new[start + replaced :]
        or NO_WORD in old[start : start + extra]
    ):
        return []
    return [*range(start), *range(start + extra, len(old))]
