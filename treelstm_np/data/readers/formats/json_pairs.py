"""JSON Lines, or one JSON list. Each example is an object, or a list read by column numbers."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from treelstm_np.data.readers.columns import column_matches, holds_trees
from treelstm_np.data.readers.options import ReadOptions, read_option
from treelstm_np.data.readers.records import InputFile, Record
from treelstm_np.errors import InputError

_DECODER = json.JSONDecoder(strict=False)  # allows raw tabs and line breaks in strings


def recognises(file: InputFile) -> bool:
    """Does the text start with an object or a list? A title such as `[draft]` does not count."""
    return bool(re.match(r'\{|\[\s*($|[\[\]{"])', file.start))


def records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """One record for each line, or for each item of the list."""
    for place, item in _items(file, options):
        if isinstance(item, dict):
            yield Record(place, tuple(item), list(item.values()))
        elif isinstance(item, list) and options.columns:
            yield Record(place, tuple(str(n + 1) for n in range(len(item))), item)
        else:
            raise InputError(
                f"{place}: each pair must be a JSON object, or a list whose items are chosen by "
                f"number, as in {read_option('text_column', 1)} and "
                f"{read_option('hypothesis_column', 2)}"
            )


def _items(file: InputFile, options: ReadOptions) -> Iterator[tuple[str, Any]]:
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    first_two = [line.strip() for _, line in islice(lines, 2)]
    if len(first_two) == 2 and first_two[0][0] + first_two[0][-1] in ("{}", "[]"):
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield f"{file.name}:{number}", _decode(line, file.name, number)
        return
    value = _decode("\n".join(file.lines()), file.name, 1)
    if isinstance(value, list):
        yield from ((f"{file.name}:item {n}", item) for n, item in enumerate(value, 1))
        return
    nested = [n for n, item in enumerate(value.values()) if isinstance(item, list | dict)]
    found = column_matches(list(value), options)
    sides = [found.get(side, nested) for side in ("text", "hypothesis")]
    if all({*columns} & {*nested} for columns in sides) and not holds_trees([*value], options):
        keys = ", ".join(key[:40] for key in islice(value, 10))
        raise InputError(
            f"{file.name}:1: the file is one JSON object ({keys}) with data nested inside. Pairs "
            "need one flat object each, with a text and a hypothesis: one on each line (JSON "
            "Lines), or all in one list"
        )
    yield f"{file.name}:1", value


def _decode(text: str, name: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text.rstrip())
    except RecursionError:
        raise InputError(f"{name}:{first_line}: the JSON is nested too deeply") from None
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        if (reason := getattr(error, "msg", error)) == "Extra data":
            raise InputError(
                f"{name}:{line}: JSON Lines has just one object on each line"
            ) from None
        raise InputError(f"{name}:{line}: not a whole JSON object: {reason}") from None
