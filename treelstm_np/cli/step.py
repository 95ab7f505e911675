"""`treelstm step`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from treelstm_np.cli._options import parsing_options
from treelstm_np.errors import InputError
from treelstm_np.files import atomic, check_output

if TYPE_CHECKING:
    from treelstm_np.trees import Tree


@click.command()
@click.argument("text", required=False)
@click.option(
    "--parents", metavar="LIST", help="Each node's parent, counting from 0; -1 for the root."
)
@parsing_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="stepper.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file at --out.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds the random weights.")
def command(
    text: str | None,
    parents: str | None,
    parses: str | None,
    parser: str | None,
    out: Path,
    overwrite: bool,
    seed: int,
) -> None:
    """Write a page that steps through a tree's forward and backward pass.

    With no arguments the tree is a sample. TEXT is a sentence to parse, a tree in brackets, or
    the words that go with --parents. --parses alone takes the file's first tree.
    """
    if sum(option is not None for option in (parents, parses, parser)) > 1:
        raise click.UsageError("Give only one of --parents, --parses and --parser.")
    if parser and text is None:
        raise click.UsageError("--parser needs a TEXT to parse.")
    check_output(out, overwrite=overwrite, inputs=[parses])
    from treelstm_np.viz import stepper

    tree: Tree | list[int] | None = None
    if parents is not None:
        tree = _from_parents(parents, text)
    elif parses is not None:
        tree = _from_file(parses, text)
    elif text is not None:
        tree = _from_text(text, parser)
    page = stepper.page(tree, seed)
    with atomic(out) as scratch:
        scratch.write_text(page, "utf-8")
    click.echo(f"Wrote {out}. Open it in a browser.")


def _from_parents(typed: str, text: str | None) -> "Tree | list[int]":
    from treelstm_np.trees import Tree

    try:
        parents = [int(part) for part in typed.strip("[]() ").replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--parents takes whole numbers, as in 2,2,-1, not {typed!r}") from None
    if parents and -1 not in parents:
        raise InputError("--parents has no root: count nodes from 0, and give the root -1")
    return parents if text is None else Tree(text.split(), parents)


def _from_file(path: str, text: str | None) -> "Tree":
    from treelstm_np.data.parsing.tree_files import TreeFile, read_trees

    tree = next(read_trees(path)[1]).tree if text is None else TreeFile(path).find(text)
    if tree is None:
        raise InputError(f"{path} has no parse of {text!r}")
    return tree


def _from_text(text: str, parser: str | None) -> "Tree":
    from treelstm_np.data.parsing.brackets import parse_brackets
    from treelstm_np.data.parsing.parsers import TreeSource
    from treelstm_np.pairs import Pair

    if text.lstrip().startswith("(") and parser is None:
        return parse_brackets(text, "TEXT")
    tree = TreeSource().parse([Pair(text, text, place="TEXT")], parser=parser)[0].text_tree
    assert tree is not None
    return tree
