"""The results as Markdown tables, and as a picture."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

SETS = {"avx512": "AVX-512", "avx2": "AVX2", "portable": "portable"}


def table(rows: Sequence[dict[str, str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def ratios(times: dict[str, list[float]]) -> list[float]:
    """How many times as fast the kernel was, in each round."""
    return [slow / fast for slow, fast in zip(times["pytorch"], times["kernel"], strict=True)]


def comparison(times: dict[str, list[float]], unit: float, digits: int) -> dict[str, str]:
    each = ratios(times)
    return {
        "kernel": f"{median(times['kernel']) / unit:.{digits}f}",
        "PyTorch": f"{median(times['pytorch']) / unit:.{digits}f}",
        "ratio": f"**{median(each):.1f}** ({min(each):.1f} to {max(each):.1f})",
    }


def tables(results: dict[str, Any]) -> dict[str, str]:
    """Markdown for each part that was measured, under its name in docs/performance.md."""
    rows: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in results["races"]:
        key = {"case": row["case"], "threads": str(row["threads"])}
        epochs = key | comparison(row["epoch"], 1, 2) | {"PyTorch's BLAS": row["blas"]}
        rows["avx2" if row["held"] else "epochs"].append(epochs)
        if row["held"]:
            continue
        if "one_pair" in row:
            rows["pairs"].append(key | comparison(row["one_pair"], 1e-6, 0))
        total = sum(row["parts"].values())
        shares = {part: f"{spent / total:.0%}" for part, spent in row["parts"].items()}
        rows["parts"].append(key | shares)
        if row["threads"] == 1:
            epoch = median(row["epoch"]["kernel"])
            rows["cases"].append({"case": row["case"]} | row["network"])
            rows["bounds"].append(
                {
                    "case": row["case"],
                    "ratio to NumPy": f"{row['reference'] / epoch:.0f}",
                    "fraction of `sgemm`": f"{row['operations'] / epoch / row['sgemm']:.0%}",
                }
            )
    for title, times in results["commands"].items():
        rows["commands"].append({"command": title, "seconds": f"{median(times):.2f}"})
    for row in results["scaling"]:
        growth = {name: f"{row[name]:.1f} times" for name in ("nodes", "time")}
        rows["growth"].append({"grown": row["grown"]} | growth)
    for run in results["memory"]:
        peak = {"pairs": f"{run['pairs']:,}", "peak memory": f"{run['peak'] / 1e9:.2f} GB"}
        rows["memory"].append({"preset": run["preset"]} | peak)
    sections = {title: table(each) for title, each in rows.items()}
    if peaks := {SETS[row["simd"]]: row["sgemm"] / 1e9 for row in results["races"]}:
        rates = " and ".join(f"{peak:.0f} GFLOP/s with {simd}" for simd, peak in peaks.items())
        sections["machine"] = (
            f"Measured on {results['machine']}. On one core, `sgemm` does {rates}."
        )
    return sections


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
    """A bar for each case's ratio to PyTorch, in a panel for each instruction set."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    rows = results["races"]
    cases, sets, counts = (
        list(dict.fromkeys(row[key] for row in rows)) for key in ("case", "simd", "threads")
    )
    figure = Figure(figsize=(8, 1.5 + 0.5 * len(cases)), layout="constrained")
    panels = figure.subplots(1, len(sets), sharex=True, sharey=True, squeeze=False)[0]
    bars = {}
    for row in rows:
        axes, each = panels[sets.index(row["simd"])], ratios(row["epoch"])
        k = counts.index(row["threads"])
        y = cases.index(row["case"]) + 0.4 * k - 0.2 * (len(counts) - 1)
        label = f"{row['threads']} thread{'s' * (row['threads'] > 1)}"
        bars[label] = axes.barh(y, median(each), 0.36, color=("#7fb2dc", "#1f5f99")[k])
        axes.hlines(y, min(each), max(each), color="black", linewidth=1)
        axes.text(max(each), y, f"  {median(each):.1f}×", va="center", fontsize="small")
    for axes, simd in zip(panels, sets, strict=True):
        axes.axvline(1, color="#b03a2e", linestyle="--")
        axes.set(title=SETS[simd], xlabel="training speed, where PyTorch's is 1", xmargin=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(cases)), cases)
    panels[0].invert_yaxis()
    figure.legend(bars.values(), bars, loc="outside lower center", ncols=2, frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None})
