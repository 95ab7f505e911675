"""The reproduction's results as Markdown, laid out so that they also read well in a terminal."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from treelstm_np.tables import escape_markdown, markdown_table
from treelstm_np.tasks.baselines import describe
from treelstm_np.training.seeds import show_spread

HEADER = ("experiment", "trees", "vectors", "dropout", "training", "test", "95% interval", "paper")


def markdown(result: dict[str, Any]) -> str:
    """A table for each split of a corpus, the method, and what was not run."""
    seeds = result["seeds"]
    over = f"the mean and standard deviation of {seeds} seeds" if seeds > 1 else "one seed"
    lines = [
        f"Accuracy in percent: {over}. The paper's figures are training / test.",
        "The interval is Wilson's, for the mean on this many test pairs.",
        f"Where dropout is chosen, the validation accuracy of {result['choice_seeds']} "
        f"of the {seeds} seeds decides.",
    ]
    if changes := ", ".join(f"{name}={value}" for name, value in result["changes"].items()):
        lines.append(f"Changed in every experiment: `{changes}`.")
    by_split = defaultdict(list)
    for row in result["rows"]:
        by_split[row["name"].split("/")[0]].append(row)
    for split, rows in by_split.items():
        lines += ["", f"## {split}", "", *_section(rows)]
    by_reason = defaultdict(list)
    for name, reason in result["not_run"].items():
        by_reason[reason].append(name)
    if by_reason:
        lines += ["", "## Not run", ""]
        for reason, names in by_reason.items():
            lines.append(f"- {', '.join(names)}: {escape_markdown(reason)}")
    return "\n".join(lines)


def _section(rows: list[dict[str, Any]]) -> Iterator[str]:
    yield from markdown_table([HEADER, *map(_cells, rows)])
    yield ""
    yield (
        "{train:,} training pairs and {test:,} test pairs. ".format(**rows[0]["pairs"])
        + f"Baselines: {describe(rows[0]['baselines'])}."
    )
    for row in rows:
        names = {"pearson": "Pearson", "spearman": "Spearman", "mse": "MSE"}
        if shown := [f"{names[k]} {show_spread(row[k], percent=False)}" for k in names if k in row]:
            yield f"Relatedness of {row['name']}: {', '.join(shown)}."


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    published = row["published"] or {}
    return (
        row["name"].split("/")[1],
        row["trees"],
        row["vectors"],
        f"{row['dropout']:g}",
        show_spread(row["training"]),
        show_spread(row["test"]),
        " to ".join(f"{100 * bound:.1f}" for bound in row["interval"]),
        " / ".join(f"{100 * figure:.2f}" for figure in published.values()),
    )
