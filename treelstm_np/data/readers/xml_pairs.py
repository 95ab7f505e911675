"""The XML of RTE-1 to 5 and of COLIEE. No DTD or entity is ever loaded or expanded."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from treelstm_np.data.readers.records import Record
from treelstm_np.data.readers.sentences import MAX_CHARACTERS, paragraphs
from treelstm_np.errors import InputError

MAX_DEPTH = 50
_SIDES = {"t": "text", "t1": "text", "h": "hypothesis", "t2": "hypothesis"}
_YEAR = re.compile(r"(?<![A-Z\d])[HR]\d\d?(?![A-Z\d])")  # Heisei and Reiwa years: H18, R01


class _Collector:
    """Takes the parser's events, and keeps a record for each <pair>."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.parser = DefusedXMLParser(target=self)
        self.records: list[Record] = []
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
            given = {key.lower(): value.strip() for key, value in attributes.items()}
            fields = {key: given[key] for key in given.keys() & {"id", "task", "relatedness"}}
            for key in given.keys() & {"entailment", "value", "label"}:
                if fields.setdefault("label", given[key]) != given[key]:
                    raise self.refusal("the pair has two labels")
            self.records.append(Record(self.line, fields))
        elif tag in _SIDES and self.side is None:
            if "pair" not in self.open:
                raise self.refusal(f"<{tag}> stands outside any <pair>")
            if _SIDES[tag] in self.records[-1].fields:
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
        fields, text = self.records[-1].fields, "".join(self.pieces)
        fields[_SIDES[tag]] = text if len(text) > MAX_CHARACTERS else "\n".join(paragraphs(text))
        if tag == "t1":
            file = Path(self.name).name
            year = _YEAR.search(f"{fields.get('id', '')} {file}".upper())
            if year := year or re.search(r"(?<!\d)(19|20)\d\d(?!\d)", file):
                fields["year"] = year[0]
        self.side = None


def declared_encoding(content: bytes) -> str | None:
    """The encoding that XML declares, unless it is a Unicode or Western one.

    Those are told from the bytes, because editors change them and leave the declaration.
    """
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""", content[:200])
    if not declared or re.search(rb"(?i)utf|ascii|1252|8859-1$|latin-?1$", declared[1]):
        return None
    return declared[1].decode()


def xml_records(lines: Iterable[str], name: str) -> list[Record]:
    """Every <pair> of a file."""
    text = "\n".join(lines)
    blank = text[: len(text) - len(text.lstrip())]
    if text.startswith("<?xml", len(blank)):  # the declaration must come first; lines keep count
        text = text.lstrip().replace("?>", "?>" + blank, 1)
    collector = _Collector(name)
    try:
        collector.parser.feed(text)
        collector.parser.close()
    except DefusedXmlException:
        raise collector.refusal("the XML declares entities, which are refused") from None
    except ParseError as error:
        reason = ErrorString(error.code)
        raise InputError(f"{name}:{error.position[0]}: the XML is broken: {reason}") from None
    return collector.records
