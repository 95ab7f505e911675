"""`python -m benchmarks`."""

import json
import platform
import sys
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from benchmarks import commands, memory, report
from benchmarks.breakdown import sgemm_peak
from benchmarks.race import race
from benchmarks.systems import Kernel
from benchmarks.workloads import Case, Corpus, load_corpus
from treelstm_np import kernel
from treelstm_np.errors import TreeLSTMError

PARTS = ("commands", "sick", "rte3", "scaling", "memory")
DOCS = Path(__file__).parent.parent / "docs"


def cases(corpus: str, threads: int) -> list[Case]:
    """A member of the default ensemble always trains on one thread."""
    default = Case("aligned", ())
    if corpus == "rte3":
        return [default, Case("paper-1", (300,))]
    counts = sorted({1, threads})
    return [
        *(Case("paper-1", (H,), n, single_pairs=True) for H in (150, 300) for n in counts),
        default,
    ]


def growth(grown: str, small: Corpus, large: Corpus) -> dict[str, Any]:
    """The small corpus runs before and after the large one, in case the machine's speed drifts."""
    systems = [Kernel(corpus, Case("paper-1", (150,))) for corpus in (small, large)]
    before, during, after = (systems[n].epoch() for n in (0, 1, 0))
    nodes = [sum(len(tree) for pair in c.pairs for tree in pair.trees) for c in (small, large)]
    return {"grown": grown, "nodes": nodes, "seconds": [(before + after) / 2, during]}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--threads", type=click.IntRange(1), default=2, show_default=True)
@click.option("--against", type=Path, help="Another checkout, built in place, for `commands`.")
@click.option("--against-name", default="other checkout", help="Its heading in the table.")
@click.option("--data", default="rte3", show_default=True, help="The data for `commands`.")
@click.option("--sick", default="sick", metavar="FILE", help="SICK's training pairs.")
@click.option("--sick-parses", metavar="FILE", help="SICK's trees.  [default: spaCy's]")
@click.option("--sick-vectors", metavar="SOURCE", help="SICK's vectors.  [default: spaCy's]")
@click.option("--memory-pairs", type=click.IntRange(100), default=275_000, show_default=True)
@click.option("--save", type=Path, help="A new file for all times, as JSON.")
@click.option("--plot", type=Path, help="A new file for a picture.")
@click.option("--update-docs", is_flag=True, help="Rewrite the manual's tables and picture.")
def main(
    parts: tuple[str, ...],
    rounds: int,
    threads: int,
    against: Path | None,
    against_name: str,
    data: str,
    sick: str,
    sick_parses: str | None,
    sick_vectors: str | None,
    memory_pairs: int,
    save: Path | None,
    plot: Path | None,
    update_docs: bool,
) -> None:
    """Time whole commands, and the kernel beside PyTorch. By default, every part but `memory`."""
    parts = parts or PARTS[:-1]
    races = [part for part in ("sick", "rte3") if part in parts]
    if races and not find_spec("torch"):
        raise click.ClickException("PyTorch is missing: pip install -e '.[bench,parse]'")
    if "memory" in parts and sys.platform == "win32":
        raise click.ClickException("`memory` runs on Linux and macOS only")
    if against and not (against / "treelstm_np" / "__main__.py").is_file():
        raise click.ClickException(f"{against} is not a checkout of this project")
    for path in filter(None, (save, plot)):
        if path.exists() or not path.parent.is_dir():
            raise click.ClickException(f"{path} must be a new file, in a folder that exists")

    @cache
    def corpus(name: str) -> Corpus:
        files = ([sick], sick_parses, sick_vectors) if name == "sick" else ([name], None, None)
        return load_corpus(*files)

    machine = [
        f"{platform.system()} {platform.machine()} with the {kernel.instruction_set()} kernel"
    ]
    machine += [f"Python {platform.python_version()}"]
    machine += [f"{name} {version(name)}" for name in ("numpy", "torch") if find_spec(name)]
    results: dict[str, Any] = {"machine": ", ".join(machine), "threads": threads, "data": data}
    results |= {"other": against and against_name, "commands": {}}
    results |= {"races": [], "scaling": [], "memory": []}
    if "memory" in parts:
        results["memory"] = [memory.measure(memory_pairs, name) for name in ("paper-1", "aligned")]
    results["sgemm"] = sgemm_peak()
    for name in races:
        for case in cases(name, threads):
            results["races"].append({"corpus": name.upper()} | race(corpus(name), case, rounds))
            click.echo(f"Timed {report.name(results['races'][-1])}.", err=True)
    if "scaling" in parts:
        short, long = corpus("sick"), corpus("rte3")
        results["scaling"].append(growth("SICK's pairs", short, short.repeated(10)))
        results["scaling"].append(growth("RTE3's texts", long, long.lengthened(10)))
    if "commands" in parts:
        results["commands"] = commands.measure(data, against, rounds, threads)

    sections = report.tables(results)
    click.echo("\n\n".join(f"{title.capitalize()}:\n\n{text}" for title, text in sections.items()))
    if save:
        save.write_text(json.dumps(results, indent=1) + "\n")
    if plot and races:
        report.plot(results, plot)
    if update_docs:
        page = DOCS / "performance.md"
        page.write_text(report.update(page.read_text("utf-8"), sections), "utf-8")
        if races:
            report.plot(results, DOCS / "images" / "speed.svg")


if __name__ == "__main__":
    try:
        main()
    except TreeLSTMError as error:
        sys.exit(f"Error: {error}")
