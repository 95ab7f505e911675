"""The files of the tree corpora, which have no header.

They hold bracketed trees, as SST's do; or on each line a label and then a tree, as ListOps' do, or
a label and two formulas, as Bowman's do.
"""

import re
from collections.abc import Iterator

from treelstm_np.data.readers.brackets import join_lines
from treelstm_np.data.readers.columns import names_a_pair
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import InputFile, Record
from treelstm_np.data.readers.tables import Header, pair_records, text_table
from treelstm_np.data.readers.textfiles import first_line

# The columns that a first line stands for. A spreadsheet may have saved it with other separators.
_LAYOUTS = {
    ("label", "text", "hypothesis"): r""""?'?[=<>^|v#]"? *([\t,;])[^\t,;]+\1[^\t,;]+\1*""",
    ("label", "tree"): r"[^\t()\[\]{]+\t[ \"]*[(\[][^\t]*|[-\w]+[,;] *[(\[].*[)\]]|\d[\t,;]\d",
    ("tree", "label"): r"[(\[][^\t]*[)\]]\t[^\t()]+",
}
_EXPRESSION = re.compile(r"\[\s*(MIN|MAX|MED|SM)\s*[\d\[]", re.I)
_BRACKETS = re.compile(r"\((?!.*\t\w)([^()]*|.*\(.*|[^()]+ [^()]+\))")


def _columns(file: InputFile) -> tuple[str, ...]:
    cells = re.split("[\t,;]", file.start)
    if names_a_pair(cells, ReadOptions()):  # such as `#,premise,hypothesis`
        return ()
    for names, pattern in _LAYOUTS.items():
        if re.fullmatch(pattern, file.start):
            return names
    first = first_line(file.lines(), comment="#")[0]
    return ("tree",) if _BRACKETS.fullmatch(first) or _EXPRESSION.match(first) else ()


def recognises(file: InputFile) -> bool:
    """Does the first line have one of the forms above?"""
    return bool(_columns(file))


def records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """One record for each tree or line."""
    names = _columns(file)
    if "hypothesis" in options.columns:  # the user knows better
        yield from pair_records(lambda header: text_table(file, header), options)
    elif len(names) == 1:
        for line, text in join_lines(file.lines(), file.name):
            yield Record(f"{file.name}:{line}", names, [text])
    else:
        table = text_table(file, Header(lambda _: False, " and ".join(names), len(names)))
        for line, cells in table.rows:
            yield Record(f"{file.name}:{line}", names, cells[: len(names)])
