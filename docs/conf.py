"""Sphinx's settings. Build with `python docs/build.py`."""

import json
import re
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

project = html_title = "treelstm-np"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinx.ext.mathjax",
    "sphinx-mathjax-offline",
]

root_doc = "docs/index"
include_patterns = ["docs", "docs/*.md", "tutorials", "tutorials/README.md", "tutorials/[0-9]*.py"]
include_patterns += ["tutorials/tiny_treelstm.py"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

nb_custom_formats = {".py": ["jupytext.reads", {"fmt": "py:percent"}]}
nb_execution_timeout = 600
nb_execution_show_tb = True  # a lesson that fails is a warning, and so fails the build
nb_output_stderr = "warn"  # and so does one that writes to standard error
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
nb_merge_streams = True
nb_render_markdown_format = "myst"

default_role = "code"  # docstrings put code in single backticks
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give shapes, which say more than `Array`
autodoc_preserve_defaults = True
add_module_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["_static"]
html_favicon = "_static/icon.svg"
html_css_files = ["course.css"]
html_js_files = ["course.js"]
html_show_copyright = False
html_copy_source = False


def keep_layout(*arguments: Any) -> None:
    """Docstrings are plain text, where an indented block is a table or a formula: keep it as is."""
    lines = arguments[-1]
    for n in reversed(range(2, len(lines))):
        if lines[n].startswith(" ") and not lines[n - 1] and not lines[n - 2].startswith(" "):
            lines[n:n] = [".. code-block:: text", ""]


AS_NOTEBOOK = """\
# ---
# jupyter:
#   orphan: true
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The whole model in one file

# %%
"""


def script_as_notebook(app: Sphinx, name: str, source: list[str]) -> None:
    """Show tiny_treelstm.py as a page with one cell, and its output."""
    if name == "tutorials/tiny_treelstm":
        source[0] = AS_NOTEBOOK + source[0]


def link_to_source(app: Sphinx, name: str, source: list[str]) -> None:
    """Make a link to a source file a download. Sphinx would take any .py file for a lesson."""
    source[0] = re.sub(r"\]\((?=\.\./(treelstm_np|benchmarks|tests)/)", "](path:", source[0])


def add_scripts(app: Sphinx, name: str, *_: Any) -> None:
    """Give each lesson the lab beside it, and the search page its excerpts."""
    if re.match(r"tutorials/\d", name) and app.tags.has("lab"):
        app.add_css_file("lab-dock.css")
        app.add_js_file("lab-dock.js", loading_method="defer")
    if name == "search":
        app.add_js_file("search-from-disk.js")


def write_page_texts(app: Sphinx, error: Exception | None) -> None:
    """Write every page's text into one script, which search-from-disk.js reads."""
    if error:
        return
    texts = {}
    for name in sorted(app.env.found_docs):
        page = BeautifulSoup((app.outdir / f"{name}.html").read_text("utf-8"), "html.parser")
        [article] = page.select("[role=main]")
        for tag in article.select(".headerlink, .hide > summary, div.math, script, style"):
            tag.extract()
        for tag in article.select(":not([id])"):  # a result may point to any element with an id
            tag.unwrap()
        for tag in article.select("[id]"):
            tag.attrs = {"id": tag["id"]}
        texts[f"{name}.html"] = str(article)
    (app.outdir / "page-texts.js").write_text(f"const PAGE_TEXTS = {json.dumps(texts)};", "utf-8")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", write_page_texts)
    app.connect("source-read", link_to_source)
    app.connect("source-read", script_as_notebook)
    app.connect("autodoc-process-docstring", keep_layout, priority=100)  # before napoleon
