"""Find the files that paths, folders and wildcards stand for, and read them."""

import glob
import logging
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from treelstm_np.data.gate import fingerprints
from treelstm_np.data.readers import ReadOptions, read_pairs
from treelstm_np.data.readers.formats import FORMATS
from treelstm_np.data.readers.split_names import is_named_for_split, splits_in_name
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.data.splits import Name, Part, name_of
from treelstm_np.errors import InputError

log = logging.getLogger(__name__)

SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.suffixes)
_LEVELS = 3  # how far above a file a folder can give its split, as in `test/en/short/0.tsv`
# Files that come with corpora and hold no pairs. The JSON files are Hugging Face's.
_NOT_DATA = re.compile(
    r"[.~].*|(readme|licen[cs]e).*|(dataset_infos?|dataset_dict|state)\.json|cache-\w+\.arrow"
    r"|__MACOSX|Thumbs\.db|desktop\.ini|Icon\r",
    re.I,
)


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


def find_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The data files that existing `paths` stand for, and the entries that are left out.

    A folder stands for its data files, and for those of subfolders that are named after splits.
    If it has none, it stands for its subfolder `data`, as a clone of a Hugging Face dataset does.
    """
    files: list[Path] = []
    skipped: list[Path] = []
    for path in paths:
        if len(paths) > 1 and holds_no_pairs(path):
            skipped.append(path)  # `data/*` brings the README along
        elif not path.is_dir():
            files.append(path)
        elif found := [*_folder_files(path, skipped)]:
            files += found
        elif (inner := path / "data").is_dir() and (found := [*_folder_files(inner, skipped)]):
            files += found
            skipped.remove(inner)
        else:
            inside = [str(s) for s in skipped if s.is_dir() and any(_folder_files(s, []))]
            advice = f". Name the subfolder that you want: {', '.join(inside[:10])}" * bool(inside)
            raise InputError(
                f"{path}: the folder has no file ending in {', '.join(SUFFIXES)}{advice}"
            )
    return files, skipped


def read_files(paths: Sequence[Path], options: ReadOptions, *, alone: bool) -> list[Part]:
    """Read what `find_files` finds. A file that repeats another in a second format is left out.

    `alone` says that the files are all of the data, with no named corpus beside them.
    """
    files, skipped = find_files(paths)
    if shown := [str(path) for path in skipped if not path.name.startswith(".")]:
        log.info(f"Not read: {', '.join(shown)}.")
    folders = [Path(os.path.abspath(path)).parent for path in files]  # noqa: PTH100 (undoes `..`)
    shared = (
        set.intersection(*({folder, *folder.parents} for folder in folders)) if files else set()
    )
    parts: list[Part] = []
    stems: dict[Path, list[Part]] = {}
    for path, folder in zip(files, folders, strict=True):
        examples = read_pairs(path, options)
        siblings = stems.setdefault(
            path.with_name(path.name.removesuffix(".gz")).with_suffix(""), []
        )
        if twin := next((s for s in siblings if _content(s.examples) == _content(examples)), None):
            log.info(
                f"{path}: left out, because it has the same examples as {Path(twin.name).name}."
            )
            continue
        names = name_of(path.name)
        # With no other data beside it, a shared folder is only a last resort.
        is_settled = bool(names) or folder == Path.cwd() or any(x.split for x in examples)
        levels = _LEVELS if not alone else 0 if is_settled else 1
        parts.append(Part(str(path), examples, (*names, *_folder_names(folder, shared, levels))))
        siblings.append(parts[-1])
    return parts


def _folder_names(folder: Path, shared: Collection[Path], levels: int) -> Iterator[Name]:
    """What the folders above a file say about its split, the nearest first.

    A folder that sets the file apart from the other data counts if it holds any hint. One that
    is `shared` by all the files counts only if `levels` is not 0. Outside the working folder it may
    be anyone's workspace, so there it must be named for a split, and among the nearest `levels`.
    """
    workspace = {Path.cwd(), *Path.cwd().parents}
    for level, each in enumerate((folder, *folder.parents)):
        splits, is_clear = splits_in_name(each.name), is_named_for_split(each.name)
        if level and each in workspace:
            return
        is_scratch = each.name == "tests" or each.parent.name.startswith(("pytest-", "popen-gw"))
        is_inside = Path.cwd() in each.parents
        is_near = level < levels or (levels and is_inside) or "=" in each.name  # as in `split=test`
        is_about_data = is_clear or (not level and is_inside)
        if each in shared and (is_scratch or not is_about_data or not is_near):
            continue
        if splits and (splits == {"train"} or (is_clear and level < _LEVELS) or len(splits) > 1):
            yield Name(each.name, splits)
        elif splits:  # too far away, or too loosely named, to decide on
            yield Name(each.name, splits | {"dev", "test"})


def _content(examples: Sequence[Any]) -> list[object]:
    return [fingerprints(examples).tobytes(), *((x.label, x.split) for x in examples)]


def _folder_files(folder: Path, skipped: list[Path]) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        is_data = entry.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        is_split = len(splits_in_name(entry.name)) == 1 and is_named_for_split(entry.name)
        if entry.is_dir() and is_split and not holds_no_pairs(entry):
            yield from _folder_files(entry, skipped)
        elif entry.is_file() and is_data and not holds_no_pairs(entry):
            yield entry
        else:
            skipped.append(entry)
