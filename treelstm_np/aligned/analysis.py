"""Describe each node of one tree, before it is aligned with the other text."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from treelstm_np.aligned import english
from treelstm_np.arrays import Array, Indices
from treelstm_np.data.lexical import Entry, look_up
from treelstm_np.errors import InputError
from treelstm_np.settings import Settings
from treelstm_np.trees import NO_WORD, Tree

TAGS = ("", "NOUN", "PROPN", "VERB", "ADJ", "ADV", "ADP", "DET", "PRON", "AUX", "CCONJ")
# Who does what: the names that spaCy, Stanford and Universal Dependencies give to arcs, merged.
# The subject of a passive is a patient, and its by-phrase is an agent.
_ARCS = {
    "agent": "nsubj csubj obl:agent",
    "patient": "dobj obj nsubjpass nsubj:pass",
    "predicate": "root attr acomp",
    "quality": "amod advmod",
    "part": "compound nn nummod num poss nmod:poss flat appos prt compound:prt",
    "oblique": "pobj obl nmod iobj dative npadvmod tmod",
    "clause": "acl relcl rcmod vmod partmod advcl xcomp pcomp",
    "report": "ccomp",
}
ROLES = ("", *_ARCS)
AGENT, PATIENT = ROLES.index("agent"), ROLES.index("patient")
_ROLE_OF = {arc: ROLES.index(role) for role, arcs in _ARCS.items() for arc in arcs.split()}
KINDS = ("word", "content", "name", "number", "negation", "hedge", "negated", "hedged")


@dataclass(frozen=True, slots=True)
class Analysis:
    """Each field has one item for each of a tree's n nodes."""

    words: list[str]  # in lower case, except names that would then be function words
    lemmas: list[str]  # or the words again, if the tree has none
    entries: list[Entry]
    kinds: Array  # (n, len(KINDS)) booleans
    tags: Indices  # positions in TAGS
    roles: Indices  # positions in ROLES
    governors: Indices  # the nearest content word above, or the node itself if there is none
    sentences: Indices  # the node at the top of its sentence

    def kind(self, name: str) -> Array:
        """(n,) one column of `kinds`."""
        return self.kinds[:, KINDS.index(name)]


def analyse(tree: Tree, settings: Settings) -> Analysis:
    """Use the annotations that the model was trained with: no more, and no fewer."""
    lemmas, tags, relations, entities = (
        annotation(tree, name, settings) for name in ("lemmas", "tags", "relations", "entities")
    )
    words = [spelling(tree.words, tags, j) for j in range(len(tree))]
    numbers = [english.number_in(word) for word in words]
    # `can` and `will` are function words by their spelling, but not as nouns.
    content = [
        english.is_content(word) or (tag == "NOUN" and word in english.ALSO_NOUNS)
        for word, tag in zip(words, tags, strict=True)
    ]
    entries = [
        look_up(
            word,
            numbers[j] or english.LEMMAS.get(word) or lemmas[j].lower(),
            tags[j],
            wordnet=settings.wordnet and content[j] and not numbers[j],
        )
        if word == word.lower()
        else _name_entry(word, wordnet=settings.wordnet)
        for j, word in enumerate(words)
    ]
    for j, entity in enumerate(entities):
        if entity == "PERSON" and tags[j] == "PROPN":  # `Mark` is no sign, and `John` no toilet
            entries[j] = Entry(entries[j].forms, topic="noun.person")
    if "tags" in settings.annotations:
        names = [tag == "PROPN" for tag in tags]
    else:
        names = [j > 0 and word[:1].isupper() for j, word in enumerate(tree.words)]
    names = [
        full and not number and (name or entity in ("PERSON", "ORG", "GPE", "LOC", "NORP"))
        for full, number, name, entity in zip(content, numbers, names, entities, strict=True)
    ]

    n = len(tree)
    parents = tree.parents if settings.structure == "tree" else (-1,) * n
    arcs = [arc.lower() if settings.structure == "tree" else "" for arc in relations]
    negation = [word in english.NEGATIONS for word in words]
    hedge = [word in english.HEDGES for word in words]
    negated, hedged = _scope(negation, parents), _scope(hedge, parents)
    roles = [_ROLE_OF.get(arc) or _ROLE_OF.get(arc.partition(":")[0], 0) for arc in arcs]
    governors, sentences = list(range(n)), list(range(n))
    for j in sorted(range(n), key=tree.heights.__getitem__, reverse=True):  # parents first
        if (up := tree.parents[j]) >= 0 and (words[up] != NO_WORD or tree.parents[up] >= 0):
            sentences[j] = sentences[up]
        if (up := parents[j]) < 0:
            continue
        if content[up] or governors[up] != up:
            governors[j] = up if content[up] else governors[up]
        negated[j], hedged[j] = negated[j] or negated[up], hedged[j] or hedged[up]
        if arcs[j] == "conj":  # in "a man and a dog run", the dog runs too
            roles[j] = roles[up]
            if governors[up] != up:
                governors[j] = governors[up]
        elif arcs[j] == "pobj" and (arcs[up] == "agent" or words[up] == "by"):
            roles[j] = AGENT
    if settings.trees == "constituency":  # there, a root with no word is an ordinary phrase
        sentences = [0] * n
    columns = [list(map(bool, words)), content, names, list(map(bool, numbers)), negation, hedge]
    return Analysis(
        words,
        [
            (lemma.lower() if word == word.lower() else "") or word
            for lemma, word in zip(lemmas, words, strict=True)
        ],
        entries,
        np.array([*columns, negated, hedged], bool).T,
        np.array([TAGS.index(tag) if tag in TAGS else 0 for tag in tags], np.intp),
        np.array(roles, np.intp),
        np.array(governors, np.intp),
        np.array(sentences, np.intp),
    )


def spelling(words: tuple[str, ...], tags: tuple[str, ...], j: int) -> str:
    """Lower case, unless that would turn a name such as `US`, `May` or `A` into a function word."""
    word = words[j]
    lower = word.lower()
    if lower == word or lower not in english.FUNCTION_WORDS:
        return lower
    if word in ("US", "WHO", "IT"):
        return word
    inside = j > 0 and words[j - 1].islower()
    return word if word in ("A", "May", "Will") and (tags[j] == "PROPN" or inside) else lower


def _name_entry(name: str, *, wordnet: bool) -> Entry:
    """`US` has the senses of the country, and is no form of the pronoun."""
    entry = look_up(name.lower(), "", "PROPN", wordnet=wordnet and name == "US")
    return dataclasses.replace(entry, forms=frozenset([name]))


def _scope(flags: list[bool], parents: tuple[int, ...]) -> list[bool]:
    """The flagged words and their heads, as `sleeps` in "never sleeps"."""
    heads = {parent for parent, flagged in zip(parents, flags, strict=True) if flagged}
    return [flagged or j in heads for j, flagged in enumerate(flags)]


def annotation(tree: Tree, name: str, settings: Settings) -> tuple[str, ...]:
    """One of a tree's annotations, or blanks if the model does not use it."""
    if name not in settings.annotations:
        return ("",) * len(tree)
    values: tuple[str, ...] | None = getattr(tree, name)
    if values is None:
        raise InputError(
            f"the model was trained on trees with {name}, and the tree of {tree.text[:60]!r} has "
            "none: parse the text as the training data was parsed"
        )
    return values
