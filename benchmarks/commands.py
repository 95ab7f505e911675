"""Time whole commands from outside, in this checkout and in another, taking turns."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import click

import treelstm_np
from benchmarks.systems import seconds

TEXT = "The committee, which met in Geneva on Monday, approved {} grants for small farms."
HYPOTHESIS = "The committee approved {} grants."
PARSE = "import spacy, sys; list(spacy.load(sys.argv[1]).pipe(sys.argv[2:]))"

Times = dict[str, dict[str, list[float]]]  # by command, then by checkout: seconds in each round


def run(checkout: Path, folder: str, *arguments: str) -> None:
    """Run Python in `folder`, with the package taken from `checkout`."""
    env = os.environ | {"PYTHONPATH": str(checkout)}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=env, capture_output=True)
    if done.returncode:
        message = done.stderr.decode(errors="replace")
        raise click.ClickException(f"`{' '.join(arguments)}` failed in {checkout}:\n{message}")


def measure(data: str, other: Path | None, rounds: int, threads: int) -> Times:
    """Each checkout trains its default model on `data`, and then evaluates and predicts with it."""
    checkouts = {"this": Path(treelstm_np.__file__).parent.parent}
    if other:
        checkouts["other"] = other.resolve()
    data = str(Path(data).resolve()) if Path(data).exists() else data
    times: Times = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:

        def treelstm(name: str, *arguments: str) -> float:
            command = ["-m", "treelstm_np", *arguments, "--threads", str(threads)]
            return seconds(lambda: run(checkouts[name], folder, *command))

        def pair(number: int) -> tuple[str, str]:
            return TEXT.format(number), HYPOTHESIS.format(number)

        for name in checkouts:  # not timed: this fills the caches of parses and WordNet
            treelstm(name, "train", data, "--epochs", "1", "--set", "members=1", "--out", name)
            treelstm(name, "predict", name, *pair(12))
        pipeline = treelstm_np.load(Path(folder, "this")).source.parser
        for n in range(rounds):
            for name in checkouts:
                model, new = f"{name}-{n}", pair(time.time_ns() // 10**6)  # no cache holds this
                commands = {
                    "train": ["train", data, "--out", model],
                    "evaluate": ["evaluate", model, data],
                    "predict, cached": ["predict", model, *pair(12)],
                    "predict, new": ["predict", model, *new],
                }
                for title, arguments in commands.items():
                    times[title][name].append(treelstm(name, *arguments))
                if name == "this":
                    start = time.perf_counter()
                    run(checkouts[name], folder, "-c", PARSE, pipeline, *new)
                    times["spaCy alone"][name].append(time.perf_counter() - start)
                    start = time.perf_counter()
                    run(checkouts[name], folder, "-m", "treelstm_np", "--help")
                    times["help"][name].append(time.perf_counter() - start)
    return times
