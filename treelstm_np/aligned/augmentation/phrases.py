"""Dependency trees as nested phrases, which are easy to edit and to put together."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from treelstm_np.aligned.logic.syntax import Syntax
from treelstm_np.trees import ANNOTATIONS, Tree


class Phrase(NamedTuple):
    """A head word, with the phrases before it and after it.

    `upward` says that the word is asserted and in an upward place, so that it is safe to edit.
    """

    word: str
    lemma: str
    tag: str
    arc: str
    left: tuple["Phrase", ...] = ()
    right: tuple["Phrase", ...] = ()
    entity: str = ""
    upward: bool = False

    def find(self, *arcs: str) -> "Phrase | None":
        """The first child on one of these arcs."""
        return next((child for child in self.left + self.right if child.arc in arcs), None)

    def walk(self) -> Iterator["Phrase"]:
        """This phrase and all inside it, in the order of their head words."""
        for child in self.left:
            yield from child.walk()
        yield self
        for child in self.right:
            yield from child.walk()

    def swap(self, *changes: tuple["Phrase", "Phrase | None"]) -> "Phrase":
        """Put a new phrase in each old one's place, on the same arc. `None` removes the old one."""

        def swapped(children: tuple[Phrase, ...]) -> tuple[Phrase, ...]:
            gone = [old for old, new in changes if new is None]
            return tuple(c.swap(*changes) for c in children if all(c is not old for old in gone))

        for old, new in changes:
            if self is old and new:
                return new.on(self.arc)
        return self._replace(left=swapped(self.left), right=swapped(self.right))

    def without(self, *arcs: str) -> "Phrase":
        """The phrase less its children on these arcs."""
        return self.keeping(lambda child: child.arc not in arcs)

    def keeping(self, wanted: Callable[["Phrase"], bool]) -> "Phrase":
        """The phrase with only some of its children."""
        left, right = (tuple(filter(wanted, side)) for side in (self.left, self.right))
        return self._replace(left=left, right=right)

    def on(self, arc: str) -> "Phrase":
        """The same phrase on another arc."""
        return self._replace(arc=arc)

    def after(self, *phrases: "Phrase") -> "Phrase":
        """The phrase with new children in front."""
        return self._replace(left=phrases + self.left)

    def before(self, *phrases: "Phrase") -> "Phrase":
        """The phrase with new children at its end."""
        return self._replace(right=self.right + phrases)


def word(spelling: str, tag: str, arc: str, lemma: str = "") -> Phrase:
    """A phrase of one new word."""
    return Phrase(spelling, lemma or spelling, tag, arc)


def phrase_at(tree: Tree, syntax: Syntax, upward: Sequence[bool], j: int) -> Phrase:
    """The phrase that node j heads. A capital that only opened the sentence is dropped."""
    children = [(k, phrase_at(tree, syntax, upward, k)) for k in syntax.children[j]]
    opens = j == 0 or syntax.sentences[j - 1] != syntax.sentences[j]
    entity = tree.entities[j] if tree.entities else ""
    plain = opens and syntax.tags[j] != "PROPN" and tree.words[j] != "I" and entity != "NORP"
    return Phrase(
        syntax.words[j] if plain else tree.words[j],
        syntax.lemmas[j],
        syntax.tags[j],
        syntax.arcs[j],
        tuple(child for k, child in children if k < j),
        tuple(child for k, child in children if k > j),
        entity,
        upward[j],
    )


def as_tree(clause: Phrase, like: Tree) -> Tree:
    """A sentence with a capital, a full stop and the right `a` or `an`, annotated as `like` is."""
    nodes: list[Phrase] = []
    parents: list[int] = []

    def place(phrase: Phrase) -> int:
        below = [place(child) for child in phrase.left]
        j = len(nodes)
        nodes.append(phrase)
        parents.append(-1)
        for k in below + [place(child) for child in phrase.right]:
            parents[k] = j
        return j

    stop = [word(".", "PUNCT", "punct")] if like.words[-1] in (".", "") else []
    place(clause.on("root").before(*stop))
    words = [node.word for node in nodes]
    for j, following in enumerate(words[1:]):
        if words[j] in ("a", "an") and following[:1].isalpha() and following[0] not in "uUhH":
            words[j] = "an" if following[0].lower() in "aeio" else "a"
    words[0] = words[0][:1].upper() + words[0][1:]
    columns = zip(*((node.lemma, node.tag, node.arc, node.entity) for node in nodes), strict=True)
    named = zip(ANNOTATIONS, columns, strict=True)
    return Tree(words, parents, **{name: c for name, c in named if getattr(like, name) is not None})
