"""Find the fields of an example among a table's columns, a JSON object's keys or XML attributes."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from treelstm_np.data.examples import TREE_KINDS
from treelstm_np.data.readers.options import COLUMNS, ReadOptions, read_option
from treelstm_np.errors import InputError

# Each field's usual names, as `column_key` spells them. The first group with a match wins.
_NAMES = {
    "text": "premise sentence1 sentencea text1 texta sent1 s1 t1 premises formula1 "
    "| text | t | context",
    "hypothesis": "hypothesis sentence2 sentenceb text2 textb sent2 s2 t2 hypotheses formula2 "
    "| hyp | h",
    "label": "goldlabel | label entailmentjudgment entailmentjudgement entailmentlabel "
    "| entailment labels | gold judgment judgement class relation",
    "relatedness": "relatednessscore relatedness",
    "relatedness_source": "relatednesssource",
    "id": "pairid | id | idx index uid",
    "task": "task | genre",
    "year": "year",
    "text_brackets": "sentence1parse | sentence1binaryparse",
    "hypothesis_brackets": "sentence2parse | sentence2binaryparse",
}
_TREE = "tree parse brackets expression"
_TREE_NAMES = {
    "tree": f"{_TREE} | source text sentence input",  # the last four, if they hold brackets
    "words": "words | tokens",
    "parents": "parents",
    "relations": "relations",
    "label": "label | target class value",
    "labels": "labels nodelabels",
} | {field: _NAMES[field] for field in ("id", "task", "year")}
LISTS = ("tree", "words", "parents", "relations", "label", "labels")  # may hold more than a text


def wanted_columns() -> str:
    """What a header must name, for messages."""
    return (
        "a text and a hypothesis column (such as premise and hypothesis, or sentence1 and "
        "sentence2), or the columns of single trees (tree, or words and parents). For other names, "
        f"give {read_option('text_column')} and {read_option('hypothesis_column')}"
    )


def column_key(name: str) -> str:
    """Normalise a name, so that `Sentence 1`, `sentence_1` and `SENTENCE1` are equal."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold() or name.strip()


def column_number(name: str) -> int | None:
    """The number in an option such as `--text-column 2`, or `None` for a name."""
    return int(name) if re.fullmatch(r"[0-9]{1,6}", name) else None


def column_matches(
    header: Sequence[str], options: ReadOptions, *, of_trees: bool = False
) -> dict[str, list[int]]:
    """For each field, the positions of the columns that could be it."""
    keys = [column_key(name) for name in header]
    found: dict[str, list[int]] = {}
    for field, name in _given(options, of_trees).items():
        if header.count(name) == 1:  # the exact name decides between `Label` and `label`
            found[field] = [header.index(name)]
        elif columns := [n for n, key in enumerate(keys) if key == column_key(name)]:
            found[field] = columns
        elif 1 <= (number := column_number(name) or 0) <= len(header):
            found[field] = [number - 1]
    taken = {n for columns in found.values() for n in columns}
    for field, names in (_TREE_NAMES if of_trees else _NAMES).items():
        for group in map(str.split, names.split("|")):
            if columns := [n for n, key in enumerate(keys) if key in group and n not in taken]:
                found.setdefault(field, columns)
                break
    if {"words", "parents"} <= found.keys() and "text" not in options.columns:
        found.pop("tree", None)
    return found


def _given(options: ReadOptions, of_trees: bool) -> Mapping[str, str]:
    """The columns that the user named. For single trees, `--text-column` names the tree's."""
    return {"tree" if of_trees and f == "text" else f: name for f, name in options.columns.items()}


def names_a_pair(header: Sequence[str], options: ReadOptions) -> bool:
    """Is this row the header of a table of pairs?"""
    return {"text", "hypothesis"} <= column_matches(header, options).keys()


def names_examples(header: Sequence[str], options: ReadOptions) -> bool:
    """Is this row the header of a table of pairs, or could it be that of a table of trees?"""
    found = column_matches(header, options, of_trees=True)
    labelled = "tree" in found and ("label" in found or "labels" in found)
    return names_a_pair(header, options) or labelled or holds_trees(header, options)


def holds_trees(header: Sequence[str], options: ReadOptions, brackets: Sequence[bool] = ()) -> bool:
    """Is this a table of single trees? `brackets` says which cells of a row look like trees."""
    if names_a_pair(header, options) or "hypothesis" in options.columns:
        return False
    found = column_matches(header, options, of_trees=True)
    if "tree" not in found:
        return "parents" in found or ("words" in found and "text" not in options.columns)
    n = found["tree"][0]
    by_name = column_key(header[n]) in _TREE.split() or options.kind in TREE_KINDS
    return by_name or (n < len(brackets) and brackets[n])


def find_columns(
    header: Sequence[str], options: ReadOptions, place: str, *, of_trees: bool = False
) -> dict[str, int]:
    """Each field's position in `header`.

    Raises:
        InputError: If the text, the hypothesis or a column named in `options` is missing, or if
            two columns fit a field equally well.
    """
    found = column_matches(header, options, of_trees=of_trees)
    listed = ", ".join(name[:40] for name in header[:30] if name)
    fields_at: dict[int, str] = {}
    for field, name in _given(options, of_trees).items():
        n = found[field][0] if field in found else None
        if n is None or not (column_key(header[n]) == column_key(name) or name == str(n + 1)):
            count = f" (numbers run from 1 to {len(header)})" * (column_number(name) is not None)
            raise InputError(f"{place}: there is no column {name!r} among {listed}{count}")
        if (other := fields_at.setdefault(n, field)) != field and "id" not in (other, field):
            raise InputError(f"{place}: column {name!r} cannot be both the {other} and the {field}")
    if not of_trees and not {"text", "hypothesis"} <= found.keys():
        raise InputError(f"{place}: the columns ({listed}) do not include {wanted_columns()}")
    for field in (*COLUMNS, "tree"):
        if len(found.get(field, ())) > 1:
            both = " and ".join(repr(header[n]) for n in found[field])
            choice = read_option("text_column" if field == "tree" else f"{field}_column")
            raise InputError(f"{place}: {both} could each be the {field}: give {choice}")
    return {field: columns[0] for field, columns in found.items()}
