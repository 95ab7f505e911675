"""Make a copy of the project to hand to a class: `python tutorials/student_copy.py FOLDER`."""

import shutil
from pathlib import Path

import click

PROJECT = Path(__file__).resolve().parent.parent
# The course's tests quote the solutions, so tests/ stays behind with them.
FOLDERS = ("tutorials", "treelstm_np", "csrc", "docs")
FILES = ("README.md", "LICENSE", "pyproject.toml", "setup.py", "MANIFEST.in", ".gitignore")
LEFT_OUT = ("solutions", "answers*", "*.ipynb", ".*", "__pycache__", "*.so", "*.pyd")


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", type=click.Path(path_type=Path))
def main(folder: Path) -> None:
    """Write FOLDER, which must be new: the course and the package, with no solutions or answers."""
    if folder.exists():
        raise click.UsageError(f"{folder} exists already: name a new folder")
    if any(folder.resolve().is_relative_to(PROJECT / name) for name in FOLDERS):
        raise click.UsageError(f"{folder} is inside a folder that would be copied")
    for name in FOLDERS:
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns(*LEFT_OUT))
    for name in FILES:
        if (PROJECT / name).exists():  # a source archive has no .gitignore
            shutil.copyfile(PROJECT / name, folder / name)
    click.echo(f"Wrote {folder}. Students start at {folder / 'tutorials' / 'README.md'}.")


if __name__ == "__main__":
    main()
