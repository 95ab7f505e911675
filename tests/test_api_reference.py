"""Every call in docs/api.md is fully documented, and every example in a docstring runs."""

import ast
import doctest
import importlib
import inspect
import pkgutil
import re
import textwrap
from pathlib import Path

import pytest

import treelstm_np

PACKAGE = Path(treelstm_np.__file__).parent
PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
DIRECTIVE = r"^\.\. auto(function|class|exception):: ([\w.]+)(\(\))?(?:\n +(:members:)(.*))?"


def public_objects():
    """(name, object, whether its signature is shown), for all that the page lists."""
    for _, name, no_signature, has_members, members in re.findall(DIRECTIVE, PAGE, re.MULTILINE):
        found = pkgutil.resolve_name(name)
        yield name, found, not no_signature
        own = [m for m in vars(found) if not m.startswith("_")] if has_members else []
        for member in re.findall(r"\w+", members) or own:
            value = inspect.getattr_static(found, member)
            value = getattr(value, "__func__", value)
            if inspect.isfunction(value) or is_property(value):
                yield f"{name}.{member}", value, True


def is_property(value):
    return type(value).__name__ in ("property", "cached_property")


def section(docstring, *titles):
    pattern = rf"^(?:{'|'.join(titles)}):\n((?: +.*\n|\n)+)"
    return "".join(re.findall(pattern, docstring + "\n", re.MULTILINE))


def faults(value, has_signature):
    docstring = inspect.cleandoc(value.__doc__ or "")
    if not docstring:
        yield "no docstring"
    if is_property(value):
        if ":" in re.sub("`.*?`", "", docstring.partition("\n")[0]):
            yield "a colon in the first line, which Sphinx takes for a type"
        return
    if not has_signature or (inspect.isclass(value) and issubclass(value, Exception)):
        return
    signature = inspect.signature(value)
    entries = re.findall(r"^ {4}(\S[^:(]*)[:(]", section(docstring, "Args", "Attributes"), re.M)
    described = set(re.findall(r"\w+", " ".join(entries)))
    if missing := [
        name for name in signature.parameters if name not in {*described, "self", "cls"}
    ]:
        yield f"Args lacks {', '.join(missing)}"
    if inspect.isclass(value):
        return
    if signature.return_annotation is not None and not section(docstring, "Returns", "Yields"):
        yield "no Returns"
    if not Path(inspect.unwrap(value).__code__.co_filename).is_file():  # made by Hypothesis
        return
    body = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(value))))
    if any(isinstance(node, ast.Raise) for node in body) and not section(docstring, "Raises"):
        yield "no Raises"


def test_every_public_call_has_args_returns_and_raises():
    found = [
        f"{name}: {'; '.join(problems)}"
        for name, value, has_signature in public_objects()
        if (problems := list(faults(value, has_signature)))
    ]
    assert not found, "\n" + "\n".join(found)


def test_the_check_finds_each_fault():
    def divide(a, b) -> float:
        """Divide.

        Args:
            a: The dividend, which is divided by b.
        """
        raise ZeroDivisionError

    assert list(faults(divide, True)) == ["Args lacks b", "no Returns", "no Raises"]


def test_the_page_lists_the_whole_top_level():
    assert "automodule" not in PAGE  # its members would escape the check above
    listed = {name for name, _, _ in public_objects()}
    assert {f"treelstm_np.{name}" for name in treelstm_np.__all__} <= listed


@pytest.mark.parametrize(
    "path",
    [
        path.relative_to(PACKAGE.parent).with_suffix("").as_posix()
        for path in sorted(PACKAGE.rglob("*.py"))
        if re.search(r"^ *(\"\"\")?>>> ", path.read_text(encoding="utf-8"), re.MULTILINE)
    ],
)
def test_the_examples_in_docstrings(path, tmp_path, monkeypatch):
    module = importlib.import_module(path.removesuffix("/__init__").replace("/", "."))
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(module, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not results.failed
