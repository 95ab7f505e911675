"""Tables as plain text, Markdown and LaTeX. Cells are escaped, so a name cannot become markup."""

import re
from collections.abc import Iterator, Sequence

_LATEX = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{char: "{" + char + "}" for char in "[*"},  # after `\\`, LaTeX would take these as arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# An underscore inside a word is plain text in Markdown.
_MARKDOWN = re.compile(r"[\\|<\[*`&~$]|(?<![^\W_])_|_(?![^\W_])")


def padded(rows: Sequence[Sequence[object]], left: int | None = None) -> list[list[str]]:
    """The cells, each as wide as its column. Those after the first `left` columns go right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    left = len(widths) if left is None else left
    return [
        [cell.ljust(widths[n]) if n < left else cell.rjust(widths[n]) for n, cell in enumerate(row)]
        for row in cells
    ]


def text_table(rows: Sequence[Sequence[object]], left: int | None = 1) -> list[str]:
    """The lines of a table for a terminal, with the first `left` columns aligned to the left."""
    return ["  ".join(row).rstrip() for row in padded(rows, left)]


def one_line(text: str) -> str:
    """The text with each run of white space and control characters made one space."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def escape_markdown(text: str) -> str:
    """The text on one line, where it cannot become a cell, a link or a tag."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def markdown_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The lines of a table whose first row is the header, padded to read well as plain text."""
    header, *body = padded([[escape_markdown(cell) for cell in row] for row in rows])
    for line in (header, ["-" * len(cell) for cell in header], *body):
        yield "| " + " | ".join(line) + " |"


def latex_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The lines of a `tabular` whose first row is the header. It needs no package."""
    escapes = str.maketrans(_LATEX)
    header, *body = (
        " & ".join(one_line(cell).translate(escapes) for cell in row) + r" \\" for row in rows
    )
    yield r"\begin{tabular}{l" + "r" * (len(rows[0]) - 1) + "}"
    yield from (r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}")
