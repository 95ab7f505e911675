"""Time whole commands from outside."""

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


def run(*arguments: str) -> float:
    """The seconds that Python takes with these arguments."""
    try:
        command = [sys.executable, *arguments]
        return seconds(lambda: subprocess.run(command, capture_output=True, check=True))
    except subprocess.CalledProcessError as error:
        message = error.stderr.decode(errors="replace")
        raise click.ClickException(f"`{' '.join(arguments)}` failed:\n{message}") from None


def measure(rounds: int, threads: int) -> dict[str, list[float]]:
    """Train the default model on RTE3, and then evaluate and predict with it."""

    def treelstm(*arguments: str) -> float:
        return run("-m", "treelstm_np", *arguments, "--threads", str(threads))

    def pair(number: int) -> tuple[str, str]:
        return TEXT.format(number), HYPOTHESIS.format(number)

    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder, "model"))
        # Not timed: these fill the caches of parses and WordNet.
        treelstm("train", "rte3", "--epochs", "1", "--set", "members=1", "--out", model)
        treelstm("predict", model, *pair(12))
        pipeline = treelstm_np.load(model).source.parser
        for _ in range(rounds):
            new = pair(time.time_ns() // 10**6)  # no cache holds this
            commands = {
                "`treelstm train rte3`": ["train", "rte3", "--out", model, "--overwrite"],
                "`treelstm evaluate MODEL rte3`": ["evaluate", model, "rte3"],
                "`treelstm predict`, a pair whose parse is cached": ["predict", model, *pair(12)],
                "`treelstm predict`, a new pair": ["predict", model, *new],
            }
            for title, arguments in commands.items():
                times[title].append(treelstm(*arguments))
            alone = run("-c", PARSE, pipeline, *new)
            times["Loading spaCy and parsing that pair, and nothing else"].append(alone)
            times["`treelstm --help`"].append(run("-m", "treelstm_np", "--help"))
    return times
