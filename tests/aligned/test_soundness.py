"""What the logic proves or refutes must hold in every small world.

A sentence is a few choices of words. From those come its tree, which is all that the logic sees,
and its truth in each of W random worlds of I individuals, which is worked out here from the
meanings of the words. Scope follows the order of the words. As in Aristotle's logic, each noun
phrase is taken to describe something, so that "all" entails "some".
"""

from random import Random
from typing import NamedTuple

import numpy as np
import pytest

from tests.aligned.test_logic import verdict
from treelstm_np.aligned.augmentation.grammar import COMMA, NOT, bounded, conjoin, marked
from treelstm_np.aligned.augmentation.phrases import as_tree, word
from treelstm_np.trees import Tree

W, I = 3000, 5
ANNOTATED = Tree(["."], [-1], ["."], ["PUNCT"], ["root"])
# Each determiner's truth, from how many of the noun's members the rest holds of, and of how many.
DETERMINERS = {
    "some": lambda k, n: k > 0,
    "all": lambda k, n: k == n,
    "no": lambda k, n: k == 0,
    "most": lambda k, n: 2 * k > n,
    "at least two": lambda k, n: k >= 2,
    "more than two": lambda k, n: k > 2,
    "at most two": lambda k, n: k <= 2,
    "fewer than two": lambda k, n: k < 2,
    "exactly two": lambda k, n: k == 2,
}
NOUNS = ("poodle", "dog", "animal")  # each is a kind of the next
CHOICES = {
    "determiner": (*DETERMINERS, "not all", "some", "all", "no"),
    "adjective": ("", "", "hungry"),
    "noun": NOUNS,
    "relative": ("", "", "", "swim", "not swim"),
    "negated": (False, False, True),
    "verbs": ("sleep", "bark", "sleep and bark", "sleep or bark", "chase", "chase"),
    "object_determiner": ("some", "all", "no", "most", "at least two", "at most two"),
    "object_adjective": ("", "wet"),
    "frame": ("", "", "", "", "and", "or", "if before", "if after"),
}
Sentence = NamedTuple("Sentence", [(name, object) for name in CHOICES])


@pytest.fixture(scope="module")
def worlds():
    """Each word's extension. Densities vary, so that `all` and `no` are often true."""
    rng = np.random.default_rng(0)

    def some(*shape):
        density = rng.choice([0, 0.2, 0.5, 0.8, 1], (W, *[1] * len(shape)))
        return rng.random((W, *shape)) < density

    found = {name: some(I) for name in ("poodle", "hungry", "wet", "swim", "sleep", "bark", "cart")}
    found["dog"] = found["poodle"] | some(I)
    found["animal"] = found["dog"] | some(I)
    return found | {"chase": some(I, I), "ring": some()}


def truth(s, worlds):
    """(W,) whether the sentence is true, and (W,) whether its noun phrases describe something."""
    subjects = worlds[s.noun] & worlds.get(s.adjective, True)
    if s.relative:
        subjects = subjects & (worlds["swim"] ^ s.relative.startswith("not"))
    described, verbs = subjects.any(axis=1), s.verbs.split()
    if verbs == ["chase"]:
        objects = (worlds["cart"] & worlds.get(s.object_adjective, True))[:, None]
        counts = (worlds["chase"] & objects).sum(axis=2), objects.sum(axis=2)
        holds = DETERMINERS[s.object_determiner](*counts)
        described = described & objects.any(axis=(1, 2))
    else:
        holds = (np.logical_or if "or" in verbs else np.logical_and)(
            worlds[verbs[0]], worlds[verbs[-1]]
        )
    counts = (subjects & (holds ^ s.negated)).sum(axis=1), subjects.sum(axis=1)
    p = DETERMINERS[s.determiner.removeprefix("not ")](*counts) ^ s.determiner.startswith("not ")
    q = worlds["ring"]
    return {"": p, "and": p & q, "or": p | q, "if before": ~p | q, "if after": p | ~q}[
        s.frame
    ], described


def noun_phrase(determiner, adjective, noun, arc):
    phrase = word(noun + "s", "NOUN", arc, noun)
    phrase = phrase.after(word(adjective, "ADJ", "amod")) if adjective else phrase
    *before, last = determiner.split()
    if last == "two":
        return phrase.after(bounded(word("two", "NUM", "nummod"), " ".join(before)))
    return phrase.after(*[NOT] * len(before), word(last, "DET", "det"))


def tree_of(s):
    do_not = (word("do", "AUX", "aux"), NOT)
    subject = noun_phrase(s.determiner, s.adjective, s.noun, "nsubj")
    if s.relative:
        before = word("that", "PRON", "nsubj"), *do_not * s.relative.startswith("not")
        subject = subject.before(word("swim", "VERB", "acl:relcl").after(*before))
    first, *rest = s.verbs.split()
    clause = word(first, "VERB", "").after(subject, *do_not * s.negated)
    if rest:
        clause = conjoin(clause, rest[0], word(rest[1], "VERB", ""))
    if first == "chase":
        clause = clause.before(noun_phrase(s.object_determiner, s.object_adjective, "cart", "obj"))
    bell = word("bell", "NOUN", "nsubj").after(word("the", "DET", "det"))
    other = word("rings", "VERB", "", "ring").after(bell)
    framed = {
        "": clause,
        "if before": other.after(marked(clause, "if"), COMMA),
        "if after": clause.before(marked(other, "if")),
    }
    return as_tree(framed.get(s.frame) or conjoin(clause, s.frame, other), ANNOTATED)


def pairs(count, seed):
    """Two different sentences, one to three choices apart."""
    rng = Random(seed)
    while count:
        a = Sentence(*map(rng.choice, CHOICES.values()))
        changed = rng.sample(list(CHOICES), rng.choice([1, 2, 2, 3]))
        b = a._replace(**{name: rng.choice(CHOICES[name]) for name in changed})
        if tree_of(a) != tree_of(b):
            count -= 1
            yield a, b


def counterexamples(sentences, worlds, as_parsed):
    """The pairs whose verdict some world contradicts, and how often each verdict was given."""
    wrong, counts = [], dict.fromkeys(("proved", "refuted", "open"), 0)
    for a, b in sentences:
        text, hypothesis = as_parsed(tree_of(a)), as_parsed(tree_of(b))
        counts[found := verdict(text, hypothesis)] += 1
        (p, p_described), (q, q_described) = truth(a, worlds), truth(b, worlds)
        # Two rules contradict each other if they do so when their condition is met.
        met = worlds["ring"] | ("if after" not in (a.frame, b.frame))
        against = {"proved": ~q, "refuted": q & met, "open": False}[found]
        if (p & p_described & q_described & against).any():
            wrong.append(f"{found}: {text.text} | {hypothesis.text}")
    return wrong, counts


@pytest.mark.usefixtures("wordnet")
def test_no_world_contradicts_a_verdict(worlds):
    wrong, counts = counterexamples(pairs(3000, 0), worlds, lambda tree: tree)
    assert wrong == []
    assert counts["proved"] > 300
    assert counts["refuted"] > 30


def test_the_worlds_expose_an_invalid_inference(worlds):
    no_poodles = Sentence("no", "", "poodle", "", False, "bark", "some", "", "")
    (p, described), (q, _) = (truth(no_poodles._replace(noun=n), worlds) for n in NOUNS[:2])
    assert (p & described & ~q).any()
    assert not (q & ~p).any()
