"""The results as Markdown tables, and as a picture."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

Row = dict[str, Any]

COMMANDS = {
    "train": "`treelstm train {data}`",
    "evaluate": "`treelstm evaluate MODEL {data}`",
    "predict, cached": "`treelstm predict`, a pair whose parse is cached",
    "predict, new": "`treelstm predict`, a new pair",
    "spaCy alone": "Loading spaCy and parsing that pair, and nothing else",
    "help": "`treelstm --help`",
}


def table(rows: Sequence[dict[str, str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def name(row: Row) -> str:
    return f"{row['corpus']}, {row['preset']}, {'/'.join(map(str, row['hidden']))}"


def ratios(times: dict[str, list[float]], other: str, ours: str = "kernel") -> list[float]:
    """How many times as fast ours was, in each round."""
    return [slow / fast for slow, fast in zip(times[other], times[ours], strict=True)]


def spread(each: list[float]) -> str:
    return f"**{median(each):.1f}** ({min(each):.1f} to {max(each):.1f})"


def comparison(times: dict[str, list[float]], unit: float, digits: int) -> dict[str, str]:
    return {
        "kernel": f"{median(times['kernel']) / unit:.{digits}f}",
        "PyTorch": f"{median(times['pytorch']) / unit:.{digits}f}",
        "ratio": spread(ratios(times, "pytorch")),
    }


def commands(results: dict[str, Any]) -> str:
    rows = []
    for command, times in results["commands"].items():
        row = {"command": COMMANDS[command].format(data=results["data"])}
        row["seconds"] = f"{median(times['this']):.2f}"
        if other := results["other"]:
            row[other] = f"{median(times['other']):.2f}" if "other" in times else ""
            row["ratio"] = spread(ratios(times, "other", "this")) if "other" in times else ""
        rows.append(row)
    if not rows:
        return ""
    new, spacy = (median(results["commands"][c]["this"]) for c in ("predict, new", "spaCy alone"))
    return (
        f"{table(rows)}\n\nEvery command has `--threads {results['threads']}`. "
        f"A new pair takes {new / spacy:.2f} times as long as spaCy alone."
    )


def tables(results: dict[str, Any]) -> dict[str, str]:
    """Markdown for each part that was measured, under its name in docs/performance.md."""
    epochs, pairs, parts, peaks = [], [], [], []
    for row in results["races"]:
        times, key = row["epoch"], {"case": name(row), "threads": str(row["threads"])}
        fraction = row["operations"] / median(times["kernel"]) / row["threads"] / results["sgemm"]
        reference = f"{median(ratios(times, 'numpy')):.0f}" if "numpy" in times else ""
        extra = {"ratio to NumPy": reference, "fraction of `sgemm`": f"{fraction:.0%}"}
        epochs.append(key | comparison(times, 1, 2) | extra)
        if row["one_pair"]:
            alone = comparison(row["one_forward"], 1e-6, 0)
            network = {"network alone": alone["kernel"], "its ratio": alone["ratio"]}
            pairs.append(key | comparison(row["one_pair"], 1e-6, 0) | network)
        total = sum(row["parts"].values())
        parts.append(key | {part: f"{spent / total:.0%}" for part, spent in row["parts"].items()})
        if row["threads"] == 1:
            held = {system: f"{peak / 1e6:.0f} MB" for system, peak in row["peak"].items()}
            peaks.append({"case": name(row)} | held)
    growth = [
        {
            "grown": row["grown"],
            "nodes": f"{row['nodes'][1] / row['nodes'][0]:.1f} times",
            "time": f"{row['seconds'][1] / row['seconds'][0]:.1f} times",
        }
        for row in results["scaling"]
    ]
    memory = [
        {
            "preset": run["preset"],
            "pairs": f"{run['pairs']:,}",
            "peak memory": f"{run['peak'] / 1e9:.2f} GB",
        }
        for run in results["memory"]
    ]
    peak = f"{results['sgemm'] / 1e9:.0f}"
    everything = {
        "machine": f"Measured on {results['machine']}. `sgemm` does {peak} GFLOP/s a core.",
        "commands": commands(results),
        "epochs": table(epochs),
        "pairs": table(pairs),
        "growth": table(growth),
        "peaks": table(peaks),
        "memory": table(memory),
        "parts": table(parts),
    }
    return {title: text for title, text in everything.items() if text}


def update(page: str, sections: dict[str, str]) -> str:
    """Put each section between the page's `<!-- name -->` and the next `<!-- end -->`."""
    for title, text in sections.items():
        before, start, rest = page.partition(f"<!-- {title} -->")
        _, end, after = rest.partition("<!-- end -->")
        if not end:
            raise ValueError(f"the page has no place for the section {title!r}")
        page = f"{before}{start}\n\n{text}\n\n{end}{after}"
    return page


def plot(results: dict[str, Any], path: Path) -> None:
    """A bar for each case's ratio to PyTorch."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    rows = results["races"]
    figure = Figure(figsize=(7, 1.2 + 0.33 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for n, row in enumerate(rows):
        each, alone = ratios(row["epoch"], "pytorch"), row["threads"] == 1
        axes.barh(n, median(each), 0.7, color="#7fb2dc" if alone else "#1f5f99")
        axes.hlines(n, min(each), max(each), color="black")
        axes.text(max(each), n, f"  {median(each):.1f}×", va="center")
    labels = [f"{name(row)}, {row['threads']} thread{'s' * (row['threads'] > 1)}" for row in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.axvline(1, color="#b03a2e", linestyle="--")
    axes.set_xlabel("training speed, where PyTorch's is 1")
    axes.margins(x=0.12)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)
