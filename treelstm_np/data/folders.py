"""Find the files that paths, folders and wildcards stand for, and read them."""

import glob
import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from treelstm_np.data.gate import fingerprints
from treelstm_np.data.readers import ReadOptions, read_pairs
from treelstm_np.data.readers.formats import FORMATS
from treelstm_np.data.readers.split_names import split_name, splits_in_name
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.data.splits import Part
from treelstm_np.errors import InputError

log = logging.getLogger(__name__)

SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.suffixes)
# Files that come with corpora and hold no pairs. The JSON files are Hugging Face's.
_NOT_DATA = re.compile(
    r"[.~].*|(readme|licen[cs]e).*|(dataset_infos?|dataset_dict|state)\.json|cache-\w+\.arrow"
    r"|__MACOSX|Thumbs\.db|desktop\.ini|Icon\r",
    re.I,
)


class DataFile(NamedTuple):
    """A file to read. `named` and `group` are as in `Part`."""

    path: Path
    named: frozenset[str]
    group: str


def expand(source: PathLike) -> list[Path]:
    """The paths that `source` stands for, or none. Windows shells leave `*`, `?` and `~` to us.

    A file that really has the name wins, so `p[1].csv` never means `p1.csv`.
    """
    if (name := os.fspath(source)) == "":  # as a path, it would be the current folder
        raise InputError("the name of a file of pairs is empty")
    for literal in (name, os.path.expanduser(name)):  # noqa: PTH111 (Path's raises for ~unknown)
        if os.path.exists(literal):  # noqa: PTH110 (Path's raises for a name that is too long)
            return [Path(literal)]
    if not re.search(r"[*?]", name):
        return []
    matches = glob.glob(literal.replace("[", "[[]")) or glob.glob(literal)  # noqa: PTH207
    return sorted(map(Path, matches))


def holds_no_pairs(path: PathLike) -> bool:
    """Is this one of the files that only accompany a corpus, such as its README?"""
    return (name := Path(path).name) != ".." and bool(_NOT_DATA.fullmatch(name))


def find_files(paths: Sequence[Path]) -> tuple[list[DataFile], list[Path]]:
    """The files of pairs that existing `paths` stand for, and the entries that are left out.

    A folder stands for its data files, and for those of subfolders that are named after splits.
    """
    files, skipped = [], []
    folders = [path.absolute() if path.is_dir() else path.absolute().parent for path in paths]
    for path, folder in zip(paths, folders, strict=True):
        # A folder called `test` marks a split only if the other data lies beside it.
        beside = len(set(folders)) > 1 and all(f.is_relative_to(folder.parent) for f in folders)
        above = folder.name if beside and _is_split_folder(folder) else ""
        if len(paths) > 1 and holds_no_pairs(path):
            skipped.append(path)  # `data/*` brings the README along
        elif path.is_dir():
            found = list(_folder_files(path, above, "" if above else str(path), skipped))
            if not found:
                raise InputError(f"{path}: the folder has no file ending in {', '.join(SUFFIXES)}")
            files += found
        else:
            files.append(_data_file(path, above, ""))
    return files, skipped


def read_files(paths: Sequence[Path], options: ReadOptions) -> list[Part]:
    """Read what `find_files` finds. A file that repeats another in a second format is left out."""
    files, skipped = find_files(paths)
    if shown := [str(path) for path in skipped if not path.name.startswith(".")]:
        log.info(f"Not read: {', '.join(shown)}.")
    parts = []
    seen: dict[object, Path] = {}
    for path, named, group in files:
        pairs = read_pairs(path, options)
        content = fingerprints(pairs).tobytes(), *((x.label, x.split) for x in pairs)
        stem = path.with_name(path.name.removesuffix(".gz")).with_suffix("")
        if (twin := seen.setdefault((stem, content), path)) != path:
            log.info(f"{path}: left out, because it has the same pairs as {twin.name}.")
        else:
            parts.append(Part(str(path), pairs, named, group))
    return parts


def _folder_files(folder: Path, above: str, group: str, skipped: list[Path]) -> Iterator[DataFile]:
    for entry in sorted(folder.iterdir()):
        is_data = entry.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        if entry.is_dir() and _is_split_folder(entry) and not above:
            yield from _folder_files(entry, entry.name, group, skipped)
        elif entry.is_file() and is_data and not holds_no_pairs(entry):
            yield _data_file(entry, above, group)
        else:
            skipped.append(entry)


def _is_split_folder(folder: Path) -> bool:
    return folder.name != "tests" and split_name(folder.name) is not None


def _data_file(path: Path, folder_name: str, group: str) -> DataFile:
    return DataFile(path, splits_in_name(f"{folder_name} {path.name}"), group)
