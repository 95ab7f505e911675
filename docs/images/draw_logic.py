"""Draw the README's plot from the reports of `treelstm train logic --ablate --seed N --json`.

python docs/images/draw_logic.py REPORT.json...
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

reports = [json.loads(Path(name).read_text("utf-8")) for name in sys.argv[1:]]
tests = [report["test"] for report in reports]
lines = {
    ("Tree-LSTM", "#0072B2"): tests,
    ("the same cell on a chain", "#D55E00"): [each["ablations"]["chain"] for each in reports],
    ("its children hidden", "#666666"): [each["ablations"]["children_hidden"] for each in reports],
}
sizes = [band.split()[0] for band in tests[0]["by"]["size"]]

plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "logic"}
figure, axes = plt.subplots(figsize=(7, 2.7), layout="constrained")
for (name, colour), seeds in lines.items():
    scores = [[band["accuracy"] for band in each["by"]["size"].values()] for each in seeds]
    mean, sd = 100 * np.mean(scores, axis=0), 100 * np.std(scores, axis=0, ddof=1)
    axes.errorbar(sizes, mean, sd, fmt="o-", color=colour, markersize=4, capsize=2)
    axes.text(len(sizes) - 0.85, mean[-1], name, color=colour, va="center")
axes.set(xlabel="operators in the longer formula", ylabel="test accuracy, %", ylim=(40, 103))
axes.spines[["top", "right"]].set_visible(False)
axes.grid(axis="y", alpha=0.3)
figure.savefig(Path(__file__).with_name("logic.svg"), metadata={"Date": None, "Creator": None})
