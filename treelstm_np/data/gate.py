"""The gate that stands before every fit: no copy of a held-out example passes it.

Examples are compared by fingerprint, a 64-bit hash of their input. Labels do not count. Stored
models hold the fingerprints of what they learnt from, so a change here makes those useless.
"""

import logging
import re
import struct
import unicodedata
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from treelstm_np.data.examples import Example, FormulaPair, LabelledTree
from treelstm_np.data.readers.brackets import unescape
from treelstm_np.data.readers.sentences import tidy
from treelstm_np.trees import NO_WORD, Tree

log = logging.getLogger(__name__)

Fingerprints: TypeAlias = NDArray[np.uint64]
E = TypeVar("E", bound=Example)

# What tokenisers and typists change within a word: `do n't` and `dont` are both `don't`.
_APOSTROPHE = re.compile(r" ?n['’`]t\b| ?['’`](?:s|d|m|ll|re|ve)\b|(?<=\w)['’`](?=\w)")
# A word; a symbol or bracket; or punctuation that is part of a number, or is the `!` of `!=`.
_TOKEN = re.compile(
    r"""\w+|[^\w\s.,;:!?'"`‘’“”„«»\-‐–—]|(?<![^\W\d])(?<![.\-])[.,:\-–](?=\d)|!(?=[\w=(])"""
)


def fingerprints(examples: Sequence[Example]) -> Fingerprints:
    """A hash of each example's input, the same on every machine and before and after parsing.

    Texts are compared by their words, numbers, symbols and brackets, so case, spacing, quotes and
    the punctuation of prose do not count. Formulas and trees are compared by words and structure.

    Args:
        examples: Pairs or labelled trees.

    Returns:
        (n,) one fingerprint for each example.

    Example:
        >>> from treelstm_np.pairs import Pair
        >>> a, b = fingerprints([Pair("Hens don't.", "x > 1"), Pair("hens do n't", "X>1")])
        >>> bool(a == b)
        True
    """
    of_text, trees = cache(_of_text), dict[int, bytes]()

    def of_shared(tree: Tree) -> bytes:
        if id(tree) not in trees:
            trees[id(tree)] = _of_tree(tree)
        return trees[id(tree)]

    digests = []
    for example in examples:
        if isinstance(example, LabelledTree):
            # The named corpora's trees are in post-order already.
            digests.append(_of_tree(example.tree, reorder=example.kind == "trees"))
        elif isinstance(example, FormulaPair):
            digests.append(_digest(b"".join(map(of_shared, example.trees))))
        else:
            digests.append(_digest(of_text(example.text) + of_text(example.hypothesis)))
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def keep_out(
    train: Sequence[E], *held_out: Sequence[Example] | Fingerprints, name: str = "training"
) -> list[E]:
    """Leave out every copy of a held-out example, with a warning. There are no exceptions.

    Args:
        train: The examples that are about to be fitted, or to be validated on.
        held_out: Any number of sets of examples, or of their `fingerprints`.
        name: What to call `train` in the warning.

    Returns:
        The other examples of `train`, in their order.
    """
    held = [each if isinstance(each, np.ndarray) else fingerprints(each) for each in held_out]
    if not any(map(len, held)):
        return list(train)
    copies = np.isin(fingerprints(train), np.concatenate(held))
    if copies.any():
        first = train[int(copies.argmax())]
        log.warning(
            f"Left out {copies.sum():,} of the {name} examples, such as "
            f"{first.place or repr(first.text[:60])}, because they repeat held-out ones."
        )
    return [example for example, copy in zip(train, copies.tolist(), strict=True) if not copy]


def _digest(content: bytes) -> bytes:
    return blake2b(content, digest_size=8).digest()


def _of_text(text: str) -> bytes:
    plain = text.removesuffix(".")
    if plain.isascii() and plain.replace(" ", "").isalpha():  # the usual case, and much quicker
        tokens = plain.lower().split()
    else:
        plain = unicodedata.normalize("NFKC", unescape(tidy(text))).casefold().replace("−", "-")
        plain = _APOSTROPHE.sub(lambda match: re.sub(r"\W", "", match[0]), plain)
        tokens = _TOKEN.findall(plain) or [plain]
    return _digest(" ".join(tokens).replace("can not", "cannot").encode())


def _of_tree(tree: Tree, *, reorder: bool = False) -> bytes:
    words, parents, relations = tree.words, tree.parents, tree.relations or ()
    if reorder and any(parents[j - 1] != j for j, word in enumerate(words) if word == NO_WORD):
        order = _phrases_last(tree)
        position = {j: n for n, j in enumerate(order)} | {-1: -1}
        words, parents = tuple(words[j] for j in order), tuple(position[parents[j]] for j in order)
        relations = relations and tuple(relations[j] for j in order)
    text = "\0".join((*words, *relations)).encode(errors="surrogatepass")
    return _digest(struct.pack(f"<{len(parents)}i", *parents) + text)


def _phrases_last(tree: Tree) -> list[int]:
    """The nodes with each wordless one just after its words, however the data numbered them."""
    last = [j if word or not tree.heights[j] else -1 for j, word in enumerate(tree.words)]
    for j in sorted(range(len(tree)), key=tree.heights.__getitem__):
        if (parent := tree.parents[j]) >= 0 and tree.words[parent] == NO_WORD:
            last[parent] = max(last[parent], last[j])
    return sorted(range(len(tree)), key=lambda j: (last[j], tree.heights[j]))
