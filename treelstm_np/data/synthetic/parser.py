"""An exact parser for the synthetic grammar.

sentence = phrase, verbs, [phrase | "by" phrase], {preposition, phrase}
phrase   = determiner, {adjective}, noun
verbs    = chases | chased | (does | did) [not] chase | (is | was) [not] chasing
         | (is | was) [not] [being] chased
"""

import re
from collections.abc import Collection
from textwrap import shorten

from treelstm_np.data.synthetic.lexicon import PREPOSITIONS, VERBS, WORDS, Verb
from treelstm_np.errors import InputError
from treelstm_np.trees import NO_WORD, Tree

EXAMPLES = (
    "A man is playing a guitar",
    "The small dog does not chase a cat in the park",
    "No ball was kicked by the girl",
)
_PHRASE_LABELS = {"NOUN": "NP", "ADP": "PP", "VERB": "VP"}


def parse(text: str, trees: str = "dependency") -> Tree:
    """The dependency tree, or the binary constituency tree, of one or more sentences."""
    if trees not in ("dependency", "constituency"):
        raise InputError(
            f"the synthetic grammar has dependency and constituency trees, not {trees}"
        )
    plain = re.sub(r"n['’]t\b", " not", text.lower())
    sentences = [words for part in re.split(r"[.!]", plain) if (words := part.split())]
    parsed = [_Parser(words).sentence() for words in sentences or [[]]]
    return Tree.join([_constituents(tree) for tree in parsed] if trees != "dependency" else parsed)


class _Parser:
    """Reads one sentence from left to right, and attaches each word to its head."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.at = 0
        self.parents = [-1] * len(words)
        self.relations = ["ROOT"] * len(words)
        for word in words:
            if word not in WORDS:
                raise self.refusal(f"it does not have the word {word[:40]!r}")
        self.lemmas = [WORDS[word][0] for word in words]
        self.tags = [WORDS[word][1] for word in words]

    def sentence(self) -> Tree:
        subject = self.phrase()
        auxiliary = self.take(("is", "was", "does", "did"))
        negation = self.take(("not",)) if auxiliary else []
        after_be = [self.lemmas[j] for j in auxiliary] == ["be"]
        being = self.take(("being",)) if after_be else []
        head = self.expect("VERB", "a verb")
        verb, form = VERBS[self.lemmas[head]], self.words[head]
        passive = after_be and bool(verb.patients) and form == verb.participle
        if form not in (forms := _forms(verb, bool(auxiliary), after_be, bool(being))):
            self.at = head
            raise self.missing(" or ".join(map(repr, forms)) or "a verb that takes an object")

        self.attach([subject], head, "nsubjpass" if passive else "nsubj")
        self.attach(auxiliary + being, head, "aux")
        self.attach(negation, head, "neg")
        if passive:
            self.attach(being or auxiliary, head, "auxpass")
            if not self.prepositional(("by",), head, "agent"):
                raise self.missing("'by'")
        elif verb.needs_object or (verb.patients and self.next_is("DET")):
            self.attach([self.phrase()], head, "dobj")
        while self.at < len(self.words):
            if not self.prepositional(PREPOSITIONS, head, "prep"):
                raise self.missing(f"a full stop or one of {', '.join(PREPOSITIONS)}")
        return Tree(self.words, self.parents, self.lemmas, self.tags, self.relations)

    def phrase(self) -> int:
        determiner = self.expect("DET", "'a', 'the' or 'no'")
        while self.next_is("ADJ"):
            self.at += 1
        noun = self.expect("NOUN", "a noun")
        self.attach([determiner], noun, "det")
        self.attach(range(determiner + 1, noun), noun, "amod")
        return noun

    def prepositional(self, prepositions: Collection[str], head: int, relation: str) -> bool:
        if found := self.take(prepositions):
            self.attach(found, head, relation)
            self.attach([self.phrase()], found[0], "pobj")
        return bool(found)

    def next_is(self, tag: str) -> bool:
        return self.at < len(self.words) and self.tags[self.at] == tag

    def take(self, words: Collection[str]) -> list[int]:
        """Step over the next word if it is one of `words`: its position, or an empty list."""
        if self.at == len(self.words) or self.words[self.at] not in words:
            return []
        self.at += 1
        return [self.at - 1]

    def expect(self, tag: str, wanted: str) -> int:
        if not self.next_is(tag):
            raise self.missing(wanted)
        self.at += 1
        return self.at - 1

    def attach(self, nodes: Collection[int], head: int, relation: str) -> None:
        for j in nodes:
            self.parents[j], self.relations[j] = head, relation

    def missing(self, wanted: str) -> InputError:
        if self.at == len(self.words):
            return self.refusal(f"it expects {wanted} where the sentence ends")
        return self.refusal(f"it expects {wanted} at word {self.at + 1}, {self.words[self.at]!r}")

    def refusal(self, reason: str) -> InputError:
        def listed(tag: str) -> str:
            return ", ".join(sorted({lemma for lemma, its in WORDS.values() if its == tag}))

        examples = "".join(f"  {example}\n" for example in EXAMPLES)
        return InputError(
            f"{shorten(' '.join(self.words), 100)!r} is outside the synthetic grammar: {reason}.\n"
            f"The grammar has sentences like these:\n{examples}"
            f"Nouns: {listed('NOUN')}\nVerbs: {listed('VERB')}\nAdjectives: {listed('ADJ')}\n"
            "For any English sentence, train on real data: `treelstm train sick`, "
            "or `treelstm train FILE` with pairs of your own."
        )


def _forms(verb: Verb, after_auxiliary: bool, after_be: bool, after_being: bool) -> list[str]:
    """The forms of `verb` that may follow the auxiliaries."""
    passive = [verb.participle] if verb.patients else []
    if after_be:
        return passive if after_being else [verb.progressive, *passive]
    return [verb.base] if after_auxiliary else [verb.present, verb.past]


def _constituents(tree: Tree) -> Tree:
    """Each head takes its dependents one at a time: those to its right, then those to its left.

    That gives (S (NP a man) (VP is (VP playing (NP a guitar)))). Words are the leaves.
    """
    assert tree.lemmas is not None
    assert tree.tags is not None
    children = tree.children()
    top = list(range(len(tree)))  # the widest phrase so far that each word heads
    spans = [(j, j) for j in top]  # each node's first and last word
    parents, labels = [-1] * len(tree), [""] * len(tree)
    for head in sorted(range(len(tree)), key=tree.heights.__getitem__):
        left = [k for k in children[head] if k < head]
        for k in children[head][len(left) :] + left[::-1]:
            parts = top[head], top[k]
            top[head] = parents[parts[0]] = parents[parts[1]] = len(parents)
            parents.append(-1)
            labels.append(_PHRASE_LABELS[tree.tags[head]])
            spans.append((min(spans[j][0] for j in parts), max(spans[j][1] for j in parts)))
    labels[-1] = "S"

    # A phrase goes right after its last word, so that siblings stand in reading order.
    order = sorted(range(len(parents)), key=lambda j: (spans[j][1], -spans[j][0]))
    position = {-1: -1} | {j: n for n, j in enumerate(order)}
    words, lemmas, tags = (
        [column[j] if j < len(tree) else NO_WORD for j in order]
        for column in (tree.words, tree.lemmas, tree.tags)
    )
    heads = [position[parents[j]] for j in order]
    return Tree(words, heads, lemmas, tags, [labels[j] for j in order])
