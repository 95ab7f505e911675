"""Show the package's real code, and the numbers that pass through it."""

import inspect
import re
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

import numpy as np


def show_code(code: str, language: str = "python") -> None:
    """Highlighted in a notebook, and plain in a terminal."""
    code = textwrap.dedent(code).strip("\n")
    if "ipykernel" in sys.modules:
        from IPython import display

        markdown = {"text/markdown": f"```{language}\n{code}\n```", "text/plain": code}
        display.publish_display_data(markdown)  # type: ignore[no-untyped-call]
    else:
        print(code, end="\n\n")


def show(*functions: Callable[..., Any]) -> None:
    """The source of functions, as it stands in the package today."""
    show_code("\n\n".join(inspect.getsource(function) for function in functions))


def look_inside(function: Callable[..., Any], *arguments: Any) -> SimpleNamespace:
    """Call a function, and return its local variables as they were when it finished."""
    variables: dict[str, Any] = {}

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame.f_code is function.__code__:
            variables.update(frame.f_locals)

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        function(*arguments)
    finally:
        sys.setprofile(before)
    return SimpleNamespace(**variables)


def show_values(inside: SimpleNamespace, names: str) -> None:
    """Print the named variables' values. The lines that compute them are the learner's to write."""
    width = max(map(len, names.split()))
    for name in names.split():
        print(f"{name:{width}} = {numbers(vars(inside)[name])}")


def numbers(values: Any) -> str:
    """All of a small array on one line, to three places."""
    return ", ".join(f"{value + 0.0:.3f}" for value in np.ravel(values))


def show_kernel(file: str, *names: str) -> None:
    """Functions of a Cython file in csrc/, found by name."""
    text = (Path(__file__).resolve().parents[2] / "csrc" / file).read_text("utf-8")
    found = []
    for name in names:
        # A definition runs on for as long as its lines are blank, deeper, or close its brackets.
        match = re.search(
            rf"^( *)c?def [^(\n]*\b{name}\(.*\n(?:\1[ )].*\n|\n)*", text, re.MULTILINE
        )
        if match is None:
            raise LookupError(f"csrc/{file} has no function called {name}")
        found.append(textwrap.dedent(match[0]).strip())
    show_code("\n\n".join(found), "cython")
