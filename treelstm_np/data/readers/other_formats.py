"""Name the format of a file that cannot be read, and say how to get one that can."""

import os
import re

from treelstm_np.errors import InputError, option

_UNPACK = "unpack it first"
_EXPORT = "export its contents as CSV or JSON Lines"
_NOT_DATA = "name a file of data"
# A pattern for the file's first bytes, what it is, and what to do.
_SIGNATURES = [
    (rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis", "an OpenDocument file", _EXPORT),
    (rb"PK\x03\x04.*word/(document|_rels)", "a Word document", _EXPORT),
    (rb"PK\x03\x04.*Index/\w+\.iwa", "an Apple Numbers or Pages document", _EXPORT),
    (rb"PK(\x03\x04|\x05\x06)", "a zip archive", _UNPACK),
    (rb"\xd0\xcf\x11\xe0", "an old .xls or a locked workbook", "save it as plain .xlsx or CSV"),
    (rb"BZh\d1AY&SY", "a bzip2 file", _UNPACK),
    (rb"\xfd7zXZ\0", "an xz file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
    (rb"\x1f\x8b", "a gzip file inside another", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb".{257}ustar(\0|  \0)", "a tar archive", _UNPACK),
    (rb"%PDF-", "a PDF document", _EXPORT),
    (rb"\{\\rtf", "an RTF document", "save it as plain text"),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x89HDF\r\n", "an HDF5 file", _EXPORT),
    (rb"Obj\x01", "an Avro file", _EXPORT),
    (rb"ORC[\0-\x1f].*\0", "an ORC file", _EXPORT),
    (rb"(RDX\d\n)?X\n\0\0\0", "an R data file", _EXPORT),
    (rb"\$FL[23]@", "an SPSS file", _EXPORT),
    (rb"<stata_dta>", "a Stata file", _EXPORT),
    (rb"PAR1\x15|ARROW1\0", "a Parquet or Arrow table", "a text file is needed here"),
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a", "a picture", _NOT_DATA),
    (rb'.{4}\0{4}\{"', "a safetensors file, such as a model", _NOT_DATA),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)[\s>]",
        "an HTML page",
        "if it was downloaded, fetch the raw file and not the page that shows it",
    ),
    (
        rb"version https://git-lfs",
        "a Git LFS pointer, with no data",
        "run `git lfs pull` in its repository",
    ),
]
# The same for the first line of text, once no table has been found in the file.
_FIRST_LINES = [
    (r"1(-\d+)?\t([^\t]*\t){4,5}[\d_]+\t", "CoNLL dependency trees", "parses"),
    (r"\d+ \d+$|\S+( -?\d*\.?\d+(e-?\d+)?){2,}$", "word vectors", "vectors"),
]


def refuse_other_format(content: bytes, name: str | os.PathLike[str]) -> None:
    """Raise `InputError` if the first bytes are those of a format that is not plain text."""
    start = content[:4096]
    for signature, what, advice in _SIGNATURES:
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name}: this is {what}: {advice}")


def refuse_trees_or_vectors(line: str, name: str) -> None:
    """Raise `InputError` if `line`, the first of a file, shows that it is another kind of input."""
    for pattern, what, use in _FIRST_LINES:
        if re.match(pattern, line):
            raise InputError(
                f"{name}: the file holds {what}, not pairs: give it with {option(use)}"
            )
