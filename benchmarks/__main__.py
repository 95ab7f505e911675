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
import numpy as np

from benchmarks import commands, memory, report, workloads
from benchmarks.breakdown import sgemm_peak
from benchmarks.race import processes, race
from benchmarks.systems import Kernel, seconds
from benchmarks.workloads import Workload
from treelstm_np import kernel
from treelstm_np.errors import TreeLSTMError

RACES = ("logic", "listops", "sst", "sick", "rte3")
PARTS = (*RACES, "scaling", "commands", "memory")
DOCS = Path(__file__).parent.parent / "docs"
PLAIN = {"dropout": 0.0, "relatedness_weight": 0.0}  # for the pairs of sentences


def describe(work: Workload) -> dict[str, str]:
    settings = work.settings
    return {
        "preset": f"`{settings.preset}`",
        "cell": "binary" if settings.cell == "nary" else "Child-Sum",
        "units": str(settings.hidden[0]),
        "batch": str(settings.batch_size),
        "nodes in an epoch": f"{work.epoch:,}",
    }


def time_cases(cases: dict[str, Workload], threads: int, rounds: int) -> list[dict[str, Any]]:
    """Race with the processor's best instructions and, if those are AVX-512, again with AVX2."""
    rows, best = [], kernel.instruction_sets()[0]
    for held in [False, True][: 1 + (best == "avx512")] if cases else []:
        with processes(avx2=held) as ask:
            common = {"held": held, "simd": ask("kernel", kernel.instruction_set)}
            common["sgemm"] = ask("kernel", sgemm_peak)
            for case, work in cases.items():
                # A member of the aligned ensemble always trains on one thread.
                counts = [1] if work.settings.network == "aligned" else sorted({1, threads})
                predicts = work.settings.preset == "paper-1" and not held
                for row in race(ask, work, counts, rounds, ["epoch"] + ["one_pair"] * predicts):
                    rows.append({"case": case, "network": describe(work)} | common | row)
                click.echo(f"Timed {case} with {common['simd']}.", err=True)
    return rows


def growth(grown: str, small: Workload, large: Workload) -> dict[str, Any]:
    """The small corpus runs before and after the large one, in case the machine's speed drifts."""
    epochs = [Kernel(work).training(np.arange(len(work.examples))) for work in (small, large)]
    _, before, during, after = (seconds(epochs[n]) for n in (0, 0, 1, 0))
    return {
        "grown": grown,
        "nodes": large.epoch / small.epoch,
        "time": 2 * during / (before + after),
    }


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True)
@click.option("--threads", type=click.IntRange(1), default=2, show_default=True)
@click.option("--sst", default="sst", metavar="FILE", help="SST's training trees.")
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
    sst: str,
    sick: str,
    sick_parses: str | None,
    sick_vectors: str | None,
    memory_pairs: int,
    save: Path | None,
    plot: Path | None,
    update_docs: bool,
) -> None:
    """Time the kernel beside PyTorch, and whole commands. By default, every part but `memory`."""
    parts = parts or PARTS[:-1]
    races = [part for part in RACES if part in parts]
    if races and not find_spec("torch"):
        raise click.ClickException("PyTorch is missing: pip install -e '.[bench,parse]'")
    if "memory" in parts and sys.platform == "win32":
        raise click.ClickException("`memory` runs on Linux and macOS only")
    for path in filter(None, (save, plot)):
        if path.exists() or not path.parent.is_dir():
            raise click.ClickException(f"{path} must be a new file, in a folder that exists")

    @cache
    def pairs(corpus: str, preset: str) -> Workload:
        data, parses, vectors = (
            (sick, sick_parses, sick_vectors) if corpus == "sick" else (corpus, None, None)
        )
        changes = PLAIN | ({"wordnet": False} if preset == "aligned" else {})
        return workloads.load("entailment", data, preset, parses, vectors, **changes)

    cases: dict[str, Workload] = {}
    for task, title in {"logic": "Logic", "listops": "ListOps", "sst": "SST"}.items():
        if task in races:
            cases[title] = workloads.load(task, sst if task == "sst" else task)
    if "sick" in races:
        cases |= {f"SICK, {H}": pairs("sick", "paper-1").changed(hidden=(H,)) for H in (150, 300)}
        cases["SICK, aligned"] = pairs("sick", "aligned")
    if "rte3" in races:
        cases["RTE3, aligned"] = pairs("rte3", "aligned")

    machine = [f"{platform.system()} {platform.machine()}", f"Python {platform.python_version()}"]
    machine += [f"{name} {version(name)}" for name in ("numpy", "torch") if find_spec(name)]
    results: dict[str, Any] = {"machine": ", ".join(machine), "commands": {}}
    results |= {"races": time_cases(cases, threads, rounds), "scaling": [], "memory": []}
    if "scaling" in parts:
        short, long = (pairs(name, "paper-1").changed(hidden=(150,)) for name in ("sick", "rte3"))
        results["scaling"].append(growth("SICK's pairs", short, short.repeated(10)))
        results["scaling"].append(growth("RTE3's texts", long, long.lengthened(10)))
    if "commands" in parts:
        results["commands"] = commands.measure(min(rounds, 3), threads)
    if "memory" in parts:
        results["memory"] = [memory.measure(memory_pairs, name) for name in ("paper-1", "aligned")]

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
