"""ListOps (Nangia and Bowman 2018): nested operations on digits, such as `[MAX 2 [MIN 4 7 ] ]`.

An expression's tree is the published one. Its tokens are the leaves, and it is binary and branches
to the left: `[MAX 2 9 ]` is `((([MAX 2) 9) ])`. The inner nodes have no word.
"""

import random
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from treelstm_np.data.examples import LabelledTree, check_nodes
from treelstm_np.errors import InputError
from treelstm_np.trees import NO_WORD, Tree


def _median(digits: list[int]) -> int:
    """For an even count, the mean of the middle two, rounded down."""
    ordered, middle = sorted(digits), len(digits) // 2
    return (ordered[middle] + ordered[~middle]) // 2


OPERATORS: dict[str, Callable[[list[int]], int]] = {
    "[MIN": min,
    "[MAX": max,
    "[MED": _median,
    "[SM": lambda digits: sum(digits) % 10,
}
DIGITS = "0123456789"
START = re.compile(r"[(\s]*\[\s*(MIN|MAX|MED|SM)", re.I)  # how an expression begins
DEPTH = 20  # of generated expressions, counting the digits as a level

_NAMES = tuple(OPERATORS)
_WORDS = {word: word for word in (*OPERATORS, *DIGITS, "]")}  # so that each is stored once
_TOKEN = re.compile(r"\[[A-Z]*|\w+|[^\s(),]")


def parse(text: str, place: str = "") -> Tree:
    """Read an expression, as typed or with the round brackets of the published files.

    Args:
        text: Such as `[MAX 2 9 [MIN 4 7] 0]`, in any case.
        place: What to call the expression in messages, such as `test.tsv:12`.

    Returns:
        Its binary tree.

    Raises:
        InputError: If the expression is malformed, or over the limit on size.

    Example:
        >>> parse("[max 2 9]").words
        ('[MAX', '2', '', '9', '', ']', '')
    """
    place = place or repr(text[:60])
    tokens = _TOKEN.findall(re.sub(r"\[\s+", "[", text.upper()))
    check_nodes(2 * len(tokens) - 1, place)
    depth = 0
    for n, token in enumerate(tokens):
        if token not in _WORDS:
            raise InputError(
                f"{place}: {token[:40]!r} is neither a digit nor one of {', '.join(OPERATORS)}, "
                "as in [MAX 2 9 [MIN 4 7]]"
            )
        if not depth and (n or token == "]"):
            raise InputError(f"{place}: {token!r} stands outside the expression's brackets")
        if token == "]" and tokens[n - 1] in OPERATORS:
            raise InputError(f"{place}: {tokens[n - 1]} has no arguments")
        depth += (token in OPERATORS) - (token == "]")
    if not tokens:
        raise InputError(f"{place}: the expression is empty")
    if depth or text.count("(") != text.count(")"):
        raise InputError(f"{place}: the expression's brackets do not match")
    return _tree(map(_WORDS.__getitem__, tokens))


def values(tree: Tree) -> list[int | None]:
    """The true value at each node that is a whole expression, and `None` at the other nodes.

    >>> values(parse("[MAX 2 9]"))
    [None, 2, None, 9, None, None, 9]
    """
    found: list[int | None] = [None] * len(tree)
    unclosed: list[tuple[str, list[int]]] = [("", [])]  # operators, and their arguments so far
    for j, word in enumerate(tree.words):
        if word in OPERATORS:
            unclosed.append((word, []))
        elif word == "]":
            operator, arguments = unclosed.pop()
            found[tree.parents[j]] = value = OPERATORS[operator](arguments)
            unclosed[-1][1].append(value)
        elif word != NO_WORD:
            found[j] = value = int(word)
            unclosed[-1][1].append(value)
    return found


def generate(count: int, seed: int = 0, part: slice = slice(None)) -> list[LabelledTree]:
    """Draw distinct expressions as the published corpus was drawn, each labelled with its value.

    An operator has 2 to 5 arguments, and an argument is an operator one time in four.

    Args:
        count: How many expressions to draw.
        seed: The same seed gives the same expressions on every machine.
        part: Which of them to return. Their order is random, so slices serve as splits.

    Returns:
        The trees. Only their roots are labelled.
    """
    numbered = list(enumerate(_expressions(count, seed), 1))[part]
    return [
        LabelledTree(_tree(tokens), DIGITS[value], place=f"listops:{n}", kind="listops")
        for n, (tokens, value) in numbered
    ]


def _tree(tokens: Iterable[str]) -> Tree:
    """The tree of a well-formed expression. Each node comes after its children."""
    words: list[str] = []
    parents: list[int] = []
    heights: list[int] = []
    unclosed: list[int] = []  # for each open operator, the root of what has been read of it
    for token in tokens:
        words.append(token)
        parents.append(-1)
        heights.append(0)
        if token in OPERATORS:
            unclosed.append(len(words) - 1)
            continue
        # A digit joins the open operator. So does "]", and then the whole joins the next one out.
        while unclosed:
            left, j = unclosed.pop(), len(words)
            parents[left] = parents[-1] = j
            words.append(NO_WORD)
            parents.append(-1)
            heights.append((heights[left] if heights[left] > heights[-1] else heights[-1]) + 1)
            if token != "]":
                unclosed.append(j)
                break
            token = NO_WORD
    return Tree.unchecked(tuple(words), tuple(parents), tuple(heights))


@lru_cache(maxsize=1)  # the three splits are cut from one draw
def _expressions(count: int, seed: int) -> list[tuple[tuple[str, ...], int]]:
    """The tokens and the value of each of `count` distinct expressions."""
    uniform = random.Random(seed).random  # the one method whose stream Python keeps fixed
    found: dict[tuple[str, ...], int] = {}
    while len(found) < count:
        tokens: list[str] = []
        [value] = _draw(uniform, 1, 1, tokens)
        found[tuple(tokens)] = value
    # The short expressions are all drawn early, so the order is shuffled.
    return sorted(found.items(), key=lambda _: uniform())


def _draw(uniform: Callable[[], float], count: int, depth: int, tokens: list[str]) -> list[int]:
    """Append `count` expressions to `tokens`, and return their values."""
    drawn = []
    for _ in range(count):
        if uniform() < 0.25 and depth < DEPTH:
            tokens.append(operator := _NAMES[int(4 * uniform())])
            value = OPERATORS[operator](_draw(uniform, 2 + int(4 * uniform()), depth + 1, tokens))
            tokens.append("]")
        else:
            tokens.append(DIGITS[value := int(10 * uniform())])
        drawn.append(value)
    return drawn
