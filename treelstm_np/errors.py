"""Errors that a user can fix. The command line prints them without a traceback."""

from contextvars import ContextVar
from typing import Any

on_command_line = ContextVar("on_command_line", default=False)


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


class TreeLSTMError(Exception):
    """The base of this package's errors. The message says what to do about the problem."""


class InputError(TreeLSTMError, ValueError):
    """Bad data or settings. The message starts with the place, such as `pairs.csv:12`."""


class MissingResourceError(TreeLSTMError):
    """The kernel, a parser, vectors or a corpus is not there. The message says how to get it."""
