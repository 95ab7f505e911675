"""Propositional formulas, and the relations between them of Bowman, Manning and Potts (2015).

A formula is a `Tree` in which each operator is the parent of its arguments. Its words stand in
reading order, so `not (a and b)` has the words not, a, and, b and the parents -1, 2, 0, 2.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from sys import intern
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelstm_np.data.examples import FormulaPair, check_nodes
from treelstm_np.errors import InputError
from treelstm_np.trees import Tree

RELATIONS = {
    "=": "equivalence",
    "<": "forward entailment",
    ">": "reverse entailment",
    "^": "negation",
    "|": "alternation",
    "v": "cover",
    "#": "independence",
}
OPERATORS = ("not", "and", "or")
LETTERS = "abcdef"  # the atoms of generated formulas
MAX_ATOMS = 16  # in a truth table, which has a row for each way to make them true or false

_SYMBOLS = {"~": "not", "!": "not", "¬": "not", "&": "and", "&&": "and", "∧": "and"}
_SYMBOLS |= {"|": "or", "||": "or", "∨": "or", "\\/": "or", "/\\": "and"}
_PRECEDENCE = {"(": 0, ")": 1, "or": 1, "and": 2, "not": 3}
_TOKEN = re.compile(r"\w+|&&|\|\||/\\|\\/|<?[-=]+>|\S")
_BOWMAN = re.compile(r"\(\s*(and|or)\b")  # Bowman writes `a and b` as `( a ( and b ) )`
_ROUND = 50_000  # pairs that are drawn at once
_ONE_LETTER = str.maketrans(LETTERS, "x" * len(LETTERS))
# Each letter's truth table, with its 64 rows as the bits of one integer.
_LETTER_TABLES = np.array(
    [sum(1 << row for row in range(64) if row >> k & 1) for k in range(len(LETTERS))], np.uint64
).view(np.int64)


def parse(text: str, place: str = "") -> Tree:
    """Read a formula, as people type it or as Bowman's files have it.

    `not` binds before `and`, and `and` before `or`. `a and b and c` is `(a and b) and c`.

    Args:
        text: Atoms, brackets and operators, in any case. An atom is a letter or a name. `not` may
            be written `~`, `!` or `¬`; `and` as `&`, `&&` or `∧`; and `or` as `|`, `||` or `∨`.
            The last two may also be drawn with a slash and a backslash.
        place: What to call the formula in messages, such as `pairs.txt:12`.

    Returns:
        Its tree, with the words in lower case.

    Raises:
        InputError: If the formula is malformed, or over the limit on size.

    Example:
        >>> parse("~(A & B)") == parse("( not ( a ( and b ) ) )")
        True
    """
    place = place or repr(text[:60])
    # The shunting-yard algorithm: an operator waits until all of its arguments are complete.
    words: list[str] = []
    parents: list[int] = []
    heights: list[int] = []
    waiting = [("(", -1)]  # open brackets and operators, with their nodes
    complete: list[int] = []  # the roots of the subformulas that have no parent yet
    needs_argument = True
    tokens = _TOKEN.findall(_BOWMAN.sub(r" \1 (", text.lower().replace("[", "(").replace("]", ")")))
    check_nodes(len(tokens) - tokens.count("(") - tokens.count(")"), place)
    if tokens.count("(") != tokens.count(")"):
        raise InputError(f"{place}: the formula's brackets do not match")
    for token in (*tokens, ")"):
        word = _SYMBOLS.get(token, token)
        if not waiting:
            raise InputError(f"{place}: the formula has a ')' before its '('")
        if word not in _PRECEDENCE and (not word.isidentifier() or word in ("true", "false")):
            raise InputError(f"{place}: a formula has atoms, not, and, or, but no {token[:40]!r}")
        if needs_argument == (word in ("and", "or", ")")):
            missing = "an argument" if needs_argument else "'and' or 'or'"
            where = f"after {words[-1][:40]!r}" if words else "at the start"
            raise InputError(f"{place}: the formula lacks {missing} {where}")
        while not needs_argument and _PRECEDENCE[waiting[-1][0]] >= _PRECEDENCE[word]:
            operator, j = waiting.pop()
            right = complete.pop()
            left = right if operator == "not" else complete.pop()
            parents[left] = parents[right] = j
            heights[j] = max(heights[left], heights[right]) + 1
            complete.append(j)
        if word == ")":
            waiting.pop()
            continue
        if needs_argument := word in _PRECEDENCE:
            waiting.append((word, len(words)))
        else:
            complete.append(len(words))
        if word != "(":
            words.append(intern(word))
            parents.append(-1)
            heights.append(0)
    return Tree.unchecked(tuple(words), tuple(parents), tuple(heights))


def show(tree: Tree) -> str:
    """The formula as text, with brackets round each argument that is not an atom.

    >>> show(parse("~a | b & c"))
    '(not a) or (b and c)'
    """
    words, children = tree.words, tree.children()
    first, last = list(range(len(tree))), list(range(len(tree)))  # the ends of each subformula
    for j in _children_first(tree):
        if children[j]:
            first[j], last[j] = min(j, first[children[j][0]]), last[children[j][-1]]
    opening, closing = [0] * len(tree), [0] * len(tree)
    for j, parent in enumerate(tree.parents):
        if children[j] and parent >= 0:
            opening[first[j]] += 1
            closing[last[j]] += 1
    return " ".join("(" * opening[j] + word + ")" * closing[j] for j, word in enumerate(words))


def size(tree: Tree) -> int:
    """The number of operators in a formula."""
    return sum(map(tree.words.count, OPERATORS))


def truth_table(tree: Tree, atoms: Sequence[str]) -> NDArray[np.bool_]:
    """Whether the formula is true, for each of the 2 ** len(atoms) ways to give atoms values.

    Args:
        tree: The formula.
        atoms: Its atoms, and any others. In row r, atom k has the value of bit k of r.

    Raises:
        InputError: If there are more than `MAX_ATOMS` atoms.
    """
    return next(table for j, table in _tables(tree, atoms) if tree.parents[j] < 0)


def _tables(tree: Tree, atoms: Sequence[str]) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """Each node with the truth table of its subformula, children first."""
    if len(atoms) > MAX_ATOMS:
        raise InputError(f"a truth table is limited to {MAX_ATOMS} atoms, not {len(atoms):,}")
    rows = np.arange(2 ** len(atoms))
    columns = {atom: rows & 2**k > 0 for k, atom in enumerate(atoms)}
    children, tables = tree.children(), dict[int, NDArray[np.bool_]]()
    for j in _children_first(tree):
        word, below = tree.words[j], [tables.pop(k) for k in children[j]]
        if word == "not":
            tables[j] = ~below[0]
        elif below:
            tables[j] = below[0] & below[1] if word == "and" else below[0] | below[1]
        else:
            tables[j] = columns[word]
        yield j, tables[j]


def relation(a: Tree, b: Tree) -> str:
    """The symbol in `RELATIONS` of the relation between two formulas, by their truth tables.

    Raises:
        InputError: If together they have more than `MAX_ATOMS` atoms.

    Example:
        >>> RELATIONS[relation(parse("a and b"), parse("a"))]
        'forward entailment'
    """
    atoms = sorted({*a.words, *b.words} - {*OPERATORS})
    return _relations(truth_table(a, atoms)[None], truth_table(b, atoms)[None])[0]


def node_relations(a: Tree, b: Tree) -> tuple[list[str], list[str]]:
    """For each node of a and of b, the relation if its subformula stood for its whole formula.

    >>> node_relations(parse("a and b"), parse("a"))
    (['=', '<', '#'], ['<'])
    """
    atoms = sorted({*a.words, *b.words} - {*OPERATORS})
    whole_a, whole_b = truth_table(a, atoms)[None], truth_table(b, atoms)[None]
    left = {j: _relations(table[None], whole_b)[0] for j, table in _tables(a, atoms)}
    right = {j: _relations(whole_a, table[None])[0] for j, table in _tables(b, atoms)}
    return [left[j] for j in range(len(a))], [right[j] for j in range(len(b))]


def _children_first(tree: Tree) -> list[int]:
    return sorted(range(len(tree)), key=tree.heights.__getitem__)


def _relations(a: NDArray[Any], b: NDArray[Any]) -> list[str]:
    """The relation of each of n pairs of truth tables (n, rows), whose rows may be packed bits."""
    both, only_a, only_b, neither = (
        np.bitwise_and(x, y).any(axis=1) for x, y in ((a, b), (a, ~b), (~a, b), (~a, ~b))
    )
    cases = [~only_a & ~only_b, ~only_a, ~only_b, ~both & ~neither, ~both, ~neither]
    symbols: list[str] = np.select(cases, [*"=<>^|v"], "#").tolist()
    return symbols


def generate(
    count: int, sizes: Collection[int] = range(7), seed: int = 0, letters: str = LETTERS
) -> list[FormulaPair]:
    """Draw distinct pairs of formulas as Bowman did, and label them by their truth tables.

    A pair draws on four of the letters. A node is negated one time in three, and is `and` or
    `or` four times in nine, to at most three levels. No formula is always true or always false.

    Args:
        count: How many pairs.
        sizes: The sizes to keep. A pair's size is the operator count of its larger formula.
        seed: The same seed gives the same pairs on every machine.
        letters: The atoms: `LETTERS`, or some of them. Fewer make an easier task.

    Returns:
        The pairs. Each one's `task` is its size, and equal formulas share one `Tree`.

    Raises:
        InputError: If there are too few pairs of those sizes, or a letter is not in `LETTERS`.

    Example:
        >>> {pair.task for pair in generate(10, sizes=[7])}
        {'7'}
    """
    if not letters or not {*letters} <= {*LETTERS}:
        raise InputError(f"the letters must be some of {LETTERS}, not {letters!r}")
    pool = np.array([LETTERS.index(letter) for letter in letters])
    rng = np.random.RandomState(seed)  # unlike a Generator's, its stream is fixed for good
    found: dict[tuple[str, str], tuple[str, int]] = {}
    while len(found) < count:
        before = len(found)
        atoms = pool[rng.random_sample((_ROUND, len(pool))).argsort()[:, :4]]
        (a, table_a, size_a), (b, table_b, size_b) = (_draw(rng, atoms, levels=3) for _ in "ab")
        larger = np.maximum(size_a, size_b)
        keep = np.isin(larger, list(sizes))
        keep &= ~np.isin(table_a, (0, -1)) & ~np.isin(table_b, (0, -1))  # never or always true
        labels = _relations(table_a[keep, None], table_b[keep, None])
        texts = zip(a[keep], b[keep], strict=True)
        found.update(zip(texts, zip(labels, larger[keep].tolist(), strict=True), strict=True))
        if len(found) == before:
            raise InputError(f"only {before:,} different pairs of those sizes could be drawn")
    read, pairs = cache(_generated), list[FormulaPair]()
    for (first, second), (label, n) in islice(found.items(), count):
        (text, left), (other, right) = read(first), read(second)
        task, place = intern(str(n)), f"logic:{len(pairs) + 1}"
        pairs.append(
            FormulaPair(
                text, other, label, task=task, place=place, text_tree=left, hypothesis_tree=right
            )
        )
    return pairs


def _draw(
    rng: np.random.RandomState, letters: NDArray[np.intp], levels: int
) -> tuple[NDArray[np.object_], NDArray[np.int64], NDArray[np.int64]]:
    """n formulas of up to `levels` levels, each over its own row of `letters` (n, up to 4).

    Returns their texts, truth tables and sizes, each (n,), with the tables as in `_LETTER_TABLES`.
    """
    n = len(letters)
    choice, kind, sign = rng.random_sample((3, n))
    atoms = letters[np.arange(n), (letters.shape[1] * choice).astype(int)]
    texts, tables = np.array([*LETTERS], object)[atoms], _LETTER_TABLES[atoms]
    sizes = np.zeros(n, np.int64)
    if levels:
        joined = kind < 4 / 9
        is_and = kind[joined] < 2 / 9
        (a, table_a, size_a), (b, table_b, size_b) = (
            _draw(rng, letters[joined], levels - 1) for _ in "ab"
        )
        sides = zip(a.tolist(), b.tolist(), is_and.tolist(), strict=True)
        texts[joined] = [f"({x} and {y})" if both else f"({x} or {y})" for x, y, both in sides]
        tables[joined] = np.where(is_and, table_a & table_b, table_a | table_b)
        sizes[joined] = size_a + size_b + 1
    negated = sign < 1 / 3
    texts[negated] = [f"(not {text})" for text in texts[negated].tolist()]
    return texts, np.where(negated, ~tables, tables), sizes + negated


def _generated(text: str) -> tuple[str, Tree]:
    """A drawn formula without its outer brackets, and its tree."""
    words = tuple(map(intern, text.replace("(", "").replace(")", "").split()))
    # Formulas that differ only in their letters and connectives have one shape, parsed once.
    shape = _shape(text.replace("and", "or").translate(_ONE_LETTER))
    return text[1:-1] or text, Tree.unchecked(words, shape.parents, shape.heights)


_shape = cache(parse)
