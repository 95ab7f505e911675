"""The rules that make a labelled pair out of one clause. A label is right for most clauses."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

from treelstm_np.aligned import english
from treelstm_np.aligned.augmentation import grammar
from treelstm_np.aligned.augmentation.grammar import COMMA, conjoin, marked, negate, quantify
from treelstm_np.aligned.augmentation.phrases import Phrase, word
from treelstm_np.aligned.augmentation.vocabulary import Vocabulary, is_replaceable
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, NON_SUBSECTIVE, SYMMETRIC, UP
from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT

NOUNS = ("NOUN", "PROPN", "")
OPTIONAL = ("amod", "advmod", "obl", "nmod", "acl", "acl:relcl", "compound", "conj", "nummod")
# Determiners for singular and plural nouns, with the polarity of the subject and of the rest.
DETERMINERS = (
    ("every", "all", DOWN, UP),
    ("no", "no", DOWN, DOWN),
    ("some", "some", UP, UP),
    ("no", "few", DOWN, DOWN),
    ("", "at most", DOWN, DOWN),
    ("", "more than", UP, UP),
    ("", "most", NEITHER, UP),
    ("", "exactly", NEITHER, NEITHER),
)
# Verbs in the past tense and as lemmas, with the label from the whole to the embedded clause.
THAT_VERBS = {"knew know": ENTAILMENT, "forgot forget": ENTAILMENT, "hoped hope": NEUTRAL} | {
    "believed believe": NEUTRAL,
    "said say": NEUTRAL,
    "denied deny": NOT_ENTAILMENT,
}
TO_VERBS = {"managed manage": ENTAILMENT, "failed fail": CONTRADICTION, "tried try": NEUTRAL}
MODAL_VERBS = (
    ("may", ("allowed", "allow")),
    ("may", ("forbidden", "forbid")),
    ("must", ("required", "require")),
)
NEED_A_COMPLEMENT = english.word_set(
    "locate situate base amount belong consist depend go come make put lie live lead refer result"
)
COMPARATIVES = ("older old younger young", "bigger big smaller small", "faster fast slower slow")


class Variant(NamedTuple):
    """Two clauses, the label from the first to the second, and the label the other way."""

    first: Phrase | None
    second: Phrase | None
    forward: str
    backward: str | None = None  # `None` if the pair is only made one way


def _both_ways(first: Phrase | None, second: Phrase | None, label: str) -> Variant:
    return Variant(first, second, label, label)


NOTHING = Variant(None, None, "")


class Rules:
    """Each public method is a rule. `other` is a second clause, for rules that join two."""

    def __init__(self, vocabulary: Vocabulary, rng: Random) -> None:
        self.vocabulary, self.rng = vocabulary, rng

    def _choose(self, clause: Phrase, edit: Callable[[Phrase], Phrase | None]) -> Phrase | None:
        """Make the edit at one of the upward words that allow it."""
        nodes = [node for node in clause.walk() if node.upward]
        self.rng.shuffle(nodes)
        return next((clause.swap((old, new)) for old in nodes if (new := edit(old))), None)

    def _replace(self, clause: Phrase, relation: str) -> Phrase | None:
        return self._choose(clause, partial(self.vocabulary.replace, relation=relation))

    def repeat(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs; a dog runs."""
        return Variant(clause, clause, ENTAILMENT)

    def synonym(self, clause: Phrase, other: Phrase) -> Variant:
        """A big dog runs; a large dog runs."""
        return _both_ways(clause, self._replace(clause, "synonyms"), ENTAILMENT)

    def antonym(self, clause: Phrase, other: Phrase) -> Variant:
        """A big dog runs; a small dog runs."""
        return _both_ways(clause, self._replace(clause, "antonyms"), NOT_ENTAILMENT)

    def other_word(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs; a wolf runs, or a kettle."""
        relation = self.rng.choice(["sisters", "any"])
        return _both_ways(clause, self._replace(clause, relation), NOT_ENTAILMENT)

    def other_predicate(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs; a dog sleeps in a barn, or a dog runs in a barn."""
        own, theirs = grammar.subject_of(clause), grammar.subject_of(other)
        if not (own and theirs):
            return NOTHING
        shorter = self._widen(clause) or clause
        if (added := other.find("obl")) and self.rng.random() < 0.5:
            return Variant(clause, shorter.without("obl").before(added), NEUTRAL)
        return Variant(clause, other.swap((theirs, own)), NOT_ENTAILMENT)

    def rival(self, clause: Phrase, other: Phrase) -> Variant:
        """A brown dog runs; a white dog runs, or a brown horse."""
        return _both_ways(clause, self._replace(clause, "rivals"), CONTRADICTION)

    def other_preposition(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs on a bridge; a dog runs under a bridge."""

        def edit(node: Phrase) -> Phrase | None:
            options = english.OPPOSITES.get(node.word, []) * (node.word in ("on", "after", "under"))
            options += ["behind", "outside"] * (node.word in ("in", "at"))
            wanted = node.arc == "case" and options
            return word(self.rng.choice(options), "ADP", "case") if wanted else None

        return _both_ways(clause, self._choose(clause, edit), NOT_ENTAILMENT)

    def number(self, clause: Phrase, other: Phrase) -> Variant:
        """Five dogs run; seven dogs run, more than three do, or more than seven do."""
        larger = self.rng.random() < 0.5
        bound = self.rng.choice(["", "more than", "at least", "fewer than"])

        def edit(node: Phrase) -> Phrase | None:
            digits = english.number_in(node.word.lower())
            if (
                not digits.isdecimal()
                or int(digits[:9]) < 2
                or node.left
                or node.word in english.SCALES
            ):
                return None
            new = int(digits[:9]) + (self.rng.randint(1, 5) if larger else -1)
            if new < 2 or (bound and node.entity in ("DATE", "TIME")) or node.arc != "nummod":
                return None
            spelt = english.NUMBER_WORDS[new] if node.word.isalpha() and new < 21 else str(new)
            return grammar.bounded(node._replace(word=spelt, lemma=spelt), bound)

        changed = self._choose(clause, edit)
        if bound and larger == (bound == "fewer than"):
            return Variant(clause, changed, ENTAILMENT, NEUTRAL)
        return _both_ways(clause, changed, NOT_ENTAILMENT)

    def widen(self, clause: Phrase, other: Phrase) -> Variant:
        """A brown dog runs; a dog runs, a brown animal runs, or a brown dog or a cat runs."""
        return Variant(clause, self._widen(clause), ENTAILMENT, NEUTRAL)

    def _widen(self, phrase: Phrase) -> Phrase | None:
        edit = self.rng.choices([self._drop, self._generalise, self._add_disjunct], [5, 4, 1])[0]
        return self._choose(phrase, edit)

    def _drop(self, node: Phrase) -> Phrase | None:
        options = [child for child in node.left + node.right if is_optional(child, node)]
        return node.swap((self.rng.choice(options), None)) if options else None

    def _generalise(self, node: Phrase) -> Phrase | None:
        return self.vocabulary.replace(node, "hypernyms") if node.tag != "ADJ" else None

    def _add_disjunct(self, node: Phrase) -> Phrase | None:
        new = self.vocabulary.replace(node, "any") if node.arc == "obj" and not node.right else None
        return new and conjoin(node, "or", new._replace(left=()))

    def monotonicity(self, clause: Phrase, other: Phrase) -> Variant:
        """No brown dog runs; no dog runs. The same edit as in `widen`, under an operator."""
        subject = grammar.subject_of(clause)
        assert subject is not None
        singular, plural, *polarities = self.rng.choice(DETERMINERS)
        frames: list[tuple[Callable[[Phrase], Phrase | None], list[int]]] = [
            (lambda c: quantify(c, singular, plural), polarities),
            (negate, [UP, DOWN]),
            (lambda c: other.after(marked(c, "if"), COMMA), [DOWN, DOWN]),
            (lambda c: grammar.under_that(c, "doubted", "doubt"), [DOWN, DOWN]),
            (lambda c: grammar.under_that(c, "hoped", "hope"), [UP, UP]),
            (lambda c: (n := negate(c)) and other.after(marked(n, "if"), COMMA), [DOWN, UP]),
        ]
        frame, polarities = self.rng.choices(frames, [8, 6, 2, 1, 1, 1])[0]
        wider = self._widen(clause)
        if not wider or len(wider.left) != len(clause.left):
            return NOTHING
        polarity = polarities[grammar.subject_of(wider) == subject]
        labels = [ENTAILMENT if polarity == valid else NEUTRAL for valid in (UP, DOWN)]
        return Variant(frame(clause), frame(wider), *labels)

    def negation(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs; a dog does not run, or no dog runs."""
        negated = negate(clause) if self.rng.random() < 0.7 else quantify(clause, "no", "no")
        wider = self._widen(clause)
        if not (wider and negated) or wider.left != clause.left or self.rng.random() < 0.5:
            return _both_ways(clause, negated, CONTRADICTION)
        if self.rng.random() < 0.5:  # a dog runs fast; a dog does not run
            return _both_ways(clause, negate(wider), CONTRADICTION)
        return _both_ways(wider, negated, NEUTRAL)

    def negated_antonym(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog is big; a dog is not small."""
        opposite = self.vocabulary.replace(clause, "antonyms") if clause.tag != "NOUN" else None
        return Variant(clause, opposite and negate(opposite), ENTAILMENT)

    def negated_other(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs; a dog does not sleep. As in the corpora, both tell of the same moment."""
        changed = self.vocabulary.replace(clause, self.rng.choice(["sisters", "any"]))
        if changed and self.rng.random() < 0.5:
            changed = self._drop(changed) or changed
        return Variant(clause, changed and negate(changed), ENTAILMENT)

    def quantifier(self, clause: Phrase, other: Phrase) -> Variant:
        """All dogs run; some dogs run."""
        scale = [("every", "all"), ("", "most"), ("", "many"), ("some", "some")]
        stronger, weaker = (scale[n] for n in sorted(self.rng.sample(range(len(scale)), 2)))
        return Variant(quantify(clause, *stronger), quantify(clause, *weaker), ENTAILMENT, NEUTRAL)

    def modality(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog must run; a dog may run. A dog ran; a dog might run, or it will."""
        modal = partial(grammar.with_modal, clause)
        if self.rng.random() < 0.4:
            return Variant(modal("must"), modal("may"), ENTAILMENT, NEUTRAL)
        if self.rng.random() < 0.4:
            return _both_ways(clause, modal("will"), NEUTRAL)
        return Variant(modal(self.rng.choice(["might", "should"])), clause, NEUTRAL)

    def reword_modal(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog may not run; a dog is forbidden to run, or is not allowed to, or is allowed to."""
        modal, (participle, lemma) = self.rng.choice(MODAL_VERBS)
        first = grammar.with_modal(clause, modal)
        second = grammar.under_participle(clause, participle, lemma)
        if not (first and second):
            return NOTHING
        negated = [self.rng.random() < 0.5 and modal == "may" for _ in range(2)]
        if self.rng.random() < 0.5:
            negated[1] = negated[0] != (lemma == "forbid")
        same = (negated[0] == negated[1]) != (lemma == "forbid")
        a, b = (negate(c) if no else c for c, no in zip((first, second), negated, strict=True))
        return _both_ways(a, b, ENTAILMENT if same else CONTRADICTION)

    def swap_roles(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog near a boy chases a cat; a cat chases a dog near a boy, or a boy chases a cat."""
        subject = grammar.subject_of(clause)
        nouns = [node for node in clause.walk() if node.arc in ("obj", "obl", "nmod")]
        if not subject or not nouns or clause.lemma in SYMMETRIC or clause.find("cop"):
            return NOTHING
        noun = self.rng.choice(nouns)
        agrees = grammar.is_plural(noun) == grammar.is_plural(subject)
        if not (agrees and all(n.tag in NOUNS and is_replaceable(n) for n in (noun, subject))):
            return NOTHING
        if any(node is noun for node in subject.walk()):
            return Variant(clause, clause.swap((subject, noun.without("case"))), NOT_ENTAILMENT)
        moved = subject.after(*(child for child in noun.left if child.arc == "case"))
        swapped = clause.swap((subject, noun.without("case")), (noun, moved))
        return _both_ways(clause, swapped, NOT_ENTAILMENT)

    def borrow_argument(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog near a boy runs, or a dog runs while a boy sings; a boy runs, or a dog runs."""
        own, noun = clause.find("nsubj", "nsubj:pass"), other.find("nsubj", "obj")
        if not (own and noun) or "PRON" in (own.tag, noun.tag) or own.lemma == noun.lemma:
            return NOTHING
        beside = noun.after(word(self.rng.choice(["near", "behind"]), "ADP", "case")).on("nmod")
        joined = self.rng.choice(
            [clause.swap((own, own.before(beside))), clause.before(marked(other, "while"))]
        )
        if self.rng.random() < 0.3:
            return Variant(joined, clause, ENTAILMENT)
        if self.rng.random() < 0.25:  # they knew that a dog runs; they knew a dog
            known = grammar.under_that(clause, "knew", "know")
            return Variant(known, known._replace(right=(own.on("obj"),)), NOT_ENTAILMENT)
        replaced = self.rng.choice([own, clause.find("obj") or own])
        if replaced is own and grammar.is_plural(own) != grammar.is_plural(noun):
            return NOTHING
        return Variant(joined, clause.swap((replaced, noun)), NOT_ENTAILMENT)

    def voice(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog chased a cat; a cat was chased by a dog, or a dog by a cat."""
        participle = self.vocabulary.participle(clause)
        agent, patient = clause.find("nsubj"), clause.find("obj")
        if not (participle and agent and patient) or clause.lemma in SYMMETRIC:
            return NOTHING
        if self.rng.random() < 0.6:
            return _both_ways(clause, grammar.passive(clause, participle), ENTAILMENT)
        swapped = clause.swap((agent, patient), (patient, agent))
        return _both_ways(clause, grammar.passive(swapped, participle), NOT_ENTAILMENT)

    def comparative(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog is older than a cat; a cat is younger than a dog, or older; a dog is old."""
        a, b = grammar.subject_of(clause), grammar.subject_of(other)
        if not (a and b) or "PRON" in (a.tag, b.tag) or a.lemma == b.lemma:
            return NOTHING
        forms = self.rng.choice(COMPARATIVES).split()
        more, less = (word(forms[n], "ADJ", "", forms[n + 1]) for n in (0, 2))
        if self.rng.random() < 0.2:
            equative = negate(grammar.compare(b, more, a, equal=True))
            return _both_ways(grammar.compare(a, more, b), equative, ENTAILMENT)
        if self.rng.random() < 0.3:
            positive = grammar.compare(a, more, b)._replace(word=more.lemma, right=())
            return Variant(grammar.compare(a, more, b), positive, NEUTRAL)
        parts, label = self.rng.choices(
            [
                ((b, less, a), ENTAILMENT),
                ((b, more, a), CONTRADICTION),
                ((a, less, b), CONTRADICTION),
            ],
            [2, 1, 1],
        )[0]
        return _both_ways(grammar.compare(a, more, b), grammar.compare(*parts), label)

    def embed(self, clause: Phrase, other: Phrase) -> Variant:
        """They knew that a dog ran, or hoped so; a dog managed to run, or failed to; a dog ran."""
        verbs = self.rng.choice([THAT_VERBS, THAT_VERBS, TO_VERBS])
        forms, label = self.rng.choice(list(verbs.items()))
        under = grammar.under_that if verbs is THAT_VERBS else grammar.under_verb
        whole = under(clause, *forms.split())
        if whole and label != NEUTRAL and verbs is TO_VERBS:  # a negation changes the label
            outer, inner = self.rng.random() < 0.4, self.rng.random() < 0.5
            follows = (label == ENTAILMENT) == (outer == inner)
            first, second = negate(whole) if outer else whole, negate(clause) if inner else clause
            return _both_ways(first, second, ENTAILMENT if follows else CONTRADICTION)
        return Variant(whole, clause, label)

    def join(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs because a cat runs, or if, or unless; a dog runs, or a cat runs."""
        link = self.rng.choice(["and", "because", "although", "or", "if", "unless"])
        joined = conjoin(clause, link, other) if link in ("and", "or") else None
        label = NEUTRAL if link in ("or", "if", "unless") else ENTAILMENT
        part = self.rng.choice([clause, other])
        return Variant(joined or clause.before(marked(other, link)), part, label)

    def exception(self, clause: Phrase, other: Phrase) -> Variant:
        """A dog runs unless a cat runs; a dog does not run if a cat runs, and the like."""
        rule = self.rng.choice(["unless", "only if", "if"])
        if self.rng.random() < 0.3 and (negated := negate(clause)):
            first = negated.before(marked(other, "unless"))
            if self.rng.random() < 0.5:
                return _both_ways(first, clause.before(marked(other, "only if")), ENTAILMENT)
            unmet = negate(other)
            return Variant(first, unmet and negated.before(marked(unmet, "if")), ENTAILMENT)
        main, condition = self.rng.random() < 0.5, self.rng.random() < 0.5
        a, b = (c if kept else negate(c) for c, kept in ((clause, main), (other, condition)))
        if not (a and b) or (rule == "only if" and condition):
            return NOTHING
        follows = main and condition if rule == "if" else main == (condition != (rule == "unless"))
        label = ENTAILMENT if follows else NOT_ENTAILMENT
        return Variant(clause.before(marked(other, rule)), a.before(marked(b, "if")), label)


def is_optional(child: Phrase, head: Phrase) -> bool:
    """Can this modifier be dropped, and leave a sentence that says less?"""
    if child.arc not in OPTIONAL or not child.upward or child.lemma in NON_SUBSECTIVE:
        return False
    if child.arc == "conj":
        cc = child.find("cc")
        return cc is not None and cc.word == "and" and not head.arc.startswith("nsubj")
    if child.arc == "nummod":
        return grammar.ending(head) == "s" and not english.SCALES.get(head.lemma)
    if head.lemma in NEED_A_COMPLEMENT or child.word in ("more", "less", "most", "least"):
        return False
    case = child.find("case")
    named = "PROPN" in (head.tag, child.tag) and child.arc == "compound"
    return english.is_content(child.word.lower()) and not named and not (case and case.word == "of")
