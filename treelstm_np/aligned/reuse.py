"""Hand what augmentation has worked out about a tree on to the layout of the training pairs."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Reused(Generic[Result]):
    """A function that can keep a result for the one later call with the same arguments.

    Unlike a cache it then lets the result go, so nothing stays in memory through training.
    """

    def __init__(self, function: Callable[..., Result]) -> None:
        self.function = function
        self.kept: dict[Hashable, Result] = {}

    def keep(self, *arguments: Hashable) -> Result:
        """Call the function, and keep its result."""
        result = self.kept[arguments] = self.function(*arguments)
        return result

    def __call__(self, *arguments: Hashable) -> Result:
        """The result that was kept, or else a new one."""
        result = self.kept.pop(arguments, None) if self.kept else None
        return self.function(*arguments) if result is None else result
