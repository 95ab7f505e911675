"""Lesson 12's data: sentences from a small grammar, with their dependency trees and answers.

    phrase  ->  the NOUN  |  the NOUN that action  |  the NOUN that phrase action (with no object)
    action  ->  [never] (manage | fail) to action  |  [never] VERB phrase

A sentence is a phrase and an action. Just one of its verbs is "chase", and just one noun is "dog".
"""

from typing import NamedTuple

import numpy as np

from treelstm_np import Tree

NOUNS = ("cat", "fox", "hen", "owl", "pig", "rat")
PAST = {"see": "saw", "help": "helped", "follow": "followed", "chase": "chased"}
PAST |= {"manage": "managed", "fail": "failed"}
LEMMAS = ("the", "that", "to", "never", "dog", *NOUNS, *PAST)
RELATIONS = ("root", "nsubj", "obj", "det", "relcl", "xcomp", "mark", "neg")


class Story(NamedTuple):
    """A sentence, and what it says.

    Attributes:
        tree: With `lemmas` and `relations`.
        polarity: For each node, 1 if the clause that it stands in is asserted, and -1 if denied.
        chaser: The noun that is the subject of "chase".
        happened: Whether the sentence says that the chase took place.
    """

    tree: Tree
    polarity: list[int]
    chaser: int
    happened: bool

    @property
    def dog_chases(self) -> bool:
        return self.tree.words[self.chaser] == "dog"


class _Node:
    def __init__(self, lemma: str, relation: str, parent: "_Node | None", polarity: int) -> None:
        self.lemma, self.relation, self.parent, self.polarity = lemma, relation, parent, polarity


def story(rng: np.random.Generator, clauses: int) -> Story:
    """A random sentence with this many clauses, 2 or more. Each answer is yes half of the time."""
    happened = rng.random() < 0.5
    while (drawn := _draw(rng, clauses)).happened != happened:
        pass
    return drawn


def _draw(rng: np.random.Generator, clauses: int) -> Story:
    nodes: list[_Node] = []  # in reading order
    events: list[tuple[_Node, _Node]] = []  # each clause's last verb, and its subject

    def new_verb(relation: str, parent: _Node | None, context: int, negated: float) -> _Node:
        return _Node("", relation, parent, -context if rng.random() < negated else context)

    def phrase(relation: str, verb: _Node, clauses: int) -> _Node:
        noun = _Node(NOUNS[rng.integers(len(NOUNS))], relation, verb, verb.polarity)
        nodes.extend([_Node("the", "det", noun, noun.polarity), noun])
        if clauses:
            verb = new_verb("relcl", noun, 1, negated=0.4)
            if rng.random() < 0.4:  # the dog that chased the cat
                nodes.append(_Node("that", "nsubj", verb, verb.polarity))
                phrase("obj", action(verb, 1, noun), clauses - 1)
            else:  # the cat that the dog chased
                nodes.append(_Node("that", "obj", verb, verb.polarity))
                action(verb, 1, phrase("nsubj", verb, clauses - 1))
        return noun

    def action(verb: _Node, context: int, subject: _Node, depth: int = 0) -> _Node:
        """Add the words up to the clause's last verb, and return that verb."""
        if verb.polarity != context:
            nodes.append(_Node("never", "neg", verb, verb.polarity))
        if verb.relation == "xcomp":
            nodes.append(_Node("to", "mark", verb, verb.polarity))
        nodes.append(verb)
        if depth < 2 and rng.random() < 0.4:
            verb.lemma = "fail" if rng.random() < 0.6 else "manage"
            context = -verb.polarity if verb.lemma == "fail" else verb.polarity
            below = new_verb("xcomp", verb, context, negated=0.15)
            return action(below, context, subject, depth + 1)
        verb.lemma = ("see", "help", "follow")[rng.integers(3)]
        events.append((verb, subject))
        return verb

    root = new_verb("root", None, 1, negated=0.4)
    in_subject = int(rng.integers(clauses))
    phrase("obj", action(root, 1, phrase("nsubj", root, in_subject)), clauses - in_subject - 1)

    chase, chaser = events[rng.integers(clauses)]
    others = [node for node in nodes if node.lemma in NOUNS and node is not chaser]
    chase.lemma = "chase"
    (chaser if rng.random() < 0.5 else others[rng.integers(len(others))]).lemma = "dog"
    tree = Tree(
        [n.lemma if n.relation == "xcomp" else PAST.get(n.lemma, n.lemma) for n in nodes],
        [nodes.index(n.parent) if n.parent else -1 for n in nodes],
        lemmas=[n.lemma for n in nodes],
        relations=[n.relation for n in nodes],
    )
    return Story(tree, [n.polarity for n in nodes], nodes.index(chaser), chase.polarity > 0)
