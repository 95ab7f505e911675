"""Turn records into labelled trees, and one typed or given input into a tree."""

import ast
import json
import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from sys import intern
from typing import Any
from unicodedata import normalize

from treelstm_np.data import listops
from treelstm_np.data.examples import LabelledTree, check_nodes
from treelstm_np.data.readers import brackets
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import CELL_ERRORS, Cells, cell_text, is_scalar
from treelstm_np.data.readers.sentences import tidy
from treelstm_np.errors import InputError, option
from treelstm_np.trees import Tree, TreeError

log = logging.getLogger(__name__)

NO_LABEL = ("", "_", "nan", "n/a", "<na>")  # in any case; `none` and `null` may be real classes
_WITHHELD = ("-", "-1", "?", "hidden")  # as the only label of a split, it marks a blind test set
_INPUT = "the input"
_TAG = re.compile(r"\(([^\s()]*)")
_NO_TAG = re.compile(r"\([\s(]")
_GRADED = re.compile(r"(\(\d+\s+([^\s()]+\s*\)[\s)]*)?)++", re.ASCII)  # as SST's trees are


def as_labelled_tree(value: Any, options: ReadOptions) -> LabelledTree:
    """Read one input for a model of single trees, as if it were a row of a file.

    Args:
        value: A `LabelledTree`, a `Tree`, an `nltk.Tree`, a dict of `words` and `parents`, or a
            string: a ListOps expression, a tree in brackets, or such a dict in JSON.
        options: The model's `kind`, `classes` and `inner_words`. If most brackets start with a
            class, a number or a tag in capitals, those are labels, as in `(3 (2 not) (1 bad))`.

    Raises:
        InputError: If the input is malformed, or over the limit on size.

    Example:
        >>> as_labelled_tree("(not bad)", ReadOptions(classes=("poor", "good"))).tree.words
        ('not', 'bad', '')
    """
    options = replace(options, every_row=True)
    if not isinstance(value, LabelledTree):
        raw = as_row(value)
        text = {field: cell_text(cell) for field, cell in raw.items() if is_scalar(cell)}
        [value] = build_trees([Cells(_INPUT, raw, text)], options)
    return relabel([value], _INPUT, options)[0]


def as_row(value: Any) -> Mapping[str, Any]:
    """One tree, in any form that `as_labelled_tree` takes, as a row of a table."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _literal(value, "tree", _INPUT)
    return value if isinstance(value, Mapping) else {"tree": value}


def is_tree(value: Any) -> bool:
    """Is this a `Tree`, an `nltk.Tree`, or a string that starts and ends with brackets?"""
    if isinstance(value, str):
        return bool(re.fullmatch(r"\s*[(\[].*[)\]]\s*", value, re.DOTALL))
    return isinstance(value, Tree) or (isinstance(value, list) and hasattr(value, "label"))


def build_trees(rows: Sequence[Cells], options: ReadOptions) -> list[LabelledTree]:
    """The trees of one file or table, with their labels as they are spelt there."""
    given = [_written(row.raw["tree"], row.place) if "tree" in row.raw else None for row in rows]
    texts = [(text, row) for text, row in zip(given, rows, strict=True) if isinstance(text, str)]
    style = _style(texts, options)
    kind = (
        "listops" if texts and style == "listops" else "sst" if options.kind == "sst" else "trees"
    )
    label = cache(as_label)
    found = []
    for row, tree in zip(rows, given, strict=True):
        labels: Sequence[Any] | None = None
        if tree is None:
            tree = _from_lists(row.raw, row.place)
        elif isinstance(tree, str) and style == "labelled":
            tree, labels = brackets.read_tagged(tree, row.place)
        elif isinstance(tree, str):
            tree = _READERS[style](tree, row.place)
        root, listed = _row_labels(row, len(tree))
        if root in CELL_ERRORS:
            raise InputError(f"{row.place}: the label is lost: a spreadsheet left {root} there")
        labels = listed or labels
        found.append(
            LabelledTree(
                tree,
                label(root),
                None if labels is None else tuple(map(label, labels)),
                id=row.text.get("id") or None,
                task=row.text.get("task") or None,
                year=row.text.get("year") or None,
                place=row.place,
                kind=kind,
            )
        )
    return found


def relabel(trees: Sequence[LabelledTree], name: str, options: ReadOptions) -> list[LabelledTree]:
    """Apply `options.labels`. A label that maps to "-" is removed, and at a root so is its tree."""
    mapping = {as_label(cell_text(old)): cell_text(new) for old, new in options.labels.items()}
    used: dict[str | None, set[str | None]] = {}
    for tree in trees:
        used.setdefault(tree.split, set()).add(tree.label)
    blind = {s for s, labels in used.items() for mark in _WITHHELD if labels == {mark} - {*mapping}}

    @cache
    def meaning(given: Any) -> str | None:
        label = as_label(cell_text(given))
        return label if label not in mapping else None if mapping[label] == "-" else mapping[label]

    kept = []
    for tree in trees:
        label, labels = meaning(tree.label), tree.labels and tuple(map(meaning, tree.labels))
        if tree.split in blind and len(trees) > 1:
            label, labels = None, None
        if mapping.get(as_label(cell_text(tree.label))) != "-" or options.every_row:
            same = (label, labels) == (tree.label, tree.labels)
            kept.append(tree if same else replace(tree, label=label, labels=labels))
    if skipped := len(trees) - len(kept):
        log.info(f"{name}: skipped {skipped:,} of {len(trees):,} trees, whose root has no class.")
    return kept


_READERS = {
    "listops": listops.parse,
    "prefix": brackets.read_prefix,
    "untagged": brackets.read_untagged,
}


def _style(texts: Sequence[tuple[str, Cells]], options: ReadOptions) -> str:
    """How one file writes its trees: `labelled`, or a key of `_READERS`."""
    if options.kind == "listops" or any(listops.START.match(text) for text, _ in texts):
        return "listops"
    if options.inner_words:
        return "prefix"
    roots = [  # the tag at each root, and the label beside the tree
        (tag[1], label)
        for text, row in texts
        if (tag := _TAG.match(text)) and (label := as_label(row.text.get("label", "")))
    ]
    if not roots:
        to_predict = options.every_row and options.classes
        in_doubt = to_predict or any(text.startswith("((") for text, _ in texts)
        plain = in_doubt and not _has_tags(" ".join(t for t, _ in texts), options.classes)
        return "untagged" if plain else "labelled"
    if 2 * sum(tag in (label, "_") for tag, label in roots) > len(roots):
        return "labelled"
    # The label stands beside the tree, so all that is in the brackets is input.
    tags = {tag for tag, _ in roots}
    decides_label = "" not in tags and 1 < len(tags) == len(set(roots)) <= len(roots) / 10
    if decides_label or all(_GRADED.fullmatch(t) and re.search("[a-z]", t) for t, _ in texts):
        raise InputError(
            f"{texts[0][1].place}: the tag at each tree's root gives its label away. If the tags "
            f"are labels, remove the label column, and rename or merge them with {option('labels')}"
        )
    # A model that learnt from words at the leaves is given no others.
    return "untagged" if options.classes or any(_NO_TAG.search(t) for t, _ in texts) else "prefix"


def _has_tags(text: str, labels: Collection[str]) -> bool:
    """Do most brackets start with a label, a number or a tag in capitals, rather than a word?"""
    tags = [tag for tag in _TAG.findall(text) if tag]
    return 2 * sum(tag in labels or tag == tag.upper() for tag in tags) > len(tags)


def _row_labels(row: Cells, nodes: int) -> tuple[str, list[str]]:
    """The root's label and the nodes' labels. Either of the two columns may hold either."""
    root, listed = "", list[str]()
    for field in row.raw.keys() & {"label", "labels"}:
        cell = row.text.get(field, row.raw[field])
        items = [*map(cell_text, _items(cell, field, row.place))]
        is_plain = field in row.text and not re.fullmatch(r"\[.*\]", cell)
        if is_plain and (field == "label" or len(items) == 1 < nodes):
            root = cell or root
        else:
            listed = items or listed
    return root, listed


def as_label(text: str) -> str | None:
    """A label as it is kept. pandas writes the integers of a column with gaps as `3.0`."""
    text = re.sub(r"^(-?\d+)\.0$", r"\1", tidy(text))
    return None if text.lower() in NO_LABEL else intern(text)


def _typed(value: Any) -> str:
    """A cell as text. No-break spaces separate words only if there are no others, unlike in SST."""
    text = normalize("NFC", cell_text(value))
    return text if " " in text else text.replace("\xa0", " ")


def _written(value: Any, place: str) -> Tree | str:
    """A `Tree` as it is, and anything else as text."""
    if isinstance(value, Tree):
        check_nodes(len(value), place)
        return value
    if is_scalar(value):
        if text := _typed(value):
            return text
        raise InputError(f"{place}: the tree is empty")
    if not is_tree(value):
        raise InputError(
            f"{place}: a tree is a string, a Tree, an nltk.Tree or a dict of words and parents, "
            f"not {type(value).__name__}"
        )
    return brackets.from_nltk(value)


def _from_lists(fields: Mapping[str, Any], place: str) -> Tree:
    """The tree that `words`, `parents` and perhaps `relations` describe."""
    words, heads, relations = (
        _items(fields.get(name), name, place) for name in ("words", "parents", "relations")
    )
    if not words or not heads:
        raise InputError(f"{place}: the tree has no {'parents' if words else 'words'}")
    check_nodes(len(heads), place)
    parents = [head if type(head) is int else _integer(head) for head in heads]
    if -1 not in parents:
        raise InputError(f"{place}: the tree has no root: its parent is -1, and nodes count from 0")
    try:
        return Tree(_strings(words), parents, relations=_strings(relations) or None)
    except TreeError as error:
        raise InputError(f"{place}: {error}") from None


def _integer(value: Any) -> Any:
    """Other values are left for `Tree` to refuse."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text := cell_text(value)) else value


def _strings(values: list[Any]) -> list[str]:
    return [intern(normalize("NFC", x if type(x) is str else cell_text(x))) for x in values]


def _items(cell: Any, name: str, place: str) -> list[Any]:
    """The items of a list, of a list in JSON or Python, or of a text with spaces between them."""
    if is_scalar(cell):
        text = _typed(cell)
        if re.fullmatch(r"\[[-\d\s]*\]", text) and name != "words":  # as NumPy prints an array
            return [*text[1:-1].split()]
        if not re.fullmatch(r"""\[\s*(["'].*|[-\w.]+\s*,.*|-?\d+|null|None|)\]""", text, re.DOTALL):
            return re.findall(r"\S+", text, re.ASCII)
        cell = _literal(text, name, place)
    items = list(cell) if isinstance(cell, Iterable) and not isinstance(cell, Mapping) else [cell]
    if not ({*map(type, items)} <= {str, int, type(None)} or all(map(is_scalar, items))):
        raise InputError(f"{place}: the {name} must be a flat list, with one item for each node")
    return items


def _literal(text: str, name: str, place: str) -> Any:
    """A value in JSON, or as Python prints it, which is how pandas saves a list."""
    for load in (json.loads, ast.literal_eval):
        try:
            return load(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise InputError(f"{place}: cannot read the {name}, {text[:60]!r}, as JSON or Python")
