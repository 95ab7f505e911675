"""Build the site: `python docs/build.py`. This is also the test that every lesson runs."""

import shutil
import sys
import tempfile
from pathlib import Path

import click
from lab.assemble import assemble, fetch
from sphinx.cmd.build import build_main

from treelstm_np.viz import stepper

DOCS = Path(__file__).resolve().parent
FRONT_DOOR = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url=docs/index.html">
<title>treelstm-np</title>
<a href="docs/index.html">treelstm-np</a>
"""


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--no-run", is_flag=True, help="Show the lessons without running them.")
@click.option("--no-lab", is_flag=True, help="Leave out the lab, which needs npm and a network.")
@click.option("--only-lab", is_flag=True, help="Renew only the lab, in an earlier build.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=DOCS.parent / "site",
    help="The folder to write.  [default: site]",
)
def main(no_run: bool, no_lab: bool, only_lab: bool, out: Path) -> None:
    """Write the manual, the executed lessons, the API reference, the stepper and the lab."""
    if no_lab and only_lab:
        raise click.UsageError("give only one of --no-lab and --only-lab")
    if only_lab and not out.exists():
        raise click.UsageError(f"there is no earlier build in {out}: leave out --only-lab")
    if out.exists() and not (out / ".buildinfo").exists():
        raise click.ClickException(f"{out} is not an earlier build: move it away first")
    if not no_lab:
        fetch()  # first, so that a failure does not wait for the lessons
    if only_lab:
        shutil.rmtree(out / "lab", ignore_errors=True)
        assemble(out / "lab")
        click.echo(out / "lab" / "index.html")
        return
    # Always from scratch: Sphinx cannot know that a lesson's output depends on the package.
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(scratch, "html")
        options = ["--fail-on-warning", "--quiet", "--conf-dir", str(DOCS)]
        options += ["--define", f"nb_execution_mode={'off' if no_run else 'force'}"]
        options += ["--doctree-dir", str(Path(scratch, "doctrees"))]
        options += [] if no_lab else ["--tag", "lab"]
        click.echo(
            "Building the site" + ("." if no_run else ", which runs every lesson."), err=True
        )
        # The source is the whole project, so that a link is the same here as in the repository.
        if status := build_main([*options, str(DOCS.parent), str(pages)]):
            sys.exit(status)
        (pages / "stepper-demo.html").write_text(stepper.page(manual="docs/stepper.html"), "utf-8")
        (pages / "index.html").write_text(FRONT_DOOR, "utf-8")
        if not no_lab:
            assemble(pages / "lab")
        if out.exists():
            shutil.rmtree(out)
        shutil.move(pages, out)
    click.echo(out / "index.html")


if __name__ == "__main__":
    main()
