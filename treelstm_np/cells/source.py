"""Run a learner's file as a module, and tell their code from a library's."""

import importlib.util
import linecache
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from types import ModuleType
from typing import Any

from treelstm_np.errors import InputError

MODULE = "treelstm_learner"  # the `__name__` of a loaded file
PACKAGE = str(Path(__file__).parents[1])
STDLIB = str(Path(linecache.__file__).parent)  # in a browser, a zip that `sysconfig` does not name
LIBRARIES = (PACKAGE, STDLIB, "<frozen")


def is_learners(file: str, files: Collection[str]) -> bool:
    """Whether a file is one of `files`, or at least no part of an installed library."""
    return file in files or not (file.startswith(LIBRARIES) or "-packages" in file)


def load_text(text: str, filename: str, run: Callable[..., Any] = exec) -> ModuleType:
    """Run source text as a module, in such a way that its lines can be quoted later."""
    module = ModuleType(MODULE)
    module.__file__ = filename
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    sys.modules[MODULE] = module  # a dataclass looks for its module there
    run(compile(text, filename, "exec"), vars(module))
    return module


def load_file(path: Path, load: Callable[[str, str], ModuleType] = load_text) -> ModuleType:
    """Run a file afresh. It may import its neighbours, as it could if run as a script."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    folder = str(path.resolve().parent)
    try:
        text = importlib.util.decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError):
        raise InputError(f"{path}: Python cannot read this file: save it as UTF-8 text") from None
    sys.path.insert(0, folder)
    try:
        return load(text, str(path))
    finally:
        sys.path.remove(folder)
