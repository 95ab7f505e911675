"""Check the synthetic labels by another route: read the sentences, then search small scenes.

Nothing here uses the generator's meanings. Each sentence's tree becomes a formula about a few
individuals. The text entails the hypothesis if no scene makes it true and the hypothesis false.
They contradict if no scene makes both true.
"""

from itertools import combinations, product

import pytest

from treelstm_np.data.synthetic import parse, splits
from treelstm_np.data.synthetic.lexicon import ABOVE, GROUP

# A formula is True, False, ("is", fact, value), ("all", parts) or ("any", parts).


def fact(*name):
    return "is", name, True


def negation(formula):
    if formula[0] == "is":
        return "is", formula[1], not formula[2]
    return "any" if formula[0] == "all" else "all", [negation(part) for part in formula[1]]


def simplified(formula, scene):
    if formula[0] == "is":
        return scene[formula[1]] == formula[2] if formula[1] in scene else formula
    decisive = formula[0] == "any"
    parts = [simplified(part, scene) for part in formula[1]]
    if decisive in parts:
        return decisive
    parts = [part for part in parts if part is not (not decisive)]
    return (formula[0], parts) if len(parts) > 1 else parts[0] if parts else not decisive


def forced(formula):
    if formula[0] == "all":
        return {name: value for part in formula[1] for name, value in forced(part).items()}
    return {formula[1]: formula[2]} if formula[0] == "is" else {}


def possible(formula):
    """Is there a scene? Settle the facts that are forced, or else try one fact both ways."""
    if isinstance(formula, bool):
        return formula
    if scene := forced(formula):
        return possible(simplified(formula, scene))
    first = formula
    while first[0] != "is":
        first = first[1][0]
    return any(possible(simplified(formula, {first[1]: v})) for v in (first[2], not first[2]))


def is_a(word, kind):
    return word == kind or (word in ABOVE and is_a(ABOVE[word], kind))


class Reading:
    """A sentence's verb, place and polarity, and its (noun, adjectives, named) phrases by role."""

    def __init__(self, text):
        tree = parse(text)
        children = tree.children()

        def below(j, *relations):
            return [k for k in children[j] if tree.relations[k] in relations]

        def objects(relation):
            return [k for j in below(tree.root, relation) for k in below(j, "pobj")]

        self.verb = tree.lemmas[tree.root]
        self.place = next((tree.words[j] for j in objects("prep")), None)
        self.denied = "no" in tree.words or "not" in tree.words
        self.phrases = []
        agent = below(tree.root, "nsubj") + objects("agent")
        for j in agent + below(tree.root, "dobj", "nsubjpass"):
            determiner = tree.lemmas[below(j, "det")[0]]
            in_scope = "no" in tree.words[:j] or "not" in tree.words[:j]
            adjectives = [tree.words[k] for k in below(j, "amod")]
            self.phrases.append((tree.words[j], adjectives, determiner == "the" or not in_scope))

    def formula(self, individuals, everyone, verbs, places):
        def fits(x, role):
            noun, adjectives, _ = self.phrases[role]
            return "all", [fact(word, x) for word in (noun, *adjectives)]

        cast = [everyone if x is None else [x] for x in individuals]
        events = [
            ("all", [fact(verb, x, y, place), fits(x, 0), *([fits(y, 1)] if cast[1:] else [])])
            for x, y in product(cast[0], cast[1] if cast[1:] else [*everyone, None])
            for verb in verbs
            for place in ([self.place] if self.place else [*places, None])
            if is_a(verb, self.verb)
        ]
        happens = "any", events
        named = [fits(x, role) for role, x in enumerate(individuals) if x is not None]
        return "all", [*named, negation(happens) if self.denied else happens]


def referent(noun, text, hypothesis):
    """The text's individual with that noun, or else with a more specific one, or a new one."""
    earlier = {word: named for word, _, named in text.phrases}
    spoken_for = [word for word, _, _ in hypothesis.phrases]
    found = (
        [noun] if noun in earlier else [w for w in earlier if is_a(w, noun) and w not in spoken_for]
    )
    assert len(found) <= 1, "the corpus holds an ambiguous pair"
    return found[0] if found and earlier[found[0]] else f"new {noun}"


def label_by_search(text, hypothesis):
    both = text, hypothesis = Reading(text), Reading(hypothesis)
    in_text = [noun if named else None for noun, _, named in text.phrases]
    in_hypothesis = [
        referent(noun, text, hypothesis) if named else None for noun, _, named in hypothesis.phrases
    ]
    # One event can falsify a denial, so two strangers are enough for any counterexample.
    everyone = [*sorted({*in_text, *in_hypothesis} - {None}), "stranger", "other stranger"]
    verbs = sorted({reading.verb for reading in both})
    places = sorted({reading.place for reading in both} - {None})
    t = text.formula(in_text, everyone, verbs, places)
    h = hypothesis.formula(in_hypothesis, everyone, verbs, places)

    phrases = text.phrases + hypothesis.phrases
    nouns = sorted({noun for noun, _, _ in phrases})
    adjectives = sorted({word for _, words, _ in phrases for word in words})
    laws = []
    for x in everyone:
        for a, b in product(nouns, nouns):
            if a != b and not is_a(b, a):
                consequence = fact(b, x) if is_a(a, b) else negation(fact(b, x))
                laws.append(("any", [negation(fact(a, x)), consequence]))
        for a, b in combinations(adjectives, 2):
            if b in GROUP[a]:
                laws.append(negation(("all", [fact(a, x), fact(b, x)])))

    def can_hold(*formulas):
        return possible(simplified(("all", [*formulas, *laws]), {}))

    assert can_hold(t)
    if not can_hold(t, h):
        return "contradiction"
    return "neutral" if can_hold(t, negation(h)) else "entailment"


@pytest.mark.parametrize(
    ("text", "hypothesis", "expected"),
    [
        ("A wet dog runs in the park", "An animal moves", "entailment"),
        ("An animal runs", "A dog runs", "neutral"),
        ("No animal runs", "No wet dog runs in the park", "entailment"),
        ("No dog runs", "No animal runs", "neutral"),
        ("No animal runs", "A dog runs", "contradiction"),
        ("No dog runs", "An animal runs", "neutral"),
        ("The man does not run in the park", "The man does not run", "neutral"),
        ("The tall man does not run", "The man does not run", "entailment"),
        ("The man feeds no animal", "No dog is fed by the man", "entailment"),
        ("The man does not feed the dog", "The man does not feed a dog", "neutral"),
        ("A dog chases a cat", "A cat is chased by a dog", "entailment"),
        ("A dog chases a cat", "A dog is chased by a cat", "neutral"),
        ("A man is eating an apple", "A man is not eating", "contradiction"),
        ("The big dog runs", "The small dog runs", "contradiction"),
    ],
)
def test_the_search_itself(text, hypothesis, expected):
    assert label_by_search(text, hypothesis) == expected


def test_labels_agree_with_a_search_of_small_scenes():
    pairs = [pair for split in splits() for pair in split]
    assert [p for p in pairs if label_by_search(p.text, p.hypothesis) != p.label] == []
