"""A file of trees, and the lookup of a text's tree in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from treelstm_np.data.parsing.brackets import read_brackets
from treelstm_np.data.parsing.conllu import Sentence, read_conllu
from treelstm_np.data.readers.brackets import unescape
from treelstm_np.data.readers.sentences import quoted, tidy
from treelstm_np.data.readers.textfiles import PathLike, first_line, stream_lines
from treelstm_np.errors import InputError
from treelstm_np.trees import Tree

# Tokenisers rewrite these characters, so texts are compared without the difference.
_PLAIN = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "`": "'", "…": "..."})
_PLAIN |= str.maketrans({"–": "--", "—": "--"})
# Stanford's tokeniser turns a final "U.S." into "U.S." and ".".
_REPEATED_STOP = re.compile(r"(?<=\w\.) \.(?= |$)")


def _words(text: str) -> list[str]:
    return unescape(tidy(text)).translate(_PLAIN).split()


def _letters(text: str) -> str:
    return "".join(_words(text))


def _spellings(tokens: str) -> list[str]:
    """What the text of these tokens may be, apart from its spaces."""
    return [tokens, _REPEATED_STOP.sub("", tokens)]


def _word_ends(text: str) -> set[int]:
    """Where each word ends, counted in the text's `_letters`."""
    return set(accumulate(map(len, _words(text))))


def read_trees(path: PathLike) -> tuple[str, Iterator[Sentence]]:
    """The kind of tree that a CoNLL-U or bracketed file holds, and its sentences."""
    first, lines = first_line(stream_lines(path), comment="#")
    if not first:
        raise InputError(f"{path}:1: the file has no trees")
    if first.startswith("("):
        return "constituency", read_brackets(lines, str(path))
    return "dependency", _whole_texts(read_conllu(lines, str(path)), path)


def _whole_texts(sentences: Iterator[Sentence], path: PathLike) -> Iterator[Sentence]:
    """Join the sentences that one `# text` covers, so that none of them is dropped."""
    for first in sentences:
        wanted, trees = _letters(first.text), [first.tree]
        at = _end_of(first, wanted, 0)  # None if the parser respelt words: the comment then stands
        while at is not None and any(map(str.isalnum, wanted[at:])):
            following = next(sentences, None)
            if following is None or (at := _end_of(following, wanted, at)) is None:
                raise InputError(
                    f"{path}:{first.line}: the parse stops short of the end of {quoted(first.text)}"
                )
            trees.append(following.tree)
        yield first._replace(tree=Tree.join(trees))


def _end_of(sentence: Sentence, letters: str, start: int) -> int | None:
    """Where the sentence ends in a text's `letters`, if it begins at `start`."""
    options = map(_letters, _spellings(sentence.tokens))
    return next((start + len(own) for own in options if letters.startswith(own, start)), None)


class TreeFile:
    """Trees by their text. The order of the file does not matter."""

    def __init__(self, path: PathLike) -> None:
        self.kind, sentences = read_trees(path)
        self._exact: dict[str, Tree] = {}
        for sentence in sentences:
            self._exact.setdefault(" ".join(sentence.text.split()), sentence.tree)

    @cached_property
    def _by_letters(self) -> dict[str, list[tuple[str, Tree]]]:
        """Each tree under its text and under its words, without their spaces."""
        index = defaultdict(list)
        for text, tree in self._exact.items():
            for spelling in dict.fromkeys((*_spellings(text), *_spellings(tree.text))):
                index[_letters(spelling)].append((spelling, tree))
        return index

    @cached_property
    def _lengths(self) -> list[int]:
        return sorted(set(map(len, self._by_letters)) - {0})

    def _sentence(self, letters: str, ends: set[int]) -> Tree | None:
        """The tree with these letters. A tokeniser may split words, but never joins them."""
        options = [(_word_ends(text), tree) for text, tree in self._by_letters[letters]]
        fitting = [(len(theirs), tree) for theirs, tree in options if ends <= theirs]
        return min(fitting, key=lambda option: option[0])[1] if fitting else None

    def find(self, text: str) -> Tree | None:
        """The tree of a text, which may be several of the file's sentences in a row."""
        if tree := self._exact.get(" ".join(text.split())):
            return tree
        letters, ends = _letters(text), _word_ends(text)
        # For each position where a sequence of sentences ends: the last one's start and tree.
        reached: dict[int, tuple[int, Tree] | None] = {0: None}
        for start in range(len(letters)):
            for length in self._lengths if start in reached else ():
                if (end := start + length) > len(letters):
                    break
                if end in reached or (part := letters[start:end]) not in self._by_letters:
                    continue
                if end not in ends and letters[end - 1 : end + 1].isalnum():
                    continue  # no sentence ends inside a word
                inner = {at - start for at in range(start + 1, end) if at in ends}
                if tree := self._sentence(part, inner):
                    reached[end] = start, tree
        trees, step = [], reached.get(len(letters))
        while step:
            trees.append(step[1])
            step = reached[step[0]]
        return Tree.join(trees[::-1]) if trees else None
