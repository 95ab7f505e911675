"""The XML of RTE-1 to 5 and of COLIEE. No DTD or entity is ever loaded or expanded."""

import re
from collections.abc import Iterator
from pathlib import Path

from treelstm_np.data.readers.options import ReadOptions, read_option
from treelstm_np.data.readers.records import InputFile, Record
from treelstm_np.data.readers.sentences import MAX_CHARACTERS, paragraphs
from treelstm_np.errors import InputError

MAX_DEPTH = 50
_SIDES = {"t": "text", "t1": "text", "h": "hypothesis", "t2": "hypothesis"}
_YEAR = re.compile(r"(?<![A-Z\d])[HR]\d\d?(?![A-Z\d])")  # Heisei and Reiwa years: H18, R01


class _Collector:
    """Takes the parser's events, and keeps the line and the fields of each <pair>."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        from defusedxml.ElementTree import DefusedXMLParser

        self.name = name
        self.label_is_named = "label" in options.columns
        self.parser = DefusedXMLParser(target=self)
        self.pairs: list[tuple[int, dict[str, str]]] = []
        self.open: list[str] = []
        self.side: str | None = None  # the tag of the text that is being read
        self.pieces: list[str] = []

    @property
    def line(self) -> int:
        return int(self.parser.parser.CurrentLineNumber)

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.name}:{self.line}: {reason}")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2].lower()
        if len(self.open) >= MAX_DEPTH:
            raise self.refusal(f"elements are nested more than {MAX_DEPTH} deep")
        if tag == "pair":
            if "pair" in self.open:
                raise self.refusal("a <pair> starts inside another")
            fields = {key.lower(): value.strip() for key, value in attributes.items()}
            for side in _SIDES.keys() | _SIDES.values():  # those names belong to the elements
                fields.pop(side, None)
            if not self.label_is_named:
                labels = {
                    fields.pop(key) for key in fields.keys() & {"entailment", "value", "label"}
                }
                if len(labels) > 1:
                    raise self.refusal(
                        f"the pair has two labels: choose one with {read_option('label_column')}"
                    )
                fields["label"] = min(labels, default="")
            self.pairs.append((self.line, fields))
        elif tag in _SIDES and self.side is None:
            if "pair" not in self.open:
                raise self.refusal(f"<{tag}> stands outside any <pair>")
            if _SIDES[tag] in self.pairs[-1][1]:
                raise self.refusal(f"the pair has a second {_SIDES[tag]}")
            self.side, self.pieces = tag, []
        elif tag in ("br", "p"):
            self.data("\n")
        self.open.append(tag)

    def data(self, text: str) -> None:
        if self.side:
            self.pieces.append(text)

    def end(self, _: str) -> None:
        tag = self.open.pop()
        if tag != self.side or tag in self.open:
            return
        fields, text = self.pairs[-1][1], "".join(self.pieces)
        fields[_SIDES[tag]] = text if len(text) > MAX_CHARACTERS else "\n".join(paragraphs(text))
        if tag == "t1":
            file = Path(self.name).name
            year = _YEAR.search(f"{fields.get('id', '')} {file}".upper())
            if year := year or re.search(r"(?<!\d)(19|20)\d\d(?!\d)", file):
                fields.setdefault("year", year[0])
        self.side = None


def recognises(file: InputFile) -> bool:
    """Does the text start with a tag?"""
    return file.start.startswith("<")


def records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """One record for each <pair>. Its attributes are its other columns."""
    from xml.parsers.expat import ErrorString

    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError

    text = "\n".join(file.lines())
    blank = text[: len(text) - len(text.lstrip())]
    if text.startswith("<?xml", len(blank)):  # move blank lines behind it, to keep line numbers
        text = text.lstrip().replace("?>", "?>" + blank, 1)
    collector = _Collector(file.name, options)
    try:
        collector.parser.feed(text)
        collector.parser.close()
    except DefusedXmlException:
        raise collector.refusal("the XML declares entities, which are refused") from None
    except ParseError as error:
        place, reason = f"{file.name}:{error.position[0]}", ErrorString(error.code)
        raise InputError(f"{place}: the XML is broken: {reason}") from None
    if not collector.pairs:
        raise InputError(f"{file.name}:1: the XML has no <pair> with <t> and <h>, or <t1> and <t2>")
    attributes = (name for _, fields in collector.pairs for name in fields)
    names = tuple(dict.fromkeys(("text", "hypothesis", *attributes)))
    for line, fields in collector.pairs:
        yield Record(f"{file.name}:{line}", names, [fields.get(name) for name in names])
