"""Errors that a user can fix. The command line prints them without a traceback.

A message is written once, with the command line's option names, such as `--overwrite`. Anywhere
else it is shown with the Python arguments of the same meaning, such as `overwrite=True`.
"""

import re
from contextvars import ContextVar
from typing import Any

on_command_line = ContextVar("on_command_line", default=False)

_FLAGS = "allow-missing include-test overwrite resume tune-vectors"
_READING = "[a-z]+-column encoding sheet split"
_VALUED = (
    "backend by cell dev-years dev folds init jobs labels min-count out pairs parser parses "
    "preset rate seeds test-years test threads trees trials vectors"
)
_CHOICES = r"constituency dependency chain numpy cython cascade paper-1 utf-[\w-]+ \d+"
_SPLIT = r"(?<=--split )(?:train|dev|test|all)"


def _any_of(names: str) -> str:
    return "|".join(names.split())


_OPTION = re.compile(
    rf"`[^`]*`|(?<![^\s(])--(?:(?P<flag>{_any_of(_FLAGS)})"
    rf"|(?:(?P<reading>{_any_of(_READING)})|(?P<name>{_any_of(_VALUED)}))"
    rf"(?: (?:(?P<mapping>[^\s=]+=\w+(?:,[^\s=]+=\w+)*)"
    rf"|(?P<choice>{_any_of(_CHOICES)}|{_SPLIT})|[A-Z]+))?)"
    r"(?![\w-])"
)


def _as_argument(match: re.Match[str]) -> str:
    name = (match["flag"] or match["reading"] or match["name"] or "").replace("-", "_")
    if not name:  # a quoted command stays as it is
        return match[0]
    value = "True" if match["flag"] else "..."
    if choice := match["choice"]:
        value = choice if choice.isdigit() else repr(choice)
    if match["mapping"]:
        value = repr(dict(item.split("=") for item in match["mapping"].split(",")))
    return f"reading=ReadOptions({name}={value})" if match["reading"] else f"{name}={value}"


def option(name: str, value: Any = ..., *, reading: bool = False) -> str:
    """An option as the user would give it: on the command line, or as an argument in Python.

    Args:
        name: Its name in Python.
        value: The value to show, if any. `True` means a flag.
        reading: Whether it is a field of `ReadOptions` in Python.

    Examples:
        >>> option("overwrite", True), option("trees", "chain"), option("dev")
        ('overwrite=True', "trees='chain'", 'dev=...')
    """
    if not on_command_line.get():
        argument = f"{name}={'...' if value is ... else repr(value)}"
        return f"reading=ReadOptions({argument})" if reading else argument
    if isinstance(value, dict):
        value = ",".join(f"{key}={meaning}" for key, meaning in value.items())
    return "--" + name.replace("_", "-") + ("" if value is ... or value is True else f" {value}")


def for_caller(message: str) -> str:
    """The message as it is on the command line, or with Python's argument names elsewhere."""
    return message if on_command_line.get() else _OPTION.sub(_as_argument, message)


class TreeLSTMError(Exception):
    """The base of this package's errors. The message says what to do about the problem."""

    def __str__(self) -> str:
        return for_caller(super().__str__())


class InputError(TreeLSTMError, ValueError):
    """Bad data or settings. The message starts with the place, such as `pairs.csv:12`."""


class MissingResourceError(TreeLSTMError):
    """The kernel, a parser, vectors or a corpus is not there. The message says how to get it."""
