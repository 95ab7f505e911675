"""Make extra training pairs by rule, each from one small edit of a training sentence.

A corpus shows few swapped roles or changed numbers, so a model can score well on it and still get
those wrong. The edits work on dependency trees, with new words from the training data and WordNet.
A rule's label is right for most sentences, not for all.
"""

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned import english
from treelstm_np.aligned.analysis import AGENT, PATIENT, TAGS, Reading, read
from treelstm_np.aligned.matching import Link, link_between
from treelstm_np.aligned.tree_edits import Node, drop, insert, new_word, passive, replace
from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT, Pair
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

MAX_WORDS = 16  # in a sentence to edit: the longer it is, the likelier a rule is to misfire
MAX_PAIRS = 20_000  # to take sentences from
TRIES = 20
USES = 2  # of one replacement, so that the network learns the rule and not the two words
# "Every dog runs" does not entail "every animal runs": such sentences are left alone.
UNSAFE = english.NEGATIONS | english.HEDGES | {"all", "every", "each", "any", "few", "only", "most"}
NUMBERS = english.NUMBER_WORDS[2:11]
AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "will", "can"}


class Edit(NamedTuple):
    """A changed sentence, with the label from the old to the new and the label the other way."""

    tree: Tree
    forward: str
    backward: str


Rule = Callable[[Tree, Reading], Edit | None]


class Editor:
    """Knows the training sentences' words, and can edit any of those sentences."""

    def __init__(self, trees: Sequence[Tree], settings: Settings) -> None:
        self.rng = np.random.default_rng(settings.seed)
        # An ablation that hides arcs from the network still gets the same pairs.
        settings = dataclasses.replace(settings, structure="tree")
        self.readings = {id(tree): read(tree, settings) for tree in trees}
        # Words by a sense that they have, and by a sense above theirs. The first node at which a
        # word occurs stands for it.
        self.index: dict[tuple[str, str], list[Node]] = defaultdict(list)
        self.uses: Counter[frozenset[str]] = Counter()
        seen = set()
        for tree in trees:
            reading = self.readings[id(tree)]
            for j in self._common_words(reading):
                if (key := (reading.words[j], reading.tags[j])) not in seen:
                    seen.add(key)
                    self.index["any", ""].append(Node(tree, j))
                    for field in ("senses", "parents"):
                        for item in getattr(reading.entries[j], field):
                            self.index[field, item].append(Node(tree, j))

    def rules(self, settings: Settings) -> dict[Rule, int]:
        """Each rule, and its share of the pairs."""
        shares: dict[Rule, int] = {
            self.repeat: 1,
            self.swap_roles: 1,
            self.change_voice: 1,
            self.drop_modifier: 3,
            self.negate: 1,
            self.change_number: 1,
            self.replace_word: 1,
        }
        if settings.trees != "dependency":  # a new child would spoil a chain or a binary tree
            del shares[self.negate], shares[self.change_voice]
        if settings.wordnet:
            shares |= {self.oppose: 2, self.generalise: 4, self.use_sibling: 1, self.use_synonym: 1}
        return shares

    def repeat(self, tree: Tree, reading: Reading) -> Edit | None:
        """A dog runs; a dog runs."""
        return Edit(tree, ENTAILMENT, ENTAILMENT)

    def swap_roles(self, tree: Tree, reading: Reading) -> Edit | None:
        """A dog chases a cat; a cat chases a dog."""
        for a, p in self._agents_and_patients(reading):
            swapped = replace(tree, {a: Node(tree, p), p: Node(tree, a)})
            return Edit(swapped, NOT_ENTAILMENT, NOT_ENTAILMENT)
        return None

    def change_voice(self, tree: Tree, reading: Reading) -> Edit | None:
        """A dog chases a cat; a cat is chased by a dog, or half the time the other way about."""
        for a, p in self._agents_and_patients(reading):
            if a < tree.root < p and tree.parents[a] == tree.parents[p] == tree.root:
                if self.rng.random() < 0.5:
                    return Edit(passive(tree, a, p), ENTAILMENT, ENTAILMENT)
                swapped = replace(tree, {a: Node(tree, p), p: Node(tree, a)})
                return Edit(passive(swapped, a, p), NOT_ENTAILMENT, NOT_ENTAILMENT)
        return None

    def drop_modifier(self, tree: Tree, reading: Reading) -> Edit | None:
        """A brown dog runs in a park; a dog runs in a park; a brown dog runs."""
        options = [
            j
            for j, (arc, up) in enumerate(zip(tree.relations or (), tree.parents, strict=False))
            if (arc in ("amod", "advmod", "nummod") and reading.kind("content")[j])
            or (arc == "prep" and reading.words[j] != "of" and reading.kind("content")[up])
            if up >= 0 and reading.words.count(reading.words[j]) == 1
        ]
        return Edit(drop(tree, self.rng.choice(options)), ENTAILMENT, NEUTRAL) if options else None

    def negate(self, tree: Tree, reading: Reading) -> Edit | None:
        """A dog is running; a dog is not running."""
        for j, word in enumerate(reading.words):
            if word in AUXILIARIES and tree.root in (j, tree.parents[j]) and j + 1 < len(tree):
                negated = insert(tree, j + 1, new_word("not", "not", "PART", "neg"), tree.root)
                return Edit(negated, CONTRADICTION, CONTRADICTION)
        return None

    def change_number(self, tree: Tree, reading: Reading) -> Edit | None:
        """Two dogs run; five dogs run."""
        for j in reading.kind("number").nonzero()[0].tolist():
            word = str(self.rng.choice(NUMBERS))
            if english.number_in(word) != english.number_in(reading.words[j]):
                changed = replace(tree, {j: new_word(word, word, "NUM", "nummod")})
                return Edit(changed, NOT_ENTAILMENT, NOT_ENTAILMENT)
        return None

    def replace_word(self, tree: Tree, reading: Reading) -> Edit | None:
        """A dog runs; a kettle runs."""
        new = self._substitute(tree, reading, Link.NONE, "any", lambda j: [""])
        return Edit(new, NOT_ENTAILMENT, NOT_ENTAILMENT) if new else None

    def oppose(self, tree: Tree, reading: Reading) -> Edit | None:
        """A big dog runs; a small dog runs. A noun's opposite, as woman to man, is a sibling."""
        particles = [j for j, word in enumerate(reading.words) if word in english.OPPOSITES]
        for j in self.rng.permutation(self._common_words(reading) + particles).tolist():
            opposites = {
                *reading.entries[j].opposites,
                *english.OPPOSITES.get(reading.words[j], ()),
            }
            for word in sorted(opposites - set(reading.words)):
                if word.isalpha() and self._is_new(reading.entries[j].forms, {word}):
                    tag = TAGS[reading.tags[j]]
                    label = NOT_ENTAILMENT if tag == "NOUN" else CONTRADICTION
                    return Edit(replace(tree, {j: new_word(word, word, tag, "")}), label, label)
        return None

    def generalise(self, tree: Tree, reading: Reading) -> Edit | None:
        """A dog runs; an animal runs."""
        entries = reading.entries
        new = self._substitute(
            tree, reading, Link.NARROWER, "senses", lambda j: entries[j].ancestors
        )
        return Edit(new, ENTAILMENT, NEUTRAL) if new else None

    def use_sibling(self, tree: Tree, reading: Reading) -> Edit | None:
        """A man plays a guitar; a man plays a banjo."""
        entries = reading.entries
        link = Link.SIBLING if self.rng.random() < 0.6 else Link.COUSIN
        new = self._substitute(tree, reading, link, "parents", lambda j: entries[j].near)
        return Edit(new, NOT_ENTAILMENT, NOT_ENTAILMENT) if new else None

    def use_synonym(self, tree: Tree, reading: Reading) -> Edit | None:
        """A big dog runs; a large dog runs."""
        entries = reading.entries
        new = self._substitute(tree, reading, Link.SYNONYM, "senses", lambda j: entries[j].senses)
        return Edit(new, ENTAILMENT, ENTAILMENT) if new else None

    def _substitute(
        self,
        tree: Tree,
        reading: Reading,
        link: Link,
        field: str,
        keys: Callable[[int], frozenset[str] | list[str]],
    ) -> Tree | None:
        """Replace one word by another to which it has this link, looked up under these keys."""
        for j in self.rng.permutation(self._common_words(reading)).tolist():
            nodes = [n for key in sorted(keys(j)) for n in self.index.get((field, key), ())]
            for choice in self.rng.integers(len(nodes), size=TRIES) if nodes else ():
                node = nodes[choice]
                other = self.readings[id(node.tree)]
                if (
                    other.tags[node.j] == reading.tags[j]
                    and other.words[node.j] not in reading.words
                    and link_between(reading.entries[j], other.entries[node.j]) == link
                    and self._is_new(reading.entries[j].forms, other.entries[node.j].forms)
                ):
                    return replace(tree, {j: node})
        return None

    def _is_new(self, old: Set[str], new: Set[str]) -> bool:
        """May a word with the first forms give way to one with the second? If so, count it."""
        keys = [frozenset(words) for words in itertools.product(old, new)]
        if any(self.uses[key] >= USES for key in keys):
            return False
        self.uses.update(keys)
        return True

    def leave_to_corpus(self, text: Tree, hypothesis: Tree) -> None:
        """If a real pair differs in a word or two, make no pair that differs in the same way."""
        words = [
            set(filter(english.is_content, map(str.lower, tree.lemmas or tree.words)))
            for tree in (text, hypothesis)
        ]
        old, new = words[0] - words[1], words[1] - words[0]
        if len(old) + len(new) <= 3:
            self.uses.update({frozenset(key): USES for key in itertools.product(old, new)})

    @staticmethod
    def _agents_and_patients(reading: Reading) -> Iterator[tuple[int, int]]:
        nouns = reading.kind("content").nonzero()[0].tolist()
        for a, p in itertools.product(nouns, nouns):
            if (
                (reading.roles[a], reading.roles[p]) == (AGENT, PATIENT)
                and reading.governors[a] == reading.governors[p]
                and reading.words[a] != reading.words[p]
            ):
                yield a, p

    @staticmethod
    def _common_words(reading: Reading) -> list[int]:
        plain = reading.kind("content") & ~reading.kind("number") & ~reading.kind("name")
        nodes: list[int] = plain.nonzero()[0].tolist()
        return nodes


def augment(train: Sequence[Pair], settings: Settings) -> Iterator[tuple[int, Pair]]:
    """Up to `settings.rule_pairs` new pairs, each with the position of the pair it came from."""
    if not settings.rule_pairs:
        return
    train = train[:MAX_PAIRS]
    short = {
        tree.words: (n, tree)
        for n, pair in enumerate(train)
        for tree in pair.trees
        if len(tree) <= MAX_WORDS
    }
    safe = [short[words] for words in short if UNSAFE.isdisjoint(map(str.lower, words))]
    unsafe = [short[words] for words in short if not UNSAFE.isdisjoint(map(str.lower, words))]
    editor = Editor([tree for _, tree in safe], settings)
    for pair in train:
        editor.leave_to_corpus(*pair.trees)
    shares = editor.rules(settings)
    unit = settings.rule_pairs // (sum(shares.values()) + 1)
    for rule, share in shares.items():
        shuffled = (safe[choice] for choice in editor.rng.permutation(len(safe)).tolist())
        edits = ((n, old, rule(old, editor.readings[id(old)])) for n, old in shuffled)
        made = ((n, old, edit) for n, old, edit in edits if edit)
        for n, old, edit in itertools.islice(made, share * unit):
            # Corpora are short of pairs whose hypothesis says more, so most go that way.
            backward = editor.rng.random() < (0.5 if edit.forward == edit.backward else 0.7)
            a, b = (edit.tree, old) if backward else (old, edit.tree)
            label = edit.backward if backward else edit.forward
            yield n, Pair(a.text, b.text, label, text_tree=a, hypothesis_tree=b)
    for n, tree in unsafe[:unit]:  # even a denial entails itself
        yield n, Pair(tree.text, tree.text, ENTAILMENT, text_tree=tree, hypothesis_tree=tree)
