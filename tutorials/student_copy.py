"""Make a copy of the project to hand to a class: `python tutorials/student_copy.py FOLDER`."""

import re
import shutil
from pathlib import Path

import click
import jupytext  # type: ignore[import-untyped]

PROJECT = Path(__file__).resolve().parent.parent
# The course's tests quote the solutions, so tests/ stays behind with them.
FOLDERS = ("tutorials", "treelstm_np", "csrc", "docs")
FILES = ("README.md", "LICENSE", "pyproject.toml", "setup.py", "MANIFEST.in", ".gitignore")
LEFT_OUT = ("solutions", "answers*", "*.ipynb", ".*", "__pycache__", "*.so", "*.pyd")


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", type=click.Path(path_type=Path))
def main(folder: Path) -> None:
    """Write FOLDER, which must be new: the lessons as notebooks, and the package. No solutions."""
    if folder.exists():
        raise click.UsageError(f"{folder} exists already: name a new folder")
    if any(folder.resolve().is_relative_to(PROJECT / name) for name in FOLDERS):
        raise click.UsageError(f"{folder} is inside a folder that would be copied")
    for name in FOLDERS:
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns(*LEFT_OUT))
    for name in FILES:
        if (PROJECT / name).exists():  # a source archive has no .gitignore
            shutil.copyfile(PROJECT / name, folder / name)
    for lesson in (folder / "tutorials").glob("[0-9]*.py"):
        write_notebook(lesson)
    click.echo(f"Wrote {folder}. Students start at {folder / 'tutorials' / 'README.md'}.")


def write_notebook(lesson: Path) -> None:
    """Write a lesson's .ipynb beside it, with links that lead to the other notebooks."""
    text = re.sub(r"\]\((\d\d_\w+)\.py", r"](\1.ipynb", lesson.read_text("utf-8"))
    notebook = jupytext.reads(text, fmt="py:percent")
    del notebook.metadata["jupytext"]  # so that it needs no jupytext to open
    for cell in notebook.cells:
        if {"hide-input", "remove-input"} & set(cell.metadata.get("tags", [])):
            cell.metadata["jupyter"] = {"source_hidden": True}
    jupytext.write(notebook, lesson.with_suffix(".ipynb"))


if __name__ == "__main__":
    main()
