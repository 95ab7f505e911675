"""What the HTML pages share: their templates, saving, and display in a notebook."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from treelstm_np.files import atomic, check_output
from treelstm_np.viz.tree_rows import FONT, is_right_to_left, label

# Widths in pixels. A page draws its trees at both, and its style sheet shows the one that fits.
LAYOUTS = {"wide": 1000, "slim": 310}


class Page(ABC):
    """A record that draws itself as one HTML page, which is also how a notebook shows it."""

    @abstractmethod
    def html(self) -> str:
        """The page."""

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the page.

        Args:
            path: The HTML file to write.
            overwrite: Whether an existing file may be replaced.

        Raises:
            InputError: The file exists and `overwrite` is false, or it cannot be written.
        """
        check_output(path, overwrite=overwrite)
        with atomic(path) as scratch:
            scratch.write_text(self.html(), encoding="utf-8")

    def _repr_html_(self) -> str:
        return frame(self.html(), "Explanation", 760, sandbox=True)


def frame(page: str, title: str, height: int, *, sandbox: bool = False) -> str:
    """A page in an `iframe`, which keeps its style and script apart from a notebook's."""
    limits = ' sandbox="allow-scripts"' * sandbox
    style = f"width: 100%; height: {height}px; border: 0"
    return f'<iframe title="{title}"{limits} style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def fill(
    template: str, filters: Mapping[str, Callable[..., str]] | None = None, /, **values: Any
) -> str:
    """Fill in a file of `templates/`. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader("treelstm_np.viz"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        filters or {},
        direction=lambda text: "rtl" if is_right_to_left(text) else "ltr",
        label=label,
        percent=percent,
        spoken=lambda name: name.replace("_", " "),
    )
    return environment.get_template(template).render(values, font=FONT)


def percent(p: float) -> str:
    """A probability, never rounded to a certainty."""
    return "<0.1%" if p < 0.0005 else ">99.9%" if p >= 0.9995 else f"{p:.1%}"
